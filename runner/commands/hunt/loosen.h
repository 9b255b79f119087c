#pragma once

#include <vector>

#include "runner/commands/hunt/indexed_trace.h"
#include "runner/commands/hunt/plan.h"

namespace miscue {

/// The plan with every filter taken out or shortened that rules out no operation in any of these runs. The call, and
/// the name of what it works on, always stay: they are what a reader goes by.
Plan loosened(Plan plan, const std::vector<const IndexedTrace*>& runs);

}  // namespace miscue
