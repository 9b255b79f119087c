#pragma once

#include <unordered_set>

#include "runner/linux/tracer/tracer.h"
#include "runner/points/match_counter.h"
#include "runner/points/syscall/matcher.h"
#include "runner/run/scheduler/scheduler.h"

namespace miscue {

/// Finds the scenario's points among the system calls of the run.
class SystemPoints final : public CallListener {
 public:
  SystemPoints(const Scenario& scenario, const Workspace& workspace, MatchCounter& counter);

  /// Must be called before anything is traced.
  void report_to(Scheduler& scheduler) { scheduler_ = &scheduler; }

  [[nodiscard]] Interest interest() const override;
  [[nodiscard]] bool is_looking() const override;
  void on_call(std::span<const Operation> meanings, const std::shared_ptr<Call>& call) override;
  [[nodiscard]] bool needs_name_of(const Operation& open) const override;

  /// Adds, for each point that never matched, the operations that were most like it.
  void conclude(RunRecord& record) const;

 private:
  struct Candidate {
    int likeness;
    OperationRecord seen;
  };
  struct Search {
    PointId point;
    Selector selector;
    /// The best first.
    std::vector<Candidate> closest;
    bool was_passed_over = false;
  };

  /// Whether a path was given that this process has not lately made this call with.
  bool is_news(const Operation& operation);
  void consider_as_close(Search& search, const Operation& operation) const;

  const Scenario& scenario_;
  const Workspace& workspace_;
  MatchCounter& counter_;
  Scheduler* scheduler_ = nullptr;
  std::vector<Search> searches_;
  std::unordered_set<size_t> seen_;
};

}  // namespace miscue
