#pragma once

#include <string>
#include <string_view>

#include "runner/model/run_record.h"
#include "runner/run/request.h"

/// What a runner and a keeper say, on the socket that is the keeper's standard output.
///
/// The runner sends one request. The keeper answers with one record, when nothing of the run is left, and exits. If the
/// runner closes its end first, or dies, the keeper ends the run at once.
namespace miscue {

/// With its length in front.
std::string encode(const Request& request);
Request read_request(int fd);

std::string encode(const RunRecord& record);
/// Throws if the bytes are not a whole record.
RunRecord decode_record(std::string_view bytes);

}  // namespace miscue
