#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "fixture/base/posix.h"
#include "fixture/base/strings.h"

namespace miscue {

/// Tells whether the things that one thread waits on can be changed only by the run. Whatever cannot be read counts as
/// being outside.
class WakeSources {
 public:
  /// What is inside the run.
  struct Bounds {
    std::span<const pid_t> processes;
    std::string_view folder;
    /// Whether it is known if the thread's process has an alarm set.
    bool sees_alarms = false;
    /// A time-out that is longer than this counts as none.
    std::optional<Duration> horizon;
  };

  WakeSources(pid_t pid, pid_t thread, Bounds bounds) : pid_(pid), thread_(thread), bounds_(bounds) {}

  /// Whether only the run can make the descriptor ready.
  [[nodiscard]] bool is_inside(int fd, int depth = 0) const;
  /// Whether a call that blocks on the descriptor itself may give up after a time.
  [[nodiscard]] bool may_time_out(int fd) const;
  [[nodiscard]] bool is_own_pipe(const std::string& path) const;
  [[nodiscard]] bool is_locked_inside(int fd) const;
  /// For the signals that the thread waits for: whether a timer that we cannot see may send one.
  [[nodiscard]] bool may_raise_any(uint64_t signals) const;

  [[nodiscard]] std::string file_behind(int fd) const;

  /// What the kernel refused to tell in answer to an earlier question, if anything.
  [[nodiscard]] const std::string& doubt() const { return doubt_; }

 private:
  [[nodiscard]] bool is_inside_epoll(std::string_view about, int depth) const;
  [[nodiscard]] bool is_inside_socket(int fd) const;
  [[nodiscard]] bool has_process(int64_t pid) const;
  [[nodiscard]] uint64_t inode_behind(int fd) const;
  [[nodiscard]] Fd borrow(int fd) const;

  pid_t pid_;
  pid_t thread_;
  Bounds bounds_;
  mutable std::string doubt_;
};

/// Whether the kernel may be at work for this thread's process while all of its threads sleep. An io_uring or an AIO
/// context can signal an eventfd, write to a pipe or wake a futex, and neither shows what is still under way. A
/// descriptor with O_ASYNC sends a signal.
bool has_background_io(pid_t thread);

}  // namespace miscue
