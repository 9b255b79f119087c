#pragma once

#include <array>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"
#include "fixture/base/surroundings.h"

namespace miscue {

class Tracer;

/// How to start one process.
struct Launch {
  enum class Role {
    /// It gets a process group of its own, and every signal as it is by default. It dies with us.
    kCommand,
    /// The same, but it stays in our group, without which it could not read from our terminal.
    kCommandAtTerminal,
    /// miscue itself, which makes its own session, and must outlive us to clean up.
    kHelper,
  };

  Strings args;
  Role role = Role::kCommand;
  bool is_shell = false;
  Environment environment = inherited_environment();
  std::string cwd = ".";
  /// What become its descriptors 0, 1 and 2.
  std::array<int, 3> streams{};
  /// Whether it gets the other descriptors that we were given too.
  bool inherits_descriptors = false;
};

/// Starts a process with Boost.Process, and leaves it to the caller to reap. Throws if it cannot be started.
pid_t launch(Launch how);

struct Tracee {
  pid_t pid = 0;
  /// Once the process has ended, this has why it could not start, or nothing.
  Fd excuse;
};

/// The same under the tracer. Boost.Process cannot do this, since it waits for the `exec`, at which a point may hold.
Tracee launch_traced(Launch how, Tracer& tracer);

/// Moves this process, and so all that it starts, into a network namespace of its own that has only loopback. Without
/// root that takes a user namespace too, in which the user keeps their own id. Throws if the kernel refuses.
void isolate_network();

}  // namespace miscue
