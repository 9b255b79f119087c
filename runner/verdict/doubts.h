#pragma once

#include <set>

#include "runner/model/run_record.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// A reason why a run proves nothing, however its checks came out.
enum class Doubt : uint8_t {
  /// It has points, a `bug` or an expected order, but nothing was held or injected.
  kNothingForced,
  /// A point that is not optional never matched.
  kUnmatched,
  /// Optional points never matched, and none that did shows that the scenario still fits the program.
  kOnlyHelpers,
  /// An entry never happened, or no longer could.
  kUnfinished,
  /// An optional point was skipped for one operation, and then matched by another.
  kOtherOperation,
  kIdleFault,
  kUncalledAgent,
  /// The runner gave up on an entry, and nothing shows that the program was waiting and not just slow.
  kOnlyPatience,
};

using Doubts = std::set<Doubt>;

/// Pure.
Doubts doubts_about(const Scenario& scenario, const RunRecord& record);

/// Whether the doubts are those of a scenario whose points no longer fit the program.
bool is_stale(const Doubts& doubts);

/// Whether the run had an order, a fault that fired, or a fake that stands for the cause of a bug.
bool forces_anything(const Scenario& scenario, const RunRecord& record);

/// Whether the runner ran out of patience here, and that alone is all that is known.
bool is_unproved(const Stall& stall);

/// Tells an operation that a fix has removed from a scenario that has gone stale. Pure.
///
/// A rename makes optional points miss just as a fix does. The difference is in the points that still match. One of
/// them must be on the same file, port or link as one that is missing, or be in code as that is. Where only one point
/// is missing, any other party to the race will do. A helper, such as the start of a process, shows nothing.
bool still_fits(const Scenario& scenario, const RunRecord& record);

}  // namespace miscue
