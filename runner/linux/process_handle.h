#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>

#include "fixture/base/posix.h"

namespace miscue {

/// A process, known by its id and the time of its start, so that it cannot be mistaken for a later one with that id.
/// It takes a descriptor only when one is asked for, since a run may have more processes than we may have descriptors.
class ProcessHandle {
 public:
  /// Nothing if it is gone. Throws if it is there but cannot be looked at.
  static std::optional<ProcessHandle> of(pid_t pid);

  [[nodiscard]] pid_t pid() const { return pid_; }

  /// Readable once the process is gone.
  [[nodiscard]] int fd() const;

  /// False if it is gone, or has become another user.
  [[nodiscard]] bool signal(int number) const;

 private:
  ProcessHandle(pid_t pid, int64_t start_time) : pid_(pid), start_time_(start_time) {}

  /// Empty if it is gone.
  [[nodiscard]] Fd open() const;

  pid_t pid_;
  int64_t start_time_;
  mutable Fd watch_;
};

}  // namespace miscue
