#pragma once

#include <string>

#include "runner/model/steps.h"
#include "runner/scenario/load.h"
#include "runner/verdict/patience.h"

namespace miscue {

/// All that is asked of one run.
struct Request {
  ScenarioFile file;
  /// The absolute path of the folder that its paths start from.
  std::string base;
  /// A path that is not there yet, for all of the run's files.
  std::string folder;
  bool unforced = false;
  /// Record every operation.
  bool observe = false;
  /// If set, record the lines of source that run.
  std::optional<StepRequest> steps;
  /// Give the program the keeper's stdin, and its stderr for both outputs.
  bool attached = false;
  /// For a fixture: the process of the test, which is the real program.
  pid_t test = 0;
  /// Let the program end by itself, even once its bug is certain.
  bool runs_to_end = false;
  Holds holds;
  /// Say on stderr what the run does.
  bool debug = false;
};

}  // namespace miscue
