#include "runner/gate/objections.h"

namespace miscue {
namespace {

std::string some_of(size_t count, const Summary& runs) { return cat(" in ", count, " of ", counted(runs.runs, "run")); }

/// Why the runs are no reproduction.
std::string shortfall(const Summary& runs) {
  if (runs.reproduced == runs.runs) return {};
  const Verdict& verdict = runs.example->verdict;
  const std::string count = some_of(runs.runs - runs.reproduced, runs);
  if (verdict.result == Result::kError) return "the run could not be set up";
  if (verdict.bug_shows) return "the bug shows without the order being forced, so it may have another cause," + count;
  if (verdict.result == Result::kFail) return "it fails for another reason than the known bug" + count;
  if (verdict.result == Result::kMissed) return cat("the scenario is missed", count, ", so it proves nothing");
  return cat("the bug does not show", count, verdict.ground ? ", as the order is prevented" : "");
}

}  // namespace

std::string objection_before(const Summary& runs) {
  const std::string why = shortfall(runs);
  return why.empty() ? "" : "no reproduction before the fix: " + why;
}

std::string objection_after(const Summary& runs) {
  if (runs.result() == Result::kPass) return {};
  if (runs.result() == Result::kError) return "after the fix, the run could not be set up";
  if (runs.bugs_shown > 0) return "not fixed: the bug still shows" + some_of(runs.bugs_shown, runs);
  if (runs.result() == Result::kFail)
    return "after the fix, the scenario's expectations fail" + some_of(runs.count(Result::kFail), runs);
  return cat("after the fix, the scenario is missed", some_of(runs.count(Result::kMissed), runs),
             ", so it proves nothing; a point that the fix removes must be optional");
}

std::string objection_with_patience(const Summary& runs) {
  if (runs.result() == Result::kError) return objection_after(runs);
  return runs.reproduced == 0
             ? ""
             : "not fixed, only delayed: with ten times the patience, the order is forced and the bug shows";
}

std::string objection_to_mutant(const Summary& runs) {
  const std::string why = shortfall(runs);
  return why.empty() ? "" : cat("the ", runs.scenario.stage, " survives: ", why);
}

}  // namespace miscue
