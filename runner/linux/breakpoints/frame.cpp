#include "runner/linux/breakpoints/frame.h"

#include "runner/linux/proc.h"

namespace miscue {

std::vector<processor::Watch> watches_on_code(const std::vector<uint64_t>& addresses) {
  std::vector<processor::Watch> watches;
  watches.reserve(addresses.size());
  for (const uint64_t address : addresses) watches.push_back({address, true});
  return watches;
}

Frame::Frame(pid_t thread, const Location& location, uint64_t bias, processor::Position start)
    : thread_(thread), location_(location), bias_(bias), start_(start) {}

bool Frame::is_asleep() const {
  return (state_ == State::kInCall || state_ == State::kAway) && proc::state(thread_) == 'S';
}

void Frame::step_again_at(std::vector<uint64_t> addresses, uint64_t stack) {
  away_until_ = std::move(addresses);
  stack_when_back_ = stack;
  state_ = State::kAway;
}

// A system call may be a point itself, and the tracer cannot follow one that is stepped over.
void Frame::prepare_step(processor::Position now) {
  std::vector<uint64_t> ways_out = processor::ways_out_of(thread_, now.code);
  if (!ways_out.empty()) step_again_at(std::move(ways_out), now.stack);
}

void Frame::step_if_back(processor::Position now) {
  if (state_ == State::kAway && now.stack == stack_when_back_ && std::ranges::count(away_until_, now.code) > 0)
    state_ = State::kStepping;
}

std::vector<processor::Watch> Frame::watches() const {
  if (state_ == State::kAway) return watches_on_code(away_until_);
  return state_ == State::kInCall ? watches_in_call() : std::vector<processor::Watch>();
}

}  // namespace miscue
