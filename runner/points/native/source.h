#pragma once

#include "runner/linux/breakpoints/breakpoints.h"
#include "runner/points/code/place_search.h"
#include "runner/points/native/listed_lines.h"
#include "runner/points/native/symbol_index.h"

namespace miscue {

/// Finds function and line points in machine code, among the threads that hit a trap.
class NativeSource final : CodeListener {
 public:
  NativeSource(PlaceSearches& searches, Project& project, StepLog* steps, const SourceContext& run);

  /// Whether some file that a process has loaded has the point's place.
  [[nodiscard]] bool has_found(const PlaceSearch& search) const { return symbols_.has_found(search.id); }
  /// Whether any process was Node, Python, a JVM or Go.
  [[nodiscard]] bool has_seen_runtime() const { return has_seen_runtime_; }

  /// Why the point never matched. Throws if it would pass for removed though it was only inlined.
  [[nodiscard]] std::string explain(const PlaceSearch& search, bool was_visited) const;

 private:
  const FileHits& hits_in(PointId point, const proc::Mapping& mapping, bool is_program) override;
  [[nodiscard]] std::vector<PointId> points_in(const Caller& caller) const override;
  [[nodiscard]] bool is_wanted(const AddressSpace::Stop& stop) const override;
  void on_ambiguity(PointId point, const Caller& caller, const std::set<std::string>& choices) override;
  std::optional<AddressSpace::Stop> choose(const Caller& caller, const AddressSpace::Site& site) override;
  void on_frame(PointId point, const Caller& caller, const Location& location,
                const std::shared_ptr<Frame>& frame) override;

  PlaceSearches& searches_;
  const SourceContext& run_;
  SymbolIndex symbols_;
  StepLog* steps_;
  /// All the lines that are listed are one more point, after the scenario's.
  PointId listing_ = run_.points.size();
  std::optional<ListedLines> listed_;
  /// The step that `choose` has just decided to hold.
  size_t held_step_ = 0;
  Breakpoints breakpoints_{*this};
  mutable bool has_seen_runtime_ = false;
};

}  // namespace miscue
