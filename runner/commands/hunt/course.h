#pragma once

#include "runner/commands/hunt/indexed_trace.h"
#include "runner/commands/hunt/plan.h"

namespace miscue {

/// Pins that make one list of all that the threads of a failed run did to shared files and ports, up to what went
/// wrong. Empty if that is too long to read.
Plan course_of(const IndexedTrace& failed, const PassingRuns& passing);

}  // namespace miscue
