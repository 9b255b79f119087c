#pragma once

#include "runner/commands/hunt/indexed_trace.h"
#include "runner/commands/hunt/plan.h"

namespace miscue {

/// Decides which points of a confirmed race must go on matching. `passed` is a run that did not fail.
///
/// A fix may remove an operation, but a rename must not pass for one. So a party to the race is optional only if
/// another point names the same file or port, and can vouch for it, or if it is a part of the failure itself.
Plan with_required_points(Plan plan, const IndexedTrace& passed);

}  // namespace miscue
