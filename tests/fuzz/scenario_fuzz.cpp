#include "runner/scenario/load.h"
#include "tests/fuzz/targets.h"

namespace miscue::fuzz {

void scenario(std::string_view bytes) {
  const ScenarioFile file = load_scenario(scratch("race.yaml"), std::string(bytes));
  if (!file.errors.empty()) return;
  // That is how the tree reaches the keeper and the agents.
  const Node sent = unpack(pack(*file.tree));
  Problems problems;
  (void)parse_scenario(sent, problems);
  require(problems.empty(), "the keeper takes what the runner took");
}

}  // namespace miscue::fuzz
