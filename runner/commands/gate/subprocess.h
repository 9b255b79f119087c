#pragma once

#include "runner/scenario/scenario.h"

namespace miscue {

struct CommandResult {
  int exit = 0;
  /// The ends of what it printed.
  std::string out;
  std::string err;
};

/// Runs a command of the runner's own. A keeper starts it, as for a run, so that nothing of it is left behind either.
/// `purpose` is for the line of progress. Throws if it cannot be started, and `Interrupted`.
CommandResult run_subprocess(const Strings& args, const std::string& cwd, const Assignments& env,
                             const std::string& purpose);

}  // namespace miscue
