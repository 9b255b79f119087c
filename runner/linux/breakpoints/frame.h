#pragma once

#include <functional>
#include <memory>

#include "runner/linux/breakpoints/address_space.h"
#include "runner/linux/processor.h"

namespace miscue {

std::vector<processor::Watch> watches_on_code(const std::vector<uint64_t>& addresses);

/// One thread's way through a function or a line, followed to its end.
///
/// The end of a call is seen by the processor's watches. They leave the stack as it is, so exceptions and backtraces
/// work, and other threads do not set them off. A line is followed one instruction at a time, but what it calls runs at
/// full speed. How calls are made differs between processors, so each has a `frame.cpp` of its own.
class Frame {
 public:
  /// The function has returned, or the thread has left the line.
  std::function<void()> on_done;
  /// After that, the thread waits to be let go.
  std::function<void()> on_leaving;
  /// The thread died first.
  std::function<void()> on_lost;

  Frame(pid_t thread, const Location& location, uint64_t bias, processor::Position start);

  /// Whether its thread has gone in, and now waits in the kernel.
  [[nodiscard]] bool is_asleep() const;

 private:
  friend class Breakpoints;

  enum class State { kInFront, kStepping, kInCall, kAway, kLeaving, kOver };

  /// What this processor needs to remember of the thread's way.
  struct Trail;

  // These four are the processor's.
  void enter();
  /// Takes note of where the thread has stopped.
  bool has_ended(processor::Position now, const AddressSpace& space);
  bool has_left_line(processor::Position now, const AddressSpace& space);
  [[nodiscard]] std::vector<processor::Watch> watches_in_call() const;

  /// The thread runs freely, through a signal's handler or a system call, until it comes to one of these addresses with
  /// this top of its stack.
  void step_again_at(std::vector<uint64_t> addresses, uint64_t stack);
  /// Does that if the next instruction cannot be taken in a single step.
  void prepare_step(processor::Position now);
  void step_if_back(processor::Position now);
  [[nodiscard]] std::vector<processor::Watch> watches() const;

  pid_t thread_;
  const Location& location_;
  uint64_t bias_;
  State state_ = State::kInFront;
  processor::Position start_;
  std::shared_ptr<Trail> trail_;
  std::vector<uint64_t> away_until_;
  uint64_t stack_when_back_ = 0;
  /// If its thread dies now, that is the operation that was asked for.
  bool was_signalled_ = false;
};

}  // namespace miscue
