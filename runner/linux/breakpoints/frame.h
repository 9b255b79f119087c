#pragma once

#include <functional>

#include "runner/linux/breakpoints/address_space.h"
#include "runner/linux/processor.h"

namespace miscue {

/// One thread's way through a function or a line, followed to its end.
///
/// The end of a call is seen by a watch on the place where its return address lies. That leaves the stack as it is, so
/// exceptions and backtraces work; it is not set off by recursion or by other threads; and an exception or a `longjmp`
/// that leaves the function is seen as soon as that place is used again. A line is followed one instruction at a time,
/// but what it calls runs at full speed.
class Frame {
 public:
  /// The function has returned, or the thread has left the line.
  std::function<void()> on_done;
  /// After that, the thread waits to be let go.
  std::function<void()> on_leaving;
  /// The thread died first.
  std::function<void()> on_lost;

  Frame(pid_t thread, const Location& location, uint64_t bias, uint64_t stack);

  /// Whether its thread has gone in, and now waits in the kernel.
  [[nodiscard]] bool is_asleep() const;

 private:
  friend class Breakpoints;

  enum class State { kInFront, kStepping, kInCall, kAway, kLeaving, kOver };

  void enter();
  /// Takes note of where the thread has stopped.
  bool has_ended(processor::Position now, const AddressSpace& space);
  bool has_left_line(processor::Position now, const AddressSpace& space);
  /// The thread runs freely, through a signal's handler or a system call, until it comes to this position.
  void step_again_at(processor::Position position);
  [[nodiscard]] std::optional<processor::Watch> watch() const;
  [[nodiscard]] uint64_t word_at(uint64_t address) const;

  pid_t thread_;
  const Location& location_;
  uint64_t bias_;
  State state_ = State::kInFront;
  /// The top of the stack and what lay there, at the call's entry or at the line's latest instruction.
  uint64_t stack_;
  uint64_t top_ = 0;
  processor::Position away_until_;
  /// If its thread dies now, that is the operation that was asked for.
  bool was_signalled_ = false;
};

}  // namespace miscue
