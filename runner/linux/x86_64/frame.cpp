#include "runner/linux/breakpoints/frame.h"

#include "runner/linux/memory.h"
#include "runner/linux/proc.h"

namespace miscue {

Frame::Frame(pid_t thread, const Location& location, uint64_t bias, uint64_t stack)
    : thread_(thread), location_(location), bias_(bias), stack_(stack) {}

bool Frame::is_asleep() const {
  return (state_ == State::kInCall || state_ == State::kAway) && proc::state(thread_) == 'S';
}

uint64_t Frame::word_at(uint64_t address) const { return read_value<uint64_t>(thread_, address).value_or(top_); }

void Frame::enter() {
  top_ = word_at(stack_);
  state_ = location_.is_line() ? State::kStepping : State::kInCall;
}

bool Frame::has_ended(processor::Position now, const AddressSpace& space) {
  if (state_ == State::kInCall) {
    if (word_at(stack_) != top_) return true;
    // An unwinder reads the return address too.
    if (now.stack <= stack_ || now.code != top_) return false;
    if (!location_.line.has(now.code - bias_)) return true;
    state_ = State::kStepping;
  }
  if (state_ == State::kAway && now.code == away_until_.code && now.stack == away_until_.stack)
    state_ = State::kStepping;
  return state_ == State::kStepping && has_left_line(now, space);
}

bool Frame::has_left_line(processor::Position now, const AddressSpace& space) {
  const bool is_inside = location_.line.has(now.code - bias_);
  if (is_inside || space.is_detour(now.code)) {
    if (is_inside) top_ = word_at(stack_ = now.stack);
    // A system call may be a point itself, and the tracer cannot follow one that is stepped over.
    const std::string_view system_call = processor::system_call_instruction();
    if (read_bytes(thread_, now.code, system_call.size()) == system_call)
      step_again_at({now.code + system_call.size(), now.stack});
    return false;
  }
  const uint64_t top = word_at(now.stack);
  const bool has_called = now.stack < stack_ && location_.line.has(top - 1 - bias_);
  const bool has_returned = now.stack > stack_ && now.code == top_;
  // Any other way out of the function is a jump that stands for a call.
  if (!has_called && (has_returned || location_.function.has(now.code - bias_))) return true;
  stack_ = now.stack;
  top_ = top;
  state_ = State::kInCall;
  return false;
}

void Frame::step_again_at(processor::Position position) {
  away_until_ = position;
  state_ = State::kAway;
}

std::optional<processor::Watch> Frame::watch() const {
  if (state_ == State::kAway) return processor::Watch{away_until_.code, true};
  return state_ == State::kInCall ? std::optional(processor::Watch{stack_}) : std::nullopt;
}

}  // namespace miscue
