#pragma once

#include <sched.h>
#include <sys/types.h>

#include <optional>

#include "runner/linux/tracer/syscall_table.h"

namespace miscue {

/// Recognises the calls with which Go's standard library finds out, once in a process, what the kernel can do. They
/// are not the program's operations, and would otherwise take its points.
///
/// Before its first child, Go 1.23 and later (`os.checkPidfd`) opens a pidfd of the process itself, waits on it, and
/// sends it signal 0. With that still open, most versions then clone a child that exits at once, wait for it, and close
/// both pidfds. No program waits for itself for any other reason, so that wait marks the start.
///
/// Before it first listens on all addresses, Go (`net.ipStackCapabilities`) binds two sockets that it never uses.
class GoSelfTests {
 public:
  /// What the clone is made with, but for its exit signal.
  static constexpr uint32_t kCloneFlags = CLONE_VFORK | CLONE_VM | CLONE_PIDFD;

  /// Must be shown each call of the process at which the filter stops.
  bool claims(const RawCall& call, pid_t pid);

  /// The state for a new child of the process.
  GoSelfTests for_child();

 private:
  bool claims_in_pidfd_test(const RawCall& call);

  bool has_opened_ = false;
  bool has_begun_ = false;
  /// Set only while the test lasts.
  std::optional<int> own_pidfd_;
  std::optional<int> childs_pidfd_;
  enum class Clone : uint8_t { kNotYet, kUnderWay, kDone } clone_ = Clone::kNotYet;
  /// The process is that child.
  bool is_clone_ = false;
};

}  // namespace miscue
