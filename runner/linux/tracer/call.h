#pragma once

#include <functional>
#include <optional>

#include "runner/linux/tracer/descriptors.h"
#include "runner/linux/tracer/syscall_table.h"
#include "runner/linux/tracer/transfer.h"

namespace miscue {

/// A system call that is followed from its entry to its return.
class Call {
 public:
  /// The operation has been carried out. A result from -4095 to -1 is an errno.
  std::function<void(int64_t result)> on_done;
  /// If this is set, the call is held: its thread waits in front of it until `start`, and after this until `resume`.
  std::function<void()> on_leaving;
  /// The thread died before it got back into its program.
  std::function<void()> on_lost;

  struct Change {
    std::optional<int> error;
    std::optional<uint64_t> most_bytes;
    std::optional<int> signal;
  };

  /// Lets the operation run, changed like this. Returns false if `most_bytes` found nothing to cut.
  bool start(const SyscallSpec& spec, const Change& change);

  /// Lets the thread back into its program. Returns false if it has been killed.
  bool resume();

  /// Whether the operation has started and now waits in the kernel.
  [[nodiscard]] bool is_asleep() const;

 private:
  friend class Tracer;

  enum class State { kInFront, kRunning, kInterrupted, kLeaving, kOver };

  void finish(int64_t result);
  void lose();

  RawCall raw_;
  pid_t pid_ = 0;
  /// Where it was made, by which it is known again when the kernel restarts it.
  std::pair<uint64_t, uint64_t> site_;
  State state_ = State::kInFront;
  bool done_ = false;
  /// The signal that interrupted it came while it waited, and did not only keep it from starting.
  bool had_to_wait_ = false;
  /// What it is to fail with after it has been carried out.
  std::optional<int> late_error_;
  /// It is done only when its process is gone.
  bool ends_process_ = false;
  /// Its thread must stop at its next call too, for example because a signal has interrupted an earlier one.
  bool sees_next_call_ = false;
  /// It may bring code in which there are points.
  bool maps_code_ = false;
  /// What to enter for the descriptor that it returns.
  std::optional<Descriptors::Origin> origin_;
  Shortening shortening_;
};

}  // namespace miscue
