#pragma once

#include <vector>

#include "fixture/scenario/load.h"
#include "runner/keeper/protocol.h"

namespace miscue {

enum class Purpose { kCheck, kRun };

/// Loads each file that is named, and each scenario under each folder, in the order of their names. Under a folder,
/// other YAML files are passed over, and so are those that only describe agents if the purpose is to run.
std::vector<ScenarioFile> discover(const Strings& paths, Purpose purpose);

/// What a keeper needs to run a file that has no errors.
Request request_for(const ScenarioFile& file);

}  // namespace miscue
