#pragma once

#include <string>

#include "fixture/script/node.h"
#include "runner/verdict/patience.h"

namespace miscue {

/// All that is asked of one run.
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
  /// Let the program end by itself, even once its bug is certain.
  bool runs_to_end = false;
  Holds holds;
};

}  // namespace miscue
