#include "runner/commands/gate/objections.h"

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
  if (const std::string why = shortfall(runs); !why.empty()) return "no reproduction before the fix: " + why;
  if (runs.told_by_expect > 0) return {};
  return "before the fix, only \"bug.shows\" or an unwanted text tells that the program is wrong, so a change of "
         "wording would pass for a fix; "
         "make it exit nonzero, or say in \"expect\" what a correct program does";
}

std::string objection_after(const Summary& runs) {
  if (runs.result() == Result::kError) return "after the fix, the run could not be set up";
  if (runs.bugs_shown > 0) return "not fixed: the bug still shows" + some_of(runs.bugs_shown, runs);
  if (runs.result() == Result::kFail)
    return "after the fix, the scenario's expectations fail" + some_of(runs.count(Result::kFail), runs);
  if (runs.count(Result::kMissed) == runs.stale) return {};
  return cat("after the fix, the scenario is missed", some_of(runs.count(Result::kMissed), runs),
             ", so it proves nothing");
}

bool needs_hunt(const Summary& runs) { return runs.stale > 0 || runs.with_missing_points > 0; }

std::string objection_after_hunt(const Summary& runs, Found found) {
  if (found == Found::kAfter) return "not fixed: some points no longer match, but a hunt can still force the failure";
  if (found == Found::kOnlyBefore || runs.stale == 0) return {};
  return cat("after the fix, the scenario is missed", some_of(runs.stale, runs),
             ", and a hunt cannot find the bug without it, so nothing tells the fix from a rename; mend the points, or "
             "mark those that the fix removes as optional");
}

std::string note_after_hunt(const Summary& runs, Found found) {
  if (found == Found::kNowhere)
    return "a hunt finds the bug on neither side, so it is on the scenario's word that the fix removes the optional "
           "points";
  return cat("a hunt finds the bug before the fix, and not after it",
             runs.stale > 0 ? "; the scenario is stale now, and can be deleted" : "");
}

std::string objection_to_longer_hold(const Verdict& verdict, bool got_there, const std::string& change) {
  if (verdict.result == Result::kError) return "after the fix, the run could not be set up";
  if (!got_there) return "after the fix, the order that passed could not be forced again";
  if (verdict.bug_shows) return "not fixed, only delayed: the bug shows when " + change;
  return verdict.fails ? cat("after the fix, it fails when ", change, ", and it was not shown to wait") : "";
}

std::string objection_to_mutant(const Summary& runs) {
  const std::string why = shortfall(runs);
  return why.empty() ? "" : cat("the ", runs.scenario.phase, " survives: ", why);
}

}  // namespace miscue
