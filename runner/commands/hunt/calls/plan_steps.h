#pragma once

#include <vector>

#include "runner/commands/hunt/calls/indexed_trace.h"
#include "runner/commands/hunt/calls/plan.h"

/// The steps by which `refine` makes a plan that failed into one that is worth keeping. All are pure.
namespace miscue {

/// Pins that make one list of all that the threads of a failed run did to shared files and ports, up to what went
/// wrong. Empty if that is too long to read.
Plan course_of(const IndexedTrace& failed, const PassingRuns& passing);

/// The plan with every filter taken out or shortened that rules out no operation in any of these runs. The call, and
/// the name of what it works on, always stay: they are what a reader goes by.
Plan loosened(Plan plan, const std::vector<const IndexedTrace*>& runs);

/// Decides which points of a confirmed race must go on matching. `passed` is a run that did not fail.
///
/// A fix may remove an operation, but a rename must not pass for one. So a party to the race is optional only if
/// another point names the same file or port, and can vouch for it, or if it is a part of the failure itself.
Plan with_required_points(Plan plan, const IndexedTrace& passed);

}  // namespace miscue
