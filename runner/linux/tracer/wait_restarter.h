#pragma once

#include <sys/types.h>

#include <optional>

#include "fixture/base/strings.h"
#include "runner/linux/processor.h"
#include "runner/linux/tracer/syscall_table.h"

namespace miscue {

/// Hides from one thread the signals that its program ignores.
///
/// The kernel throws such a signal away at once, unless the thread is traced: then it wakes the thread, to tell the
/// tracer. Most calls are restarted afterwards, but those that signal(7) lists as never restarted, such as
/// `epoll_wait`, would fail with an EINTR that cannot happen outside miscue. So their result is changed to the
/// kernel's own ERESTARTNOHAND, which restarts a call unless a handler runs first.
///
/// A restart would also start the time-out afresh. For `epoll_wait`, which runs an event loop's timers, the filter
/// shows when the call began, and the restart is given only the time that is left.
///
/// With `processor::kEndsCallsBeforeSignals`, the registers at a signal's stop do not tell an EINTR that this signal
/// has caused from one that the program is owed. So once an EINTR is known to be owed, or a call has been restarted,
/// the thread is watched until its next call. The filter stops each return from a handler for that.
class WaitRestarter {
 public:
  /// The thread is at the filter's stop in front of a call.
  void on_entry(const RawCall& call);

  /// Whether it must be stopped at both ends of every call, and these two be called there.
  [[nodiscard]] bool needs_stops() const { return whole_timeout_ || last_call_ != LastCall::kOpen; }
  void on_any_entry() { last_call_ = LastCall::kOpen; }
  void on_exit(pid_t thread, int64_t result);

  /// It is about to be given this signal.
  void on_signal(pid_t thread, int signal);

  /// It is at the exit of a call that has failed with EINTR, and has not been stopped for the signal yet. Returns
  /// whether the call will be restarted.
  bool restart_at_exit(pid_t thread);

 private:
  /// What has been decided about the thread's last call.
  enum class LastCall { kOpen, kFails, kSetBack };

  void restart(pid_t thread, const processor::BrokenCall& call);
  void decide(LastCall decision);

  LastCall last_call_ = LastCall::kOpen;
  Clock::time_point deadline_;
  /// The next call is the restart of the one that has that deadline.
  bool goes_on_ = false;
  /// The argument as the program left it, while it is changed.
  std::optional<uint64_t> whole_timeout_;
};

}  // namespace miscue
