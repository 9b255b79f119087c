#pragma once

#include <optional>
#include <vector>

#include "fixture/scenario/scenario.h"
#include "runner/verdict/record.h"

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
  /// Nothing for an unforced run, and for one that could not be set up.
  std::optional<OrderOutcome> order;
  /// Why it was prevented. Of several grounds, the weakest.
  std::optional<Ground> ground;
  /// Whether any entry was given up on for want of patience, also an optional one that then never came.
  bool ran_out_of_patience = false;
  bool bug_shows = false;
  /// Every check, with those that the keeper graded.
  std::vector<Grade> expect;
  std::vector<Grade> shows;
};

/// A pure function of what was asked and what was seen.
Verdict judge(const Scenario& scenario, const RunRecord& record);

/// The ground of one stall. An optional entry that came after all was not removed, only late.
Ground ground_of(const Scenario& scenario, const RunRecord& record, const Stall& stall);

}  // namespace miscue
