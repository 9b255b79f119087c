// A call ends when the place on the stack where its return address lies is read by a return, which a watch shows. That
// is not set off by recursion, and an exception or a `longjmp` is seen as soon as the place is used again.
#include "runner/linux/breakpoints/frame.h"

#include "runner/linux/memory.h"

namespace miscue {

struct Frame::Trail {
  pid_t thread = 0;
  /// The top of the stack and what lay there, at the call's entry or at the line's latest instruction.
  uint64_t stack = 0;
  uint64_t top = 0;

  [[nodiscard]] uint64_t word_at(uint64_t address) const { return read_value<uint64_t>(thread, address).value_or(top); }
  void note(uint64_t new_stack) { top = word_at(stack = new_stack); }
};

void Frame::enter() {
  trail_ = std::make_shared<Trail>(Trail{thread_});
  trail_->note(start_.stack);
  state_ = location_.is_line() ? State::kStepping : State::kInCall;
}

bool Frame::has_ended(processor::Position now, const AddressSpace& space) {
  if (state_ == State::kInCall) {
    if (trail_->word_at(trail_->stack) != trail_->top) return true;
    // An unwinder reads the return address too.
    if (now.stack <= trail_->stack || now.code != trail_->top) return false;
    if (!location_.line.has(now.code - bias_)) return true;
    state_ = State::kStepping;
  }
  step_if_back(now);
  return state_ == State::kStepping && has_left_line(now, space);
}

bool Frame::has_left_line(processor::Position now, const AddressSpace& space) {
  const bool is_inside = location_.line.has(now.code - bias_);
  if (is_inside || space.is_detour(now.code)) {
    if (is_inside) trail_->note(now.stack);
    prepare_step(now);
    return false;
  }
  const bool has_called = now.stack < trail_->stack && location_.line.has(trail_->word_at(now.stack) - 1 - bias_);
  const bool has_returned = now.stack > trail_->stack && now.code == trail_->top;
  // Any other way out of the function is a jump that stands for a call.
  if (!has_called && (has_returned || location_.function.has(now.code - bias_))) return true;
  trail_->note(now.stack);
  state_ = State::kInCall;
  return false;
}

std::vector<processor::Watch> Frame::watches_in_call() const { return {{trail_->stack}}; }

}  // namespace miscue
