#pragma once

#include <memory>
#include <set>
#include <span>
#include <unordered_map>
#include <vector>

#include "runner/linux/breakpoints/breakpoints.h"
#include "runner/linux/tracer/call.h"
#include "runner/linux/tracer/filter.h"
#include "runner/linux/tracer/go_self_tests.h"
#include "runner/linux/tracer/operation.h"
#include "runner/linux/tracer/wait_restarter.h"

namespace miscue {

/// Is told of every call of interest. This one wants none.
class CallListener {
 public:
  virtual ~CallListener() = default;

  [[nodiscard]] virtual Interest interest() const { return {}; }

  /// Whether any call could still matter.
  [[nodiscard]] virtual bool is_looking() const { return false; }

  /// A thread is stopped in front of a call with these meanings. To follow the call, set its callbacks.
  virtual void on_call(std::span<const Operation> /*meanings*/, const std::shared_ptr<Call>& /*call*/) {}

  /// Whether to remember the name by which this descriptor is being opened.
  [[nodiscard]] virtual bool needs_name_of(const Operation& /*open*/) const { return false; }
};

/// Follows processes, with their threads and descendants, through seccomp and ptrace.
///
/// The seccomp `Filter` stops a thread only at the calls of interest, and only at their entry. The tracer decodes the
/// call into an `Operation` by the table of system calls, and shows it to its listener. A `Call` that the listener
/// wants to follow is continued so that it stops once more, at its exit. To hold a thread is simply not to continue it
/// from one of these stops. The stops that come from function and line points go to `Breakpoints`.
///
/// A signal can interrupt a followed call. The kernel then either restarts it or makes it fail with EINTR, and which
/// of the two depends on a flag that a tracer cannot see. So the thread stops at every call until it either enters
/// the same call again from the same place, perhaps as `restart_syscall`, or returns there from its handler. Either way
/// it counts once.
///
/// Nothing is ever detached: a filter cannot be removed, and a filtered call with no tracer fails.
class Tracer {
 public:
  /// These two must come before the filter is first asked for.
  void listen(CallListener& listener) { listener_ = &listener; }
  void use(Breakpoints& breakpoints);
  /// Debuggers, LeakSanitizer and setuid programs do not work under ptrace, so nothing is traced without need.
  [[nodiscard]] bool is_needed() const { return listener_ != &nobody_ || breakpoints_ != nullptr; }

  const Filter& filter();

  /// Starts tracing a child that has not yet installed the filter. `shell_line` is its whole command line if it is to
  /// be the runner's own shell.
  void seize(pid_t pid, const std::string& shell_line);

  /// Takes what `waitpid` said of any thread or process.
  void handle(pid_t thread, int status);

  /// Whether the process has an alarm set. Nothing if it is not traced.
  [[nodiscard]] std::optional<bool> has_alarm(pid_t pid) const;

 private:
  struct Process {
    pid_t pid = 0;
    std::string command;
    Descriptors descriptors;
    GoSelfTests go_self_tests;
    bool has_alarm = false;
    /// Until its first `exec` it is our own child, and only the start of the user's program counts.
    enum class Launch { kOver, kShell, kProgram } launch = Launch::kOver;
    std::vector<std::shared_ptr<Call>> endings;
  };

  struct Thread {
    pid_t id = 0;
    std::shared_ptr<Process> process;
    std::shared_ptr<Call> call;
    std::vector<std::shared_ptr<Call>> interrupted;
    WaitRestarter restarter;

    [[nodiscard]] Caller caller() const { return {process->pid, id, process->command}; }
    /// Whether it must stop at both ends of every call, even while none is followed.
    [[nodiscard]] bool stops_at_calls() const { return !interrupted.empty() || restarter.needs_stops(); }
  };

  Thread* adopt(pid_t id);
  void on_stop(Thread& thread, int status);
  void on_filtered_call(Thread& thread);
  void note_descriptors(Process& process, const Operation& operation, Call& call) const;
  void on_call_boundary(Thread& thread);
  void on_call_exit(Thread& thread, int64_t result);
  void on_exec(Thread& leader);
  void on_death(pid_t id);
  static void lose_calls(Thread& thread);
  static void proceed(const Thread& thread, int signal = 0);

  CallListener nobody_;
  CallListener* listener_ = &nobody_;
  Breakpoints* breakpoints_ = nullptr;
  std::optional<Filter> filter_;
  /// What a process starts with if its parent is not traced.
  Descriptors no_descriptors_;
  std::set<std::string> shell_lines_;
  std::unordered_map<pid_t, Thread> threads_;
};

}  // namespace miscue
