#include "runner/trace/code/probes.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <utility>

namespace miscue {

AddressSpace& Probes::survey(const Actor& actor) {
  AddressSpace& space = spaces_[actor.pid];
  for (const auto& [point, choices] : space.survey(actor.thread, atlas_, listener_.points_in(actor)))
    listener_.on_ambiguity(point, actor, choices);
  return space;
}

void Probes::on_new_code(const Actor& actor) {
  survey(actor).plant_traps(actor.thread, [this](PointId point) { return listener_.is_wanted(point); });
}

void Probes::on_exec(const Actor& actor) {
  // The thread that called exec may have had another id.
  std::vector<pid_t> former;
  for (const auto& [id, thread] : threads_) {
    if (thread.pid == actor.pid) former.push_back(id);
  }
  for (const pid_t id : former) on_death(id);
  spaces_.erase(actor.pid);
  on_new_code(actor);
}

void Probes::on_death(pid_t thread) {
  // The kernel tells of a process's leader last.
  spaces_.erase(thread);
  const auto dead = threads_.extract(thread);
  if (!dead) return;
  for (const auto& frame : dead.mapped().frames) {
    const bool was_leaving = std::exchange(frame->state_, Frame::State::kOver) == Frame::State::kLeaving;
    if (frame->was_signalled_ && !was_leaving) frame->on_done();
    frame->on_lost();
  }
}

bool Probes::take_stop(const Actor& actor, int status) {
  const auto known = threads_.find(actor.thread);
  Thread* thread = known == threads_.end() ? nullptr : &known->second;
  if (thread != nullptr && thread->errand) return take_errand_stop(*thread, status);

  siginfo_t cause{};
  if (status >> 8 == SIGTRAP && ptrace(PTRACE_GETSIGINFO, actor.thread, nullptr, &cause) == 0) {
    if (cause.si_code == SI_KERNEL && take_trap(actor)) return true;
    if (thread != nullptr && (cause.si_code == TRAP_TRACE || cause.si_code == TRAP_HWBKPT)) {
      go_on(*thread);
      return true;
    }
  }
  if (thread != nullptr) stop_stepping(*thread);
  return false;
}

bool Probes::take_trap(const Actor& actor) {
  const std::optional<registers::Position> now = registers::position(actor.thread);
  if (!now) return true;
  const uint64_t address = now->code - registers::trap_instruction().size();
  AddressSpace& space = spaces_[actor.pid];
  // A forked process has its parent's traps, which we come to know only now. Any other is the program's own.
  const AddressSpace::Site* site = space.site_at(address);
  if (site == nullptr) site = survey(actor).site_at(address);
  if (site == nullptr) return false;

  Thread& thread = threads_.try_emplace(actor.thread, Thread{actor.thread, actor.pid}).first->second;
  if (std::ranges::none_of(site->points, [this](const auto& point) { return listener_.is_wanted(point.first); })) {
    space.remove_trap(actor.thread, address);
    registers::jump(actor.thread, address);
    go_on(thread);
    return true;
  }
  const std::optional<uint64_t> detour = space.detour_for(actor.thread, address);
  registers::jump(actor.thread, detour.value_or(address));
  if (!detour) {
    begin_errand(thread, address);
  } else if (const auto chosen = listener_.choose(actor, *site)) {
    const auto frame = std::make_shared<Frame>(actor.thread, *chosen->second, site->bias, now->stack);
    thread.frames.push_back(frame);
    listener_.on_frame(chosen->first, actor, *chosen->second, frame);
  } else {
    go_on(thread);
  }
  return true;
}

bool Probes::start(Frame& frame, const Inject& inject) {
  if (frame.state_ != Frame::State::kInFront) return false;
  Thread& thread = threads_.at(frame.thread_);
  frame.enter();
  if (inject.value) {
    registers::set_result(thread.id, *inject.value);
    registers::jump(thread.id, spaces_.at(thread.pid).way_out());
  }
  // A stopped tracee cannot be reaped behind our back, so its id is still its own.
  if (inject.signal) frame.was_signalled_ = tgkill(thread.pid, thread.id, *inject.signal) == 0;
  go_on(thread);
  return true;
}

bool Probes::resume(Frame& frame) {
  // A thread that has been killed is no longer at this stop, though we may not have heard of it yet.
  siginfo_t cause{};
  if (frame.state_ != Frame::State::kLeaving || ptrace(PTRACE_GETSIGINFO, frame.thread_, nullptr, &cause) != 0 ||
      (cause.si_code != TRAP_TRACE && cause.si_code != TRAP_HWBKPT && cause.si_code != SI_KERNEL)) {
    return false;
  }
  Thread& thread = threads_.at(frame.thread_);
  frame.state_ = Frame::State::kOver;
  std::erase_if(thread.frames, [&frame](const auto& one) { return one.get() == &frame; });
  go_on(thread);
  return true;
}

void Probes::go_on(Thread& thread) {
  const std::optional<registers::Position> now = thread.frames.empty() ? std::nullopt : registers::position(thread.id);
  bool steps = false;
  for (size_t i = thread.frames.size(); now && i-- > 0;) {
    const std::shared_ptr<Frame> frame = thread.frames[i];
    if (frame->has_ended(*now, spaces_.at(thread.pid))) {
      frame->state_ = Frame::State::kLeaving;
      frame->on_done();
      return frame->on_leaving();
    }
    steps = steps || frame->state_ == Frame::State::kStepping;
  }
  set_watches(thread);
  if (!steps) return proceed_(thread.id);
  ptrace(PTRACE_SINGLESTEP, thread.id, nullptr, 0);
}

void Probes::set_watches(Thread& thread) {
  // An outer frame cannot end before the inner ones, so it can wait for their watches.
  std::vector<registers::Watch> watches;
  for (size_t i = thread.frames.size(); i-- > 0 && watches.size() < registers::kMostWatches;) {
    if (const auto watch = thread.frames[i]->watch()) watches.push_back(*watch);
  }
  if (watches != thread.watches) registers::set_watches(thread.id, watches);
  thread.watches = std::move(watches);
}

// A step would lead into the signal's handler, which would look like the end of the line.
void Probes::stop_stepping(Thread& thread) {
  for (const auto& frame : thread.frames) {
    if (frame->state_ != Frame::State::kStepping) continue;
    frame->step_again_at(registers::position(thread.id).value_or(registers::Position()));
    registers::forget_watch_stop(thread.id);
  }
  set_watches(thread);
}

// Only a process can map memory into itself. The thread does that with its signals blocked, and then hits the trap
// again.
void Probes::begin_errand(Thread& thread, uint64_t site) {
  const AddressSpace::Errand call = AddressSpace::errand_for_room(thread.id, site);
  Errand& errand =
      thread.errand.emplace(Errand{site, registers::prepare_call(thread.id, call.instruction, SYS_mmap, call.args), 0});
  const uint64_t all = UINT64_MAX;
  ptrace(PTRACE_GETSIGMASK, thread.id, sizeof all, &errand.blocked_signals);
  ptrace(PTRACE_SETSIGMASK, thread.id, sizeof all, &all);
  ptrace(PTRACE_SYSCALL, thread.id, nullptr, 0);
}

bool Probes::take_errand_stop(Thread& thread, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_EXIT || (event == PTRACE_EVENT_STOP && signal != SIGTRAP)) return false;
  __ptrace_syscall_info info{};
  if (ptrace(PTRACE_GET_SYSCALL_INFO, thread.id, sizeof info, &info) < 0 || info.op != PTRACE_SYSCALL_INFO_EXIT) {
    ptrace(PTRACE_SYSCALL, thread.id, nullptr, (signal & ~0x80) == SIGTRAP ? 0 : signal);
    return true;
  }
  const Errand errand = *std::exchange(thread.errand, std::nullopt);
  spaces_.at(thread.pid).add_room(thread.id, errand.site, info.exit.rval);
  registers::restore(thread.id, errand.registers);
  ptrace(PTRACE_SETSIGMASK, thread.id, sizeof errand.blocked_signals, &errand.blocked_signals);
  // No frame has got any further, and none may be held at this stop.
  proceed_(thread.id);
  return true;
}

}  // namespace miscue
