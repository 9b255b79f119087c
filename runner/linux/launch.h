#pragma once

#include <array>

#include "runner/linux/tracer/tracer.h"
#include "runner/run/workspace.h"

namespace miscue {

/// How to start one process.
struct Launch {
  Strings args;
  bool is_shell = false;
  Environment environment;
  std::string cwd;
  /// What become its descriptors 0, 1 and 2.
  std::array<int, 3> streams{};
  /// Null to leave it untraced.
  Tracer* tracer = nullptr;
  /// Keeps it in our own group, without which it could not read from our terminal.
  bool stays_in_group = false;
};

struct Launched {
  pid_t pid = 0;
  /// Once the process has ended, this has why it could not start, or nothing.
  Fd excuse;
};

/// Starts the process in a group of its own, with every signal as it is by default.
///
/// This is not left to Boost.Process: its launcher waits for the `exec`, which a tracee may be held in front of, and
/// its handles call `waitpid`, which would take the tracer's news.
Launched launch(Launch how);

}  // namespace miscue
