#pragma once

#include <string>
#include <vector>

#include "fixture/base/strings.h"
#include "runner/model/run_record.h"
#include "runner/scenario/variables.h"

namespace miscue {

/// A command of the runner's own. A keeper starts it, as for a run, so that nothing of it is left behind either.
struct Subprocess {
  Strings args;
  std::string cwd;
  Assignments env;
  /// For the line of progress.
  std::string purpose;

  struct Outcome {
    int exit = 0;
    /// The ends of what it printed.
    std::string out;
    std::string err;
  };

  /// Throws if it cannot be started, and `Interrupted`.
  [[nodiscard]] Outcome run() const;
};

}  // namespace miscue
