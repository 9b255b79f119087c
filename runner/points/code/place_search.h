#pragma once

#include "runner/points/caller_matcher.h"
#include "runner/points/code/query.h"

namespace miscue {

/// The record of an actor's coming to a spot. `file` is for a spot whose source is not at hand.
OperationRecord record_at(const Spot& spot, std::string_view file, OperationRecord who);

/// The search for one point in code during one run, in whichever languages it may be.
struct PlaceSearch {
  PlaceSearch(const Selected<CodeSelector>& selected, const SourceContext& context, Project& project);

  /// The program has loaded a file that the selector means. Returns the point's spots in it, and throws if the point
  /// now fits more than one place.
  std::vector<Spot> search(const SourceFile& file);

  /// Whether the point is armed, and takes this caller.
  bool admits(const Caller& who, const std::function<OperationRecord()>& describe);

  /// An error about this point.
  [[nodiscard]] std::string complaint(std::string_view what) const;

  PointId id;
  const Point& point;
  const CodeSelector& selector;
  const SourceContext& run;
  PlaceQuery query;
  CallerMatcher caller;

  /// The files that were searched, and the different places in them that fit.
  std::vector<const SourceFile*> loaded;
  std::vector<Spot> spots;
  /// The first actor that came to it and did not fit its filters.
  std::optional<OperationRecord> turned_away;
};

using PlaceSearches = std::map<PointId, PlaceSearch>;

}  // namespace miscue
