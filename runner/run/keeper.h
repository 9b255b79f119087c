#pragma once

namespace miscue {

/// The argument that makes `miscue` a keeper.
constexpr const char* kKeeperCommand = "keeper";

/// The whole life of a keeper: one process for each run, which starts, watches and ends that run's processes.
///
/// It is their subreaper and their tracer, and it is in a session of its own, so that Ctrl-C and a signal to the
/// runner's group do not reach it. It ends the run when its socket to the runner closes, so even a runner that is
/// killed leaves nothing behind.
int keep();

}  // namespace miscue
