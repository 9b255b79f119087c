#include "runner/linux/tracer/wait_restarter.h"

#include <seccomp.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "fixture/base/posix.h"
#include "runner/linux/proc.h"

namespace miscue {
namespace {

/// Of `epoll_wait` and `epoll_pwait`.
constexpr int kTimeoutArgument = 3;

bool is_timed_epoll(int number, std::span<const uint64_t, 6> args) {
  return (number == SCMP_SYS(epoll_wait) || number == SYS_epoll_pwait) && static_cast<int>(args[kTimeoutArgument]) > 0;
}

bool is_never_restarted(pid_t thread, const processor::BrokenCall& call) {
  static const Strings waits = {"epoll_wait", "epoll_pwait", "epoll_pwait2", "rt_sigtimedwait",
                                "semop",      "semtimedop",  "io_getevents", "io_uring_enter"};
  if (is_among(waits, syscall_name(call.number))) return true;
  // So is a call on a socket that has a time-out. Any other EINTR may be a file system's own answer.
  return std::ranges::any_of(specs_of(call.number), [&](const SyscallSpec* spec) {
    const bool waits_for_peer =
        spec->bytes != SyscallSpec::Bytes::kNone || spec->family == Family::kAccept || spec->family == Family::kConnect;
    return waits_for_peer &&
           read_link(proc::path(thread, cat("fd/", static_cast<int>(call.args[spec->fd])))).starts_with("socket:");
  });
}

/// SIGCONT is not among them, since a stop makes these calls fail without a tracer too.
uint64_t ignored_signals(std::string_view status) {
  const uint64_t by_default = proc::signal_bit(SIGCHLD) | proc::signal_bit(SIGURG) | proc::signal_bit(SIGWINCH);
  return proc::signals_in(status, "SigIgn") | (by_default & ~proc::signals_in(status, "SigCgt"));
}

bool has_signal_that_counts(pid_t thread) {
  const std::string status = proc::read(thread, "status");
  const uint64_t pending = proc::signals_in(status, "SigPnd") | proc::signals_in(status, "ShdPnd");
  return (pending & ~proc::signals_in(status, "SigBlk") & ~ignored_signals(status)) != 0;
}

void fail_in_front_of_call(pid_t thread) {
  const std::optional<processor::Position> now = processor::position(thread);
  if (!now) return;
  processor::jump(thread, now->code + processor::system_call_instruction().size());
  processor::set_result(thread, int64_t{-EINTR});
}

}  // namespace

void WaitRestarter::on_entry(const RawCall& call) {
  using std::chrono::milliseconds;
  if (call.number == SYS_rt_sigreturn) decide(LastCall::kFails);
  if (!is_timed_epoll(call.number, call.args)) return;
  if (!std::exchange(goes_on_, false)) {
    deadline_ = Clock::now() + milliseconds(static_cast<int>(call.args[kTimeoutArgument]));
    return;
  }
  whole_timeout_ = call.args[kTimeoutArgument];
  const milliseconds left = std::chrono::ceil<milliseconds>(deadline_ - Clock::now());
  processor::set_argument(call.thread, kTimeoutArgument, std::max<int64_t>(left.count(), 0));
}

void WaitRestarter::on_exit(pid_t thread, int64_t result) {
  if (result != -EINTR) last_call_ = LastCall::kOpen;
  if (const auto timeout = std::exchange(whole_timeout_, std::nullopt))
    processor::set_argument(thread, kTimeoutArgument, *timeout);
}

void WaitRestarter::on_signal(pid_t thread, int signal) {
  const auto call = last_call_ == LastCall::kOpen ? processor::broken_call(thread) : std::nullopt;
  const bool is_set_back = last_call_ == LastCall::kSetBack;
  if (!call && !goes_on_ && !is_set_back) return;
  if ((ignored_signals(proc::read(thread, "status")) & proc::signal_bit(signal)) == 0) {
    goes_on_ = false;
    if (is_set_back) fail_in_front_of_call(thread);
    if (call || is_set_back) decide(LastCall::kFails);
  } else if (call && is_never_restarted(thread, *call)) {
    restart(thread, *call);
    decide(LastCall::kSetBack);
  }
}

bool WaitRestarter::restart_at_exit(pid_t thread) {
  const std::optional<processor::BrokenCall> call = processor::broken_call(thread);
  if (!call || !is_never_restarted(thread, *call) || has_signal_that_counts(thread)) {
    decide(LastCall::kFails);
    return false;
  }
  restart(thread, *call);
  // The kernel restarts a call only on its way to a signal or a stop, and another thread may take the signal first.
  ptrace(PTRACE_INTERRUPT, thread, nullptr, nullptr);
  return true;
}

void WaitRestarter::restart(pid_t thread, const processor::BrokenCall& call) {
  processor::restart_call(thread, call);
  goes_on_ = is_timed_epoll(call.number, call.args);
}

void WaitRestarter::decide(LastCall decision) {
  if (processor::kEndsCallsBeforeSignals) last_call_ = decision;
}

}  // namespace miscue
