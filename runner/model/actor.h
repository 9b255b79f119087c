#pragma once

#include <sys/types.h>

#include <cstdint>

namespace miscue {

/// Tells one actor of a run from all others.
using ActorId = uint64_t;

/// Whoever performs operations one after another: a process, one of its threads, or a task on such a thread, such as a
/// coroutine. A message on a link has no actor, and then all is 0.
struct Actor {
  pid_t pid = 0;
  /// 0 if only the process is known.
  pid_t thread = 0;
  /// An asyncio task, a goroutine or a virtual thread. 0 for the thread itself.
  uint32_t task = 0;

  /// The kernel takes the ids of processes and of threads from one range, so the narrowest that is known will do.
  [[nodiscard]] ActorId id() const { return ActorId{task} << 32U | static_cast<uint32_t>(thread != 0 ? thread : pid); }
  /// Whether the two are one thread, or one task. A task may move between threads, and a system call has none.
  [[nodiscard]] bool is_same_thread(const Actor& other) const {
    return pid == other.pid && (task != 0 && other.task != 0 ? task == other.task : thread == other.thread);
  }
  bool operator==(const Actor&) const = default;
};

}  // namespace miscue
