#pragma once

#include "fixture/script/problems.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// The one reader. It reports all that is wrong with the tree, and the result means something only if nothing is.
Scenario read_scenario(const Node& root, Problems& problems);

/// Whether the tree is only the script of one agent, which has no name.
bool is_one_agent(const Node& root);

/// Carries out `use`, `with` and `params`, so that the tree holds none of them. `sources` starts with the file of
/// `root`, and gains each file that is used. Returns false if the tree could not be made whole.
bool compose(Node& root, std::vector<Source>& sources, Problems& problems);

/// Places all that came from other files at the `use` that brought it in, for reports that name only the first file.
void place_in_first_file(Node& node, const std::vector<Source>& sources);

}  // namespace miscue
