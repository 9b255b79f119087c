#pragma once

#include <string>
#include <string_view>

#include "runner/model/run_record.h"
#include "runner/run/request.h"

namespace miscue {

/// The argument that makes `miscue` a keeper.
constexpr const char* kKeeperCommand = "keeper";

/// The whole life of a keeper: one process for each run, which starts, watches and ends that run's processes.
///
/// It is their subreaper and their tracer, and it is in a session of its own, so that Ctrl-C and a signal to the
/// runner's group do not reach it. It ends the run when its socket to the runner closes, so even a runner that is
/// killed leaves nothing behind.
int keep();

// What a runner and a keeper say, on the socket that is the keeper's standard output.
//
// The runner sends one request. The keeper answers with one record, when nothing of the run is left, and exits. If the
// runner closes its end first, or dies, the keeper ends the run at once.

/// With its length in front.
std::string encode(const Request& request);
Request read_request(int fd);

std::string encode(const RunRecord& record);
/// Throws if the bytes are not a whole record.
RunRecord decode_record(std::string_view bytes);

}  // namespace miscue
