#include "runner/linux/breakpoints/breakpoints.h"

#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <csignal>
#include <utility>

namespace miscue {

AddressSpace& Breakpoints::find_sites(const Caller& caller) {
  AddressSpace& space = spaces_[caller.pid];
  for (const auto& [point, choices] : space.find_sites(
           caller.thread, std::bind_front(&CodeListener::hits_in, &listener_), listener_.points_in(caller)))
    listener_.on_ambiguity(point, caller, choices);
  return space;
}

void Breakpoints::on_new_code(const Caller& caller) {
  find_sites(caller).plant_traps(caller.thread, std::bind_front(&CodeListener::is_wanted, &listener_));
}

void Breakpoints::on_exec(const Caller& caller) {
  // The thread that called exec may have had another id.
  std::vector<pid_t> former;
  for (const auto& [id, thread] : threads_) {
    if (thread.pid == caller.pid) former.push_back(id);
  }
  for (const pid_t id : former) on_death(id);
  spaces_.erase(caller.pid);
  on_new_code(caller);
}

void Breakpoints::on_death(pid_t thread) {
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

bool Breakpoints::take_stop(const Caller& caller, int status) {
  const auto known = threads_.find(caller.thread);
  Thread* thread = known == threads_.end() ? nullptr : &known->second;
  if (thread != nullptr && thread->map_call) return take_map_call_stop(*thread, status);

  siginfo_t cause{};
  if (status >> 8 == SIGTRAP && ptrace(PTRACE_GETSIGINFO, caller.thread, nullptr, &cause) == 0) {
    if (cause.si_code == processor::kTrapCode && take_trap(caller)) return true;
    if (thread != nullptr && (cause.si_code == TRAP_TRACE || cause.si_code == TRAP_HWBKPT)) {
      go_on(*thread, cause.si_code == TRAP_HWBKPT);
      return true;
    }
  }
  if (thread != nullptr) stop_stepping(*thread);
  return false;
}

Breakpoints::Thread& Breakpoints::thread_of(const Caller& caller) {
  return threads_.try_emplace(caller.thread, Thread{caller.thread, caller.pid}).first->second;
}

bool Breakpoints::take_trap(const Caller& caller) {
  const std::optional<processor::Position> now = processor::position(caller.thread);
  if (!now) return true;
  const uint64_t address = processor::trap_address(*now);
  if (const std::optional<uint64_t> target = processor::target_of_trap(caller.thread, address)) {
    processor::jump(caller.thread, *target);
    go_on(thread_of(caller));
    return true;
  }
  AddressSpace& space = spaces_[caller.pid];
  // A forked process has its parent's traps, which we come to know only now. Any other is the program's own.
  const AddressSpace::Site* site = space.site_at(address);
  if (site == nullptr) site = find_sites(caller).site_at(address);
  if (site == nullptr) return false;

  Thread& thread = thread_of(caller);
  if (std::ranges::none_of(site->points, std::bind_front(&CodeListener::is_wanted, &listener_))) {
    space.remove_trap(caller.thread, address);
    processor::jump(caller.thread, address);
    go_on(thread);
    return true;
  }
  const std::optional<uint64_t> detour = space.detour_for(caller.thread, address);
  processor::jump(caller.thread, detour.value_or(address));
  if (!detour) {
    begin_map_call(thread, address);
  } else if (const auto chosen = listener_.choose(caller, *site)) {
    const auto frame = std::make_shared<Frame>(caller.thread, *chosen->second, site->bias, *now);
    thread.frames.push_back(frame);
    listener_.on_frame(chosen->first, caller, *chosen->second, frame);
  } else {
    go_on(thread);
  }
  return true;
}

bool Breakpoints::start(Frame& frame, const std::variant<int64_t, double>* value, std::optional<int> signal) {
  if (frame.state_ != Frame::State::kInFront) return false;
  Thread& thread = threads_.at(frame.thread_);
  frame.enter();
  if (value != nullptr) {
    processor::set_result(thread.id, *value);
    processor::jump(thread.id, spaces_.at(thread.pid).way_out());
  }
  // A stopped tracee cannot be reaped behind our back, so its id is still its own.
  if (signal) frame.was_signalled_ = tgkill(thread.pid, thread.id, *signal) == 0;
  go_on(thread);
  return true;
}

void Breakpoints::pass(Frame& frame) {
  Thread& thread = threads_.at(frame.thread_);
  frame.state_ = Frame::State::kOver;
  std::erase_if(thread.frames, [&frame](const auto& one) { return one.get() == &frame; });
  go_on(thread);
}

bool Breakpoints::resume(Frame& frame) {
  // A thread that has been killed is no longer at this stop, though we may not have heard of it yet.
  siginfo_t cause{};
  if (frame.state_ != Frame::State::kLeaving || ptrace(PTRACE_GETSIGINFO, frame.thread_, nullptr, &cause) != 0 ||
      (cause.si_code != TRAP_TRACE && cause.si_code != TRAP_HWBKPT && cause.si_code != processor::kTrapCode)) {
    return false;
  }
  pass(frame);
  return true;
}

void Breakpoints::go_on(Thread& thread, bool is_at_watch) {
  const std::optional<processor::Position> now = thread.frames.empty() ? std::nullopt : processor::position(thread.id);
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
  if (steps) return step(thread);
  if (now && is_at_watch && !processor::kPassesWatches) return pass_watch(thread, now->code);
  set_watches(thread);
  proceed_(thread.id);
}

void Breakpoints::step(Thread& thread) {
  // Every frame looks at where a step ends, so none misses its watches meanwhile.
  processor::kPassesWatches ? set_watches(thread) : set_watches(thread, {});
  ptrace(PTRACE_SINGLESTEP, thread.id, nullptr, 0);
}

// The thread's next stop puts the watches back.
void Breakpoints::pass_watch(Thread& thread, uint64_t code) {
  const std::vector<uint64_t> ways_out = processor::ways_out_of(thread.id, code);
  if (ways_out.empty()) return step(thread);
  set_watches(thread, watches_on_code(ways_out));
  proceed_(thread.id);
}

void Breakpoints::set_watches(Thread& thread) {
  // An outer frame cannot end before the inner ones, so it can wait for their watches.
  std::vector<processor::Watch> watches;
  for (size_t i = thread.frames.size(); i-- > 0;)
    std::ranges::copy(thread.frames[i]->watches(), back_inserter(watches));
  set_watches(thread, std::move(watches));
}

void Breakpoints::set_watches(Thread& thread, std::vector<processor::Watch> watches) {
  if (watches != thread.watches) processor::set_watches(thread.id, watches);
  thread.watches = std::move(watches);
}

// A step would lead into the signal's handler, which would look like the end of the line.
void Breakpoints::stop_stepping(Thread& thread) {
  for (const auto& frame : thread.frames) {
    if (frame->state_ != Frame::State::kStepping) continue;
    const processor::Position now = processor::position(thread.id).value_or(processor::Position());
    frame->step_again_at({now.code}, now.stack);
    processor::forget_watch_stop(thread.id);
  }
  set_watches(thread);
}

// Only a process can map memory into itself. The thread does that with its signals blocked, and then hits the trap
// again.
void Breakpoints::begin_map_call(Thread& thread, uint64_t site) {
  const AddressSpace::MapCall call = AddressSpace::call_to_map_scratch(thread.id, site);
  MapCall& map_call = thread.map_call.emplace(
      MapCall{site, processor::prepare_call(thread.id, call.instruction, SYS_mmap, call.args), 0});
  const uint64_t all = UINT64_MAX;
  ptrace(PTRACE_GETSIGMASK, thread.id, sizeof all, &map_call.blocked_signals);
  ptrace(PTRACE_SETSIGMASK, thread.id, sizeof all, &all);
  ptrace(PTRACE_SYSCALL, thread.id, nullptr, 0);
}

bool Breakpoints::take_map_call_stop(Thread& thread, int status) {
  const int event = status >> 16;
  const int signal = WSTOPSIG(status);
  if (event == PTRACE_EVENT_EXIT || (event == PTRACE_EVENT_STOP && signal != SIGTRAP)) return false;
  __ptrace_syscall_info info{};
  if (ptrace(PTRACE_GET_SYSCALL_INFO, thread.id, sizeof info, &info) < 0 || info.op != PTRACE_SYSCALL_INFO_EXIT) {
    ptrace(PTRACE_SYSCALL, thread.id, nullptr, (signal & ~0x80) == SIGTRAP ? 0 : signal);
    return true;
  }
  const MapCall map_call = *std::exchange(thread.map_call, std::nullopt);
  spaces_.at(thread.pid).add_scratch(thread.id, map_call.site, info.exit.rval);
  processor::restore(thread.id, map_call.registers);
  ptrace(PTRACE_SETSIGMASK, thread.id, sizeof map_call.blocked_signals, &map_call.blocked_signals);
  // No frame has got any further, and none may be held at this stop.
  proceed_(thread.id);
  return true;
}

}  // namespace miscue
