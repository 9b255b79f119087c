#pragma once

#include <optional>

#include "runner/commands/hunt/indexed_trace.h"
#include "runner/commands/hunt/symptom.h"
#include "runner/commands/hunt/trials.h"

namespace miscue {

/// All that is known of the command when nothing is done to it.
struct Baseline {
  Vocabulary vocabulary;
  PassingRuns passing;
  /// The last run that was observed.
  std::shared_ptr<const IndexedTrace> run;

  /// For a trial of this plan. A hang that can be proved ends it at once.
  [[nodiscard]] Setting setting_for(const Plan& plan) const;
};

/// What became of a plan under which the command failed.
struct Finding {
  enum class Kind : uint8_t {
    /// It was forced, and showed its symptom, in every one of the runs that were to confirm it.
    kRace,
    /// The hold only outlasted a time-out of the command's own.
    kTimeOut,
    /// No order was found that fails every time.
    kUnconfirmed,
    /// The perturbation made something happen that never really does.
    kImpossible,
  };
  /// An order that fails only four times in five gets through this many once in a hundred.
  static constexpr size_t kConfirmations = 20;

  Kind kind;
  Plan plan;
  Symptom symptom;
  /// For a race: the scenario.
  Scenario scenario;
  /// One of the runs that confirmed it, or else the first that failed.
  std::optional<Trial> example;
};

/// Turns long holds into orders, drops what is not needed, loosens the selectors, and confirms the result. After the
/// deadline it starts no new attempt.
Finding refine(TrialRunner& trials, const Baseline& baseline, const Plan& plan, const Trial& failure,
               Clock::time_point deadline, size_t confirmations);

}  // namespace miscue
