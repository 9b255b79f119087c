// A call leaves its return address in a register, so it takes a `FollowedCall` to see it end.
#include "runner/linux/breakpoints/frame.h"

#include "runner/linux/aarch64/followed_call.h"
#include "runner/linux/aarch64/instruction.h"

namespace miscue {
namespace {

/// An optimiser for arm64 shuffles the instructions of neighbouring lines and of the prologue. This says whether the
/// line has a load, a store or a branch still to come, in the straight run of instructions from `code` on. The trap of
/// another point ends that run, so that the line need not wait for that point.
bool line_goes_on(pid_t thread, const Ranges& line, uint64_t code, uint64_t bias) {
  // Twice a prologue that saves every register.
  constexpr int kFarthest = 32;
  for (int i = 0; i < kFarthest; ++i, code += processor::kInstructionSize) {
    const auto next = processor::Instruction::at(thread, code);
    if (line.has(code - bias) && (next.uses_memory() || next.may_go_elsewhere())) return true;
    if (next.may_go_elsewhere()) break;
  }
  return false;
}

}  // namespace

struct Frame::Trail {
  /// The address of the line's latest instruction.
  uint64_t latest = 0;
  /// The function itself, or one that the line has called.
  std::optional<processor::FollowedCall> call;
};

void Frame::enter() {
  trail_ = std::make_shared<Trail>(Trail{start_.code});
  if (!location_.is_line()) trail_->call.emplace(thread_, start_);
  state_ = State::kStepping;
}

bool Frame::has_ended(processor::Position now, const AddressSpace& space) {
  using Progress = processor::FollowedCall::Progress;
  step_if_back(now);
  if (state_ != State::kStepping && state_ != State::kInCall) return false;
  if (!trail_->call) return has_left_line(now, space);

  const Progress progress = trail_->call->look(now);
  state_ = progress == Progress::kRuns ? State::kInCall : State::kStepping;
  if (progress != Progress::kReturned) return progress == Progress::kAbandoned;
  trail_->call.reset();
  // After a jump that stood for a call, the thread is in the function's caller.
  const bool is_back = location_.is_line() && now.code == trail_->latest + processor::kInstructionSize;
  return !is_back || has_left_line(now, space);
}

bool Frame::has_left_line(processor::Position now, const AddressSpace& space) {
  // After a branch, what lies in front of more of the line is the body of its loop.
  const bool runs_straight = now.code == trail_->latest || now.code == trail_->latest + processor::kInstructionSize;
  const bool is_inside =
      location_.line.has(now.code - bias_) || (runs_straight && line_goes_on(thread_, location_.line, now.code, bias_));
  if (is_inside || space.is_detour(now.code)) {
    if (is_inside) trail_->latest = now.code;
    prepare_step(now);
    return false;
  }
  // Any other way out of the function than a return is a jump that stands for a call.
  const bool is_over = processor::links_to(now, now.code) || location_.function.has(now.code - bias_);
  if (is_over && !processor::has_called(trail_->latest, now)) return true;
  trail_->call.emplace(thread_, now);
  return has_ended(now, space);
}

std::vector<processor::Watch> Frame::watches_in_call() const { return trail_->call->watches(); }

}  // namespace miscue
