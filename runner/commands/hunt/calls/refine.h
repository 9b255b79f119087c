#pragma once

#include <optional>

#include "runner/commands/hunt/calls/indexed_trace.h"
#include "runner/commands/hunt/calls/plan.h"
#include "runner/commands/hunt/leads.h"

namespace miscue {

struct PlanAttempt {
  TrialRequest attempt;
  /// For each perturbation of the plan, the point that it holds.
  std::vector<PointId> held;
};

/// All that is known of the command's system calls when nothing is done to it.
struct Baseline {
  Vocabulary vocabulary;
  PassingRuns passing;
  /// The last run that was observed.
  std::shared_ptr<const IndexedTrace> run;

  /// A traced run of this plan. Nothing if the plan contradicts itself.
  [[nodiscard]] std::optional<PlanAttempt> attempt_for(const Plan& plan, const TrialRunner& trials) const;
};

/// Ends the lead of a plan that failed. It turns long holds into orders, drops what is not needed, loosens the
/// selectors, and has the result confirmed.
void refine(TrialRunner& trials, Leads& leads, const Baseline& baseline, const Plan& plan, Lead lead);

}  // namespace miscue
