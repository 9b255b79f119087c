#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runner/batch/progress.h"
#include "runner/evidence/summary.h"
#include "runner/run/request.h"
#include "runner/verdict/verdict.h"

namespace miscue {

/// One run to make.
struct TrialRequest {
  Scenario scenario;
  /// For `--debug` and the line of progress. Empty for the command as it is.
  std::string story;
  bool lists_calls = false;
  std::optional<StepRequest> steps;
};

/// One run that was made.
struct Trial {
  ScenarioFile file;
  std::shared_ptr<const RunRecord> record;
  Verdict verdict;

  [[nodiscard]] bool failed() const { return verdict.result == Result::kFail; }
  [[nodiscard]] bool is_forced() const { return verdict.order == OrderOutcome::kForced; }
  /// Whether it was ended at its time-out though some thread could still move.
  [[nodiscard]] bool may_be_slow() const { return record->timed_out && !record->ended_early; }
};

/// Thrown when a run is wanted and the budget is spent.
struct OutOfTime {};

/// Runs the command that is being hunted in, and keeps the hunt within its budget.
class TrialRunner {
 public:
  /// `base` is the scenario to start from, whose paths are relative to `folder`.
  TrialRunner(Scenario base, std::string folder, Clock::time_point deadline);

  [[nodiscard]] const Scenario& base() const { return base_; }
  /// That scenario for a run which usually takes `usual`, and is held up for `holds` at most. A hang that can be proved
  /// ends it at once.
  [[nodiscard]] Scenario trial_scenario(Duration usual, Duration holds = {}) const;

  /// Gives each attempt a run, and `take` its result, until `take` returns false. A run that could not be set up has no
  /// result. Throws `Interrupted`, `OutOfTime`, and if the command cannot be run as it is.
  void run(std::span<const TrialRequest> attempts, const std::function<bool(size_t, Trial)>& take);
  std::optional<Trial> run(const TrialRequest& attempt);
  /// Returns the runs that failed, each with its index. They are in the order of the attempts, whichever ended first.
  std::vector<std::pair<size_t, Trial>> failures_of(std::span<const TrialRequest> attempts,
                                                    const std::function<void(size_t, const Trial&)>& on_pass);
  /// The run of the command as it is, with its system calls listed, that has this number. It is made only once.
  const Trial& traced_run(size_t number);
  /// Runs a scenario as `miscue run` would, with whatever experiment that takes.
  Summary run_with_experiment(const Scenario& scenario);

  [[nodiscard]] Duration left() const { return std::chrono::duration_cast<Duration>(deadline_ - Clock::now()); }
  /// From now on, `jobs` is as many as keep the processors busy, going by the latest runs.
  void fill_processors();

  size_t jobs = 1;
  /// How long a run takes that passes with no help.
  Duration usual_time{};
  /// What is added to each time-out, for a failure that is slow to show.
  Duration slack{};
  /// What the line of progress says.
  std::string activity;
  Progress progress;
  size_t runs = 0;

 private:
  [[nodiscard]] Request request_for(const TrialRequest& attempt) const;
  void adjust_jobs(size_t at_once, Duration elapsed, Duration processor_time);

  Scenario base_;
  std::string folder_;
  Clock::time_point deadline_;
  bool fills_processors_ = false;
  std::deque<Trial> traced_;
};

}  // namespace miscue
