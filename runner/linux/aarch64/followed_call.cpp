#include "runner/linux/aarch64/followed_call.h"

#include <algorithm>
#include <csignal>
#include <utility>

#include "runner/linux/aarch64/instruction.h"
#include "runner/linux/aarch64/registers.h"
#include "runner/linux/memory.h"

namespace miscue::processor {
namespace {

/// A function that calls others saves its return address first, or after a few tests for a quick way out. One that does
/// not can run for ever without saving it.
constexpr int kStepsToSlot = 64;
/// GCC's unwinder takes a few hundred from its last read of the slot to the handler, and some dozens for each frame
/// between the two.
constexpr int kStepsOfReader = 2000;

struct LinkTransfer {
  bool is_load;
  uint64_t address;
};

std::optional<LinkTransfer> link_transfer_at(pid_t thread, uint64_t code) {
  const auto access = Instruction::at(thread, code).link_access();
  const auto all = access ? read_registers(thread) : std::nullopt;
  if (!all) return std::nullopt;
  const uint64_t base = access->base < std::size(all->regs) ? all->regs[access->base] : all->sp;
  return LinkTransfer{access->is_load, base + access->offset};
}

bool is_stopped_by_watch_on(pid_t thread, uint64_t address) {
  // A processor may name any byte that the instruction touches, and a load of four vectors touches this many. See
  // get_distance_from_watchpoint in the kernel's arch/arm64/kernel/hw_breakpoint.c.
  constexpr uint64_t kWidestLoad = 64;
  siginfo_t cause{};
  if (ptrace(PTRACE_GETSIGINFO, thread, nullptr, &cause) != 0 || cause.si_code != TRAP_HWBKPT) return false;
  const auto named = reinterpret_cast<uint64_t>(cause.si_addr);
  return std::max(named, address) - std::min(named, address) < kWidestLoad;
}

bool is_at(Position now, Position goal) { return now.code == goal.code && now.stack == goal.stack; }

}  // namespace

bool has_called(uint64_t stepped, Position now) {
  return now.link == stepped + kInstructionSize && now.code != now.link;
}

FollowedCall::FollowedCall(pid_t thread, Position entry)
    : thread_(thread), end_{entry.link, entry.stack}, steps_left_(kStepsToSlot) {}

FollowedCall::Progress FollowedCall::look(Position now) {
  if (is_at(now, end_)) return Progress::kReturned;
  if (slot_ && read_value<uint64_t>(thread_, *slot_).value_or(saved_) != saved_) return Progress::kAbandoned;
  const std::optional<LinkTransfer> transfer = link_transfer_at(thread_, now.code);
  const bool loads = transfer && transfer->is_load;
  if (loads && transfer->address == slot_) {
    slot_.reset();
    reader_resumes_.reset();
    steps_left_ = kStepsToSlot;
  }
  if (slot_) return follow_reader(now);
  if (!loads) return find_slot(now, transfer ? std::optional(transfer->address) : std::nullopt);
  store_.reset();
  return step_if_possible(now);
}

FollowedCall::Progress FollowedCall::find_slot(Position now, std::optional<uint64_t> store) {
  // What is saved from here on belongs to a function that this one has called.
  if (!links_to(now, end_.code)) steps_left_ = 0;
  if (steps_left_ == 0) return Progress::kRuns;
  const std::optional<uint64_t> stored = std::exchange(store_, store);
  if (!stored || now.code == stepped_ || read_value<uint64_t>(thread_, *stored) != now.link)
    return step_if_possible(now);
  slot_ = stored;
  saved_ = now.link;
  steps_left_ = 0;
  return Progress::kRuns;
}

FollowedCall::Progress FollowedCall::follow_reader(Position now) {
  // A reader above the slot is on another stack, so its own stack pointer would tell nothing.
  const bool is_new_reader = now.stack <= *slot_ && is_stopped_by_watch_on(thread_, *slot_);
  if (is_new_reader) steps_left_ = kStepsOfReader;
  if (is_new_reader || (reader_resumes_ && is_at(now, *reader_resumes_))) {
    reader_resumes_.reset();
    return step_if_possible(now);
  }
  if (reader_resumes_ || steps_left_ == 0) return Progress::kRuns;
  if (now.stack >= end_.stack) return Progress::kAbandoned;
  if (!has_called(stepped_, now)) return step_if_possible(now);
  reader_resumes_ = {now.link, now.stack};
  return Progress::kRuns;
}

FollowedCall::Progress FollowedCall::step_if_possible(Position now) {
  if (steps_left_ > 0) steps_left_ = ways_out_of(thread_, now.code).empty() ? steps_left_ - 1 : 0;
  stepped_ = now.code;
  return steps_left_ > 0 ? Progress::kNeedsStep : Progress::kRuns;
}

std::vector<Watch> FollowedCall::watches() const {
  std::vector<Watch> watches = {{end_.code, true}};
  if (slot_) watches.push_back({*slot_, false});
  if (reader_resumes_) watches.push_back({reader_resumes_->code, true});
  return watches;
}

}  // namespace miscue::processor
