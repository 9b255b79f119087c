#pragma once

#include <sys/types.h>

#include <string>

/// How this process was started.
///
/// Node cannot `exec`, so the `miscue` command of the npm package is a launcher that stays as our parent. It sets
/// `MISCUE_LAUNCHER` to its own id and its parent's, and these functions make it look as if it were not there.
namespace miscue::cli {

/// Makes this process die with its launcher, if it has one, which cannot pass on a SIGKILL. Call it first.
void bind_to_launcher();

/// The process that ran the `miscue` command.
pid_t invoker();

/// The word that the user ran miscue by. It is not `miscue` if that is not on their PATH.
std::string invoked_name();

}  // namespace miscue::cli
