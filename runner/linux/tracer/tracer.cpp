#include "runner/linux/tracer/tracer.h"

#include <seccomp.h>
#include <sys/mman.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "fixture/base/posix.h"
#include "runner/linux/memory.h"
#include "runner/linux/proc.h"
#include "runner/linux/processor.h"

namespace miscue {
namespace {

/// How PTRACE_O_TRACESYSGOOD marks a stop at a system call.
constexpr int kCallStop = SIGTRAP | 0x80;

/// ERESTARTNOINTR, with which a `fork` steps back for a signal.
constexpr int64_t kRestartAlways = -513;

/// ERESTARTSYS to ERESTART_RESTARTBLOCK, which only a tracer ever sees.
bool is_restart(int64_t result) { return result >= -516 && result <= -512; }

std::optional<__ptrace_syscall_info> call_info(pid_t thread) {
  __ptrace_syscall_info info{};
  return ptrace(PTRACE_GET_SYSCALL_INFO, thread, sizeof info, &info) < 0 ? std::nullopt : std::optional(info);
}

pid_t event_message(pid_t thread) {
  unsigned long message = 0;
  ptrace(PTRACE_GETEVENTMSG, thread, nullptr, &message);
  return static_cast<pid_t>(message);
}

/// Where Linux has no `alarm`, this is how the C library does `alarm(0)`.
bool cancels_timer(const RawCall& setitimer) {
  return read_bytes(setitimer.thread, setitimer.args[1], sizeof(itimerval)) == std::string(sizeof(itimerval), '\0');
}

std::string why_refused(pid_t pid) {
  const std::string error = strerror(errno);
  if (const pid_t other = proc::id_in(proc::read(pid, "status"), "TracerPid"); other != 0) {
    return cat("process ", other, " already traces it (a debugger, strace, or another miscue)");
  }
  const std::string scope = try_read_file("/proc/sys/kernel/yama/ptrace_scope").value_or("0");
  if (scope[0] >= '2') return cat("kernel.yama.ptrace_scope is ", scope.substr(0, 1), ", and miscue needs 0 or 1");
  return error + "; a container may have to allow ptrace (docker run --cap-add SYS_PTRACE)";
}

}  // namespace

void Tracer::use(Breakpoints& breakpoints) {
  breakpoints_ = &breakpoints;
  breakpoints.proceed_by([this](pid_t thread) { proceed(threads_.at(thread)); });
}

const Filter& Tracer::filter() {
  if (filter_) return *filter_;
  Interest interest = listener_->interest();
  interest.new_code = breakpoints_ != nullptr;
  return filter_.emplace(interest);
}

void Tracer::seize(pid_t pid, const std::string& shell_line) {
  constexpr int kOptions = PTRACE_O_EXITKILL | PTRACE_O_TRACESECCOMP | PTRACE_O_TRACESYSGOOD | PTRACE_O_TRACEFORK |
                           PTRACE_O_TRACEVFORK | PTRACE_O_TRACECLONE | PTRACE_O_TRACEEXEC | PTRACE_O_TRACEEXIT;
  if (ptrace(PTRACE_SEIZE, pid, nullptr, kOptions) != 0)
    throw std::runtime_error("cannot trace the program: " + why_refused(pid));
  shell_lines_.insert(shell_line);
  const auto launch = shell_line.empty() ? Process::Launch::kProgram : Process::Launch::kShell;
  threads_[pid] = {pid,
                   std::make_shared<Process>(Process{.pid = pid, .descriptors = no_descriptors_, .launch = launch})};
}

std::optional<bool> Tracer::has_alarm(pid_t pid) const {
  const auto found = threads_.find(pid);
  return found == threads_.end() ? std::nullopt : std::optional(found->second.process->has_alarm);
}

void Tracer::handle(pid_t thread, int status) {
  if (!WIFSTOPPED(status)) return on_death(thread);
  if (Thread* stopped = adopt(thread)) return on_stop(*stopped, status);
  ptrace(PTRACE_CONT, thread, nullptr, 0);
}

// A new thread's first stop and its parent's news of it come in either order, and it may even be dead by the second.
Tracer::Thread* Tracer::adopt(pid_t id) {
  if (const auto known = threads_.find(id); known != threads_.end()) return &known->second;
  const std::string status = proc::read(id, "status");
  if (proc::id_in(status, "TracerPid") != getpid()) return nullptr;
  const pid_t pid = proc::id_in(status, "Tgid");
  if (const auto leader = threads_.find(pid); leader != threads_.end())
    return &(threads_[id] = {id, leader->second.process});

  auto process = std::make_shared<Process>(Process{.pid = pid, .descriptors = no_descriptors_});
  if (const auto parent = threads_.find(proc::id_in(status, "PPid")); parent != threads_.end()) {
    process->command = parent->second.process->command;
    process->descriptors = parent->second.process->descriptors;
    process->go_self_tests = parent->second.process->go_self_tests.for_child();
  } else if (std::string command = proc::command_line(id); !shell_lines_.contains(command)) {
    process->command = std::move(command);
  }
  return &(threads_[id] = {id, std::move(process)});
}

void Tracer::on_stop(Thread& thread, int status) {
  if (thread.call && thread.call->state_ == Call::State::kOver) thread.call.reset();
  if (breakpoints_ != nullptr && breakpoints_->take_stop(thread.caller(), status)) return;
  const bool is_running_call = thread.call && thread.call->state_ == Call::State::kRunning;
  const int signal = WSTOPSIG(status);
  switch (status >> 16) {
    case PTRACE_EVENT_SECCOMP:
      return on_filtered_call(thread);
    case PTRACE_EVENT_FORK:
    case PTRACE_EVENT_VFORK:
    case PTRACE_EVENT_CLONE: {
      const pid_t child = event_message(thread.id);
      adopt(child);
      // The child exists. A vfork will not return until it has called exec.
      if (is_running_call) thread.call->finish(child);
      return proceed(thread);
    }
    case PTRACE_EVENT_EXEC:
      return on_exec(thread);
    case PTRACE_EVENT_EXIT:
      // A thread that is killed as its call ends gets no stop at the call's exit, though the call took effect.
      if (is_running_call && !thread.call->ends_process_) {
        const std::optional<int64_t> result = processor::last_result(thread.id, thread.call->raw_.args[0]);
        if (result && !is_restart(*result) && result != -EINTR) thread.call->finish(*result);
      }
      return proceed(thread);
    case PTRACE_EVENT_STOP:
      // Job control stops the thread until SIGCONT. With SIGTRAP, this is a new thread's first stop, or that SIGCONT.
      if (signal == SIGTRAP) return proceed(thread);
      ptrace(PTRACE_LISTEN, thread.id, nullptr, 0);
      return;
    default:
      if (signal == kCallStop) return on_call_boundary(thread);
      thread.restarter.on_signal(thread.id, signal);
      return proceed(thread, signal);
  }
}

void Tracer::on_filtered_call(Thread& thread) {
  const auto info = call_info(thread.id);
  if (!info || info->op != PTRACE_SYSCALL_INFO_SECCOMP) return proceed(thread);
  RawCall made{thread.id, static_cast<int>(info->seccomp.nr)};
  std::ranges::copy(info->seccomp.args, made.args.begin());
  thread.restarter.on_entry(made);
  // If the thread has a call already, this is its restart.
  if (thread.call) return proceed(thread);

  Process& process = *thread.process;
  if (made.number == SCMP_SYS(alarm)) process.has_alarm = made.args[0] != 0;
  if (made.number == SYS_setitimer && made.args[0] == ITIMER_REAL) process.has_alarm = !cancels_timer(made);
  if (breakpoints_ == nullptr && !listener_->is_looking()) return proceed(thread);
  if (process.go_self_tests.claims(made, process.pid)) return proceed(thread);

  const auto call = std::make_shared<Call>();
  call->raw_ = made;
  call->pid_ = process.pid;
  call->site_ = {info->instruction_pointer, info->stack_pointer};

  const RawCall& raw = call->raw_;
  call->maps_code_ = breakpoints_ != nullptr && raw.number == SYS_mmap && (raw.args[2] & PROT_EXEC) != 0;

  const Caller caller = thread.caller();
  const std::vector<Operation> meanings = Operation::decode(raw, caller, process.descriptors);
  const Family family = meanings.front().family();
  const bool is_users = process.launch == Process::Launch::kOver ||
                        (process.launch == Process::Launch::kProgram && family == Family::kExec);
  if (!is_users) return proceed(thread);

  call->ends_process_ = family == Family::kExit;
  note_descriptors(process, meanings.front(), *call);
  listener_->on_call(meanings, call);
  if (!call->on_done && !call->origin_ && !call->maps_code_) return proceed(thread);
  thread.call = call;
  if (!call->on_leaving) call->start(meanings.front().spec(), {});
}

void Tracer::note_descriptors(Process& process, const Operation& operation, Call& call) const {
  const pid_t thread = operation.caller().thread;
  if (operation.spec().has_address) {
    process.descriptors.enter(thread, *operation.fd(), operation.address());
  } else if (operation.family() == Family::kAccept) {
    if (const auto* listener = process.descriptors.find(thread, *operation.fd())) call.origin_ = *listener;
  } else if (operation.family() == Family::kOpen) {
    if (process.descriptors.has_files()) call.origin_.emplace();
    if (listener_->needs_name_of(operation) && !operation.paths().empty()) call.origin_ = {operation.paths().front()};
  }
}

void Tracer::on_call_boundary(Thread& thread) {
  const auto info = call_info(thread.id);
  if (!info) return;
  const bool is_exit = info->op == PTRACE_SYSCALL_INFO_EXIT;
  is_exit ? thread.restarter.on_exit(thread.id, info->exit.rval) : thread.restarter.on_any_entry();
  if (!thread.call) {
    // At an entry this is the restart. At an exit it is the handler's return, which puts the call's result in place.
    const std::pair site(info->instruction_pointer, info->stack_pointer);
    const auto same = std::ranges::find(thread.interrupted, site, [](const auto& call) { return call->site_; });
    if (same == thread.interrupted.end()) return proceed(thread);
    thread.call = *same;
    thread.call->state_ = Call::State::kRunning;
    thread.interrupted.erase(same);
  }
  return is_exit ? on_call_exit(thread, info->exit.rval) : proceed(thread);
}

void Tracer::on_call_exit(Thread& thread, int64_t result) {
  const std::shared_ptr<Call> call = thread.call;
  if (call->late_error_) processor::set_result(thread.id, result = -*call->late_error_);
  if (is_restart(result) || (result == -EINTR && thread.restarter.restart_at_exit(thread.id))) {
    call->state_ = Call::State::kInterrupted;
    call->had_to_wait_ = result != kRestartAlways;
    thread.interrupted.push_back(std::exchange(thread.call, nullptr));
    return proceed(thread);
  }
  call->shortening_.undo();
  if (call->origin_ && result >= 0)
    thread.process->descriptors.enter(thread.id, static_cast<int>(result), *call->origin_);
  if (call->maps_code_) breakpoints_->on_new_code(thread.caller());
  call->state_ = Call::State::kLeaving;
  call->sees_next_call_ = thread.stops_at_calls();
  call->finish(result);
  if (call->on_leaving) return call->on_leaving();
  call->resume();
}

void Tracer::on_exec(Thread& leader) {
  // The thread that called exec now has the leader's id, and the old leader is gone without a word.
  if (const pid_t former = event_message(leader.id); former != leader.id && threads_.contains(former)) {
    lose_calls(leader);
    Thread caller = std::move(threads_.extract(former).mapped());
    leader.call = std::move(caller.call);
    leader.interrupted = std::move(caller.interrupted);
    if (leader.call) leader.call->raw_.thread = leader.id;
  }
  for (const auto& call : std::exchange(leader.interrupted, {})) call->lose();
  Process& process = *leader.process;
  process.launch = Process::Launch::kOver;
  process.go_self_tests = {};
  leader.restarter = {};
  process.command = proc::command_line(leader.id);
  if (shell_lines_.contains(process.command)) process.command.clear();
  if (breakpoints_ != nullptr) breakpoints_->on_exec(leader.caller());
  proceed(leader);
}

void Tracer::on_death(pid_t id) {
  auto entry = threads_.extract(id);
  if (!entry) return;
  Thread& thread = entry.mapped();
  Process& process = *thread.process;
  if (thread.call && thread.call->ends_process_ && thread.call->state_ == Call::State::kRunning) {
    process.endings.push_back(std::exchange(thread.call, nullptr));
  }
  lose_calls(thread);
  if (breakpoints_ != nullptr) breakpoints_->on_death(id);
  // The kernel tells of the leader last, when the whole process has gone and its descriptors are closed.
  if (id != process.pid) return;
  for (const auto& call : process.endings) {
    call->finish(0);
    call->lose();
  }
}

void Tracer::lose_calls(Thread& thread) {
  if (thread.call) std::exchange(thread.call, nullptr)->lose();
  for (const auto& call : std::exchange(thread.interrupted, {})) call->lose();
}

void Tracer::proceed(const Thread& thread, int signal) {
  // This fails if the thread has just been killed, and then its death is the next that we hear of it.
  ptrace(thread.call || thread.stops_at_calls() ? PTRACE_SYSCALL : PTRACE_CONT, thread.id, nullptr, signal);
}

}  // namespace miscue
