#include "runner/scenario/load.h"
#include "runner/scenario/read.h"
#include "runner/scenario/write.h"
#include "tests/fuzz/targets.h"

namespace miscue::fuzz {

void scenario(std::string_view bytes) {
  const ScenarioFile file = load_scenario(scratch("race.yaml"), std::string(bytes));
  if (!file.errors.empty()) return;
  // That is how a scenario reaches the keeper, as its file has it or, after a change, written afresh.
  Scenario afresh = file.scenario;
  afresh.origin = {};
  for (const Scenario& sent : {file.scenario, afresh}) {
    Problems problems;
    const Scenario taken = read_scenario(unpack(pack(write_tree(sent))), problems);
    require(problems.empty() && taken == file.scenario, "the keeper takes what the runner took");
  }
}

}  // namespace miscue::fuzz
