#include "runner/linux/tracer/call.h"

#include <sys/ptrace.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "runner/linux/proc.h"
#include "runner/linux/processor.h"

namespace miscue {

bool Call::start(const SyscallSpec& spec, const Change& change) {
  if (state_ != State::kInFront) return false;
  state_ = State::kRunning;
  // close(2): Linux frees the descriptor before it does anything that can fail.
  if (spec.family == Family::kClose) {
    late_error_ = change.error;
  } else if (change.error) {
    processor::skip_call(raw_.thread, -*change.error);
  }
  if (change.most_bytes) shortening_ = Shortening(spec, raw_, *change.most_bytes);
  if (change.signal) {
    // A stopped tracee cannot be reaped behind our back, so its id is still its own.
    tgkill(pid_, raw_.thread, *change.signal);
    ends_process_ = ends_process_ || change.signal == SIGKILL;
  }
  ptrace(PTRACE_SYSCALL, raw_.thread, nullptr, 0);
  return !change.most_bytes || shortening_.is_shorter();
}

bool Call::resume() {
  // A thread that has been killed is no longer at this stop, though we may not have heard of it yet.
  __ptrace_syscall_info info{};
  if (state_ != State::kLeaving || ptrace(PTRACE_GET_SYSCALL_INFO, raw_.thread, sizeof info, &info) < 0 ||
      info.op != PTRACE_SYSCALL_INFO_EXIT) {
    return false;
  }
  state_ = State::kOver;
  return ptrace(sees_next_call_ ? PTRACE_SYSCALL : PTRACE_CONT, raw_.thread, nullptr, 0) == 0;
}

bool Call::is_asleep() const {
  // A thread in uninterruptible sleep is waiting for a disk, and will soon be done.
  return (state_ == State::kInterrupted && had_to_wait_) ||
         (state_ == State::kRunning && proc::state(raw_.thread) == 'S');
}

void Call::finish(int64_t result) {
  if (!std::exchange(done_, true) && on_done) on_done(result);
}

void Call::lose() {
  if (std::exchange(state_, State::kOver) != State::kOver && on_lost) on_lost();
}

}  // namespace miscue
