#pragma once

#include <vector>

#include "runner/hunt/plan.h"
#include "runner/hunt/study.h"

namespace miscue {

/// The plan with every filter taken out or shortened that rules out no operation in any of these runs. The call, and
/// the name of what it works on, always stay: they are what a reader goes by.
Plan loosened(Plan plan, const std::vector<const Study*>& runs);

}  // namespace miscue
