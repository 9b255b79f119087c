#pragma once

#include <string>
#include <string_view>

#include "fixture/scenario/node.h"
#include "runner/verdict/record.h"

/// What a runner and a keeper say, on the socket that is the keeper's standard output.
///
/// The runner sends one request. The keeper answers with one record, when nothing of the run is left, and exits. If the
/// runner closes its end first, or dies, the keeper ends the run at once.
namespace miscue {

struct Request {
  Node scenario;
  /// The scenario's file as the user named it, and the absolute path of its folder.
  std::string file;
  std::string base;
  /// A path that is not there yet, for all of the run's files.
  std::string folder;
  bool unforced = false;
  /// Record every operation.
  bool observe = false;
  /// Give the program the keeper's stdin, and its stderr for both outputs.
  bool attached = false;
};

/// With its length in front.
std::string encode(const Request& request);
Request read_request(int fd);

std::string encode(const RunRecord& record);
/// Throws if the bytes are not a whole record.
RunRecord decode_record(std::string_view bytes);

}  // namespace miscue
