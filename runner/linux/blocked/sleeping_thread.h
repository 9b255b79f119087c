#pragma once

#include <ctime>
#include <string>
#include <vector>

#include "runner/linux/blocked/wake_sources.h"
#include "runner/linux/tracer/syscall_table.h"

namespace miscue {

/// One thread, and the system call that it sleeps in, if any.
class SleepingThread {
 public:
  SleepingThread(pid_t pid, pid_t thread, char state, WakeSources::Bounds bounds);

  /// Whether only another thread of the run could wake it.
  [[nodiscard]] bool is_stuck() const;
  [[nodiscard]] bool is_reading() const { return is_one_of({"read", "recvfrom"}); }
  [[nodiscard]] bool is_in_call() const { return !name_.empty(); }
  /// Whether the kernel refused to say which call it is in.
  [[nodiscard]] bool is_hidden() const { return is_hidden_; }
  /// The address that it waits at, if it may be waiting on a futex.
  [[nodiscard]] std::optional<uint64_t> futex() const;
  [[nodiscard]] std::string describe() const;

 private:
  [[nodiscard]] bool is_one_of(std::initializer_list<std::string_view> names) const;
  [[nodiscard]] const SyscallSpec* spec() const;
  [[nodiscard]] std::optional<std::vector<int>> watched_for_ever() const;
  /// Whether the call's time-out is none, or lies beyond the horizon. These take it in milliseconds, and as the address
  /// of a `timespec` that counts from now or is a time of `clock`.
  [[nodiscard]] bool is_endless(int milliseconds) const;
  [[nodiscard]] bool is_endless_at(uint64_t address, std::optional<clockid_t> clock = std::nullopt) const;
  [[nodiscard]] bool is_endless_futex_wait() const;

  pid_t pid_;
  char state_;
  std::optional<Duration> horizon_;
  WakeSources sources_;
  RawCall call_;
  /// Empty if it is in no call.
  std::string name_;
  bool is_hidden_ = false;
};

}  // namespace miscue
