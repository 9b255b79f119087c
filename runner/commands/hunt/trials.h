#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "runner/batch/progress.h"
#include "runner/commands/hunt/plan.h"
#include "runner/scenario/load.h"
#include "runner/verdict/verdict.h"

namespace miscue {

/// One run under a plan.
struct Trial {
  ScenarioFile file;
  std::shared_ptr<const RunRecord> record;
  Verdict verdict;
  /// For each perturbation of the plan, what became of the point that it holds.
  std::vector<PointRecord> held;

  [[nodiscard]] bool failed() const { return verdict.result == Result::kFail; }
  [[nodiscard]] bool is_forced() const { return verdict.order == OrderOutcome::kForced; }
};

/// What goes into a scenario beside the command and the plan.
struct Setting {
  /// Left to the scenario if zero.
  Duration timeout{};
  Duration patience{};
  std::optional<Checks> shows;
  std::string name;
};

/// Runs the command that is being hunted in, under one plan after another.
class TrialRunner {
 public:
  /// `base` is the scenario to start from, whose paths are relative to `folder`.
  TrialRunner(Scenario base, std::string folder, size_t jobs);

  /// The scenario for a plan that has had a run.
  [[nodiscard]] Scenario scenario_for(const Plan& plan, const Setting& setting) const;

  /// Gives each plan a run, and `take` its result, until `take` returns false. A plan that contradicts itself gets
  /// none. Throws `Interrupted`, and if a run cannot be set up.
  void run(const std::vector<std::pair<Plan, Setting>>& plans, bool observe,
           const std::function<bool(size_t, Trial)>& take);
  std::optional<Trial> run(const Plan& plan, const Setting& setting, bool observe);

  /// Whether `miscue run` forces the plan and fails, with whatever experiment that takes.
  bool is_forced_to_fail(const Plan& plan, const Setting& setting);

  /// What the line of progress says.
  std::string activity;
  Progress progress;
  size_t runs = 0;

 private:
  [[nodiscard]] Scenario base_with(const Setting& setting) const;

  Scenario base_;
  std::string folder_;
  size_t jobs_;
};

}  // namespace miscue
