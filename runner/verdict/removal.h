#pragma once

#include "runner/model/run_record.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// Tells an operation that a fix has removed from a scenario that has gone stale. Pure.
///
/// A rename makes optional points miss just as a fix does. The difference is in the points that still match. One of
/// them must be on the same file, port or link as one that is missing, or be in code as that is. Where only one point
/// is missing, any other party to the race will do. A helper, such as the start of a process, shows nothing.
bool still_fits(const Scenario& scenario, const RunRecord& record);

}  // namespace miscue
