#include "runner/trace/code/frame.h"

#include "runner/trace/memory.h"
#include "runner/trace/proc.h"

namespace miscue {

Frame::Frame(pid_t thread, const Spot& spot, uint64_t bias, uint64_t stack)
    : thread_(thread), spot_(spot), bias_(bias), stack_(stack) {}

bool Frame::is_asleep() const {
  return (state_ == State::kInCall || state_ == State::kAway) && proc::state(thread_) == 'S';
}

uint64_t Frame::word_at(uint64_t address) const { return read_value<uint64_t>(thread_, address).value_or(top_); }

void Frame::enter() {
  top_ = word_at(stack_);
  state_ = spot_.is_line() ? State::kStepping : State::kInCall;
}

bool Frame::has_ended(registers::Position now, const AddressSpace& space) {
  if (state_ == State::kInCall) {
    if (word_at(stack_) != top_) return true;
    // An unwinder reads the return address too.
    if (now.stack <= stack_ || now.code != top_) return false;
    if (!spot_.line.has(now.code - bias_)) return true;
    state_ = State::kStepping;
  }
  if (state_ == State::kAway && now.code == away_until_.code && now.stack == away_until_.stack)
    state_ = State::kStepping;
  return state_ == State::kStepping && has_left_line(now, space);
}

bool Frame::has_left_line(registers::Position now, const AddressSpace& space) {
  const bool is_inside = spot_.line.has(now.code - bias_);
  if (is_inside || space.is_detour(now.code)) {
    if (is_inside) top_ = word_at(stack_ = now.stack);
    // A system call may be a point itself, and the tracer cannot follow one that is stepped over.
    const std::string_view system_call = registers::system_call_instruction();
    if (read_bytes(thread_, now.code, system_call.size()) == system_call)
      step_again_at({now.code + system_call.size(), now.stack});
    return false;
  }
  const uint64_t top = word_at(now.stack);
  const bool has_called = now.stack < stack_ && spot_.line.has(top - 1 - bias_);
  const bool has_returned = now.stack > stack_ && now.code == top_;
  // Any other way out of the function is a jump that stands for a call.
  if (!has_called && (has_returned || spot_.function.has(now.code - bias_))) return true;
  stack_ = now.stack;
  top_ = top;
  state_ = State::kInCall;
  return false;
}

void Frame::step_again_at(registers::Position position) {
  away_until_ = position;
  state_ = State::kAway;
}

std::optional<registers::Watch> Frame::watch() const {
  if (state_ == State::kAway) return registers::Watch{away_until_.code, true};
  return state_ == State::kInCall ? std::optional(registers::Watch{stack_}) : std::nullopt;
}

}  // namespace miscue
