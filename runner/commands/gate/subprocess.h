#pragma once

#include <string>
#include <vector>

#include "fixture/base/strings.h"
#include "runner/model/run_record.h"

namespace miscue {

using Assignments = std::vector<std::pair<std::string, std::string>>;

/// Thrown when a signal asks the runner to stop. Not a `std::exception`, so that nothing on the way takes it for an
/// error.
struct Interrupted {
  int signal;
};

/// A command of the runner's own. It gets a keeper as a run does, so that nothing of it is left behind either.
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

/// A command as the value of `run`, with nothing in it that would expand.
Node literal_command(const Strings& command);

/// Puts the variables into a scenario's `env`, in place of any that it has of the same names.
void set_variables(Node& scenario, const Assignments& variables);

}  // namespace miscue
