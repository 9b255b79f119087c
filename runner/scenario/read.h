#pragma once

#include "runner/scenario/scenario.h"

namespace miscue {

/// The one reader. It reports all that is wrong with the tree, and the result means something only if nothing is.
Scenario read_scenario(const Node& root, Problems& problems);

/// Whether the tree is only the script of one agent, which has no name.
bool is_one_agent(const Node& root);

}  // namespace miscue
