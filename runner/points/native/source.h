#pragma once

#include <map>

#include "runner/linux/breakpoints/breakpoints.h"
#include "runner/points/match_counter.h"
#include "runner/points/syscall/matcher.h"
#include "runner/run/scheduler/scheduler.h"

namespace miscue {

/// Finds the scenario's function and line points among the threads that hit a trap.
class CodePoints final : public CodeListener {
 public:
  CodePoints(const Scenario& scenario, const Workspace& workspace, MatchCounter& counter);

  /// Must be called before anything is traced.
  void report_to(Scheduler& scheduler) { scheduler_ = &scheduler; }

  /// Null if the scenario has no such points.
  [[nodiscard]] Breakpoints* breakpoints() { return searches_.empty() ? nullptr : &breakpoints_; }

  [[nodiscard]] std::vector<PointId> points_in(const Caller& caller) const override;
  [[nodiscard]] bool is_wanted(PointId point) const override { return counter_.is_armed(point); }
  void on_ambiguity(PointId point, const Caller& caller, const std::set<std::string>& choices) override;
  std::optional<std::pair<PointId, const Location*>> choose(const Caller& caller,
                                                            const AddressSpace::Site& site) override;
  void on_frame(PointId point, const Caller& caller, const Location& location,
                const std::shared_ptr<Frame>& frame) override;

  /// Says, for each point that never matched, why not. Throws if one would pass for removed though it was only inlined.
  void conclude(RunRecord& record) const;

 private:
  struct Search {
    Selector selector;
    /// The first thread that came to it and did not fit its filters.
    std::optional<OperationRecord> turned_away;
  };

  const Scenario& scenario_;
  MatchCounter& counter_;
  Scheduler* scheduler_ = nullptr;
  std::map<PointId, Search> searches_;
  SymbolIndex symbols_;
  Breakpoints breakpoints_{*this, symbols_};
};

}  // namespace miscue
