#pragma once

#include <string>

#include "runner/evidence/files.h"

namespace miscue {

/// The shard that `--shard` names: `I/N`, or `auto/N` in an indexed job of Kubernetes. With no option it is the one
/// that Bazel names, or else all the work. The variables that name it are then unset, so that no test under ours shards
/// itself again. Throws if it makes no sense.
Shard take_shard(const std::string& option);

}  // namespace miscue
