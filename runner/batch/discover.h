#pragma once

#include <vector>

#include "runner/run/protocol.h"
#include "runner/scenario/load.h"

namespace miscue {

enum class Purpose { kCheck, kRun };

/// Loads each file that is named, and each that looks like a scenario under each folder, in the order of their names.
/// What cannot be read there is given as a file with errors. If the purpose is to run, the files that are the script
/// of one agent are passed over, and so are those with no `run` that another one uses.
std::vector<ScenarioFile> discover(const Strings& paths, Purpose purpose);

/// What a keeper needs to run a file that has no errors.
Request request_for(ScenarioFile file);

}  // namespace miscue
