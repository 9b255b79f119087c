#pragma once

#include "runner/evidence/files.h"
#include "runner/run/request.h"

/// Which scenarios a command is to take.
namespace miscue {

enum class Purpose { kCheck, kRun };

/// Loads each file that is named, and each that looks like a scenario under each folder, in the order of their names.
/// What cannot be read there is given as a file with errors. If the purpose is to run, the files that are the script
/// of one agent are passed over, and so are those with no `run` that another one uses.
std::vector<ScenarioFile> discover(const Strings& paths, Purpose purpose);

/// What a keeper needs to run a file that has no errors.
Request request_for(ScenarioFile file);

/// The shard that `--shard` names: `I/N`, or `auto/N` in an indexed job of Kubernetes. With no option it is the one
/// that Bazel names, or else all the work. The variables that name it are then unset, so that no test under ours shards
/// itself again. Throws if it makes no sense.
Shard take_shard(const std::string& option);

}  // namespace miscue
