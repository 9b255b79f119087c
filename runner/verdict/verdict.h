#pragma once

#include "runner/verdict/doubts.h"

namespace miscue {

/// In order of rank: over several runs, the later outranks the earlier.
enum class Result : uint8_t { kPass, kMissed, kFail, kError };

int exit_status(Result result);
const char* result_name(Result result);

enum class OrderOutcome : uint8_t { kForced, kPrevented, kMissed };

const char* outcome_name(OrderOutcome outcome);
const char* ground_name(Ground ground);

struct Verdict {
  Result result = Result::kError;
  /// Nothing for an unforced run, for one with nothing to force, and for one that could not be set up.
  std::optional<OrderOutcome> order;
  /// Why it was prevented. Of several grounds, the weakest.
  std::optional<Ground> ground;
  bool bug_shows = false;
  /// Every check, with those that the keeper graded.
  std::vector<Grade> expect;
  std::vector<Grade> shows;

  // The rest is for the command that made the run, and is not saved.
  Doubts doubts;
  /// Whether the program did wrong, whatever became of the order and whatever `bug.open` says.
  bool fails = false;
  /// Whether it does so by more than `bug.shows`, and by more than a text that `expect` wants absent.
  bool is_told_by_expect = false;
  /// Whether an entry was skipped because its point never matched.
  bool lacks_points = false;
};

/// A pure function of what was asked and what was seen.
Verdict judge(const Scenario& scenario, const RunRecord& record);

}  // namespace miscue
