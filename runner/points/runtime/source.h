#pragma once

#include <list>

#include "runner/points/runtime/adapters.h"
#include "runner/points/runtime/places.h"
#include "runner/points/runtime/visit.h"

namespace miscue {

/// Finds points in Node, Python, the JVM and Go.
///
/// An adapter in each such process asks where to stop in every file of a watched name that it loads, and then tells of
/// each actor that comes there. Which point that is, and when it may go on, is decided here as for any other kind.
class RuntimeSource {
 public:
  RuntimeSource(PlaceSearches& searches, Project& project, StepLog* steps, const SourceContext& run);

  void amend(Surroundings& surroundings);
  void watch(Poller& poller);
  /// Adds the warnings, and whether each `case` was taken.
  void conclude(RunRecord& record) const;

  /// Throws if the language has an adapter that no process loaded. `exists` is whether the project has the place.
  void require_adapter(const PlaceSearch& search, Language language, bool exists) const;

 private:
  /// Returns false if there is nothing to build into a Go program.
  bool prepare_go(Surroundings& surroundings);
  void hear(const std::shared_ptr<AdapterVisit>& visit);
  void answer(const std::shared_ptr<AdapterVisit>& visit, const Strings& request);
  void admit(const std::shared_ptr<AdapterVisit>& visit, const Strings& request);
  void take_step(const std::shared_ptr<AdapterVisit>& visit, size_t step, const WatchedPlace& place);
  [[nodiscard]] bool is_wanted(const WatchedPlace& place) const;
  [[nodiscard]] bool is_awaited() const;

  PlaceSearches& searches_;
  StepLog* steps_;
  const SourceContext& run_;
  WatchedPlaces places_;
  std::vector<Language> languages_;
  std::optional<AdapterFolder> folder_;
  Fd listener_;
  std::list<std::shared_ptr<AdapterVisit>> visits_;
  bool has_heard_from_go_ = false;
  std::set<PointId> cases_taken_;
  std::set<std::string> warnings_;
};

}  // namespace miscue
