#include "runner/linux/process_tree.h"

#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "fixture/base/scope_exit.h"
#include "runner/linux/proc.h"

namespace miscue {
namespace {

using namespace std::chrono_literals;

/// Long enough to tear down many GiB of memory.
constexpr Duration kTimeToDie = 10s;

Fd& spare_descriptor() {
  static Fd spare;
  return spare;
}

/// Takes the news of one child, or with -1 of all children and tracees. Returns whether there was any.
bool reap(pid_t which) {
  bool any = false;
  int status = 0;
  for (pid_t id = 0; (id = waitpid(which, &status, WNOHANG | __WALL)) > 0; any = true) {
    if (WIFSTOPPED(status)) kill_stopped(id);
  }
  return any;
}

}  // namespace

void kill_stopped(pid_t tracee) {
  // It must not get to do what it was stopped in front of, and even a killed one stops once more.
  kill(tracee, SIGKILL);
  ptrace(PTRACE_CONT, tracee, nullptr, 0);
}

void adopt_orphans() {
  if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0) throw_errno("cannot adopt orphans");
  spare_descriptor() = adopt(eventfd(0, EFD_CLOEXEC), "cannot make a descriptor");
}

void require_process_listing() {
  if (access(proc::path(getpid(), cat("task/", getpid(), "/children")).c_str(), R_OK) != 0 ||
      read_link("/proc/self") != std::to_string(getpid())) {
    throw std::runtime_error(
        "miscue needs /proc, mounted for this PID namespace, on a kernel with CONFIG_PROC_CHILDREN");
  }
  if (!open_process(getpid())) throw_errno("miscue needs pidfd_open, which a container's seccomp profile must allow");
}

std::vector<Descendant> Descendant::find(const std::function<bool(pid_t)>& choose) {
  std::vector<Descendant> found;
  for (const pid_t pid : proc::descendants(getpid())) {
    if (!choose(pid)) continue;
    std::optional<ProcessHandle> process = ProcessHandle::of(pid);
    if (process && proc::is_alive(pid)) found.push_back(Descendant(*std::move(process)));
  }
  // An id may have gone to a stranger between the listing and the handle. If it is listed again now, then either the
  // handle is for the process listed, or its process is gone and takes no signal.
  std::vector<pid_t> again = proc::descendants(getpid());
  std::ranges::sort(again);
  std::erase_if(found, [&again](const Descendant& one) { return !std::ranges::binary_search(again, one.pid()); });
  return found;
}

bool signal_descendant(pid_t pid, int signal) {
  const std::vector<Descendant> found = Descendant::find([pid](pid_t other) { return other == pid; });
  return !found.empty() && found.front().signal(signal);
}

// A child's id stays its own until we reap it, so signalling children is safe. Each that dies leaves its own children
// to us, and they are next.
Strings end_children(const std::function<bool(pid_t)>& is_spared) {
  spare_descriptor().close();
  const ScopeExit set_aside([] { spare_descriptor() = Fd(eventfd(0, EFD_CLOEXEC)); });
  const Clock::time_point deadline = Clock::now() + kTimeToDie;
  for (Duration pause = 50us;; pause = std::min<Duration>(pause * 2, 20ms)) {
    std::vector<pid_t> doomed = proc::children(getpid());
    if (is_spared) std::erase_if(doomed, is_spared);
    if (doomed.empty()) return {};
    if (Clock::now() > deadline) {
      Strings survivors;
      for (const pid_t pid : doomed) survivors.push_back(proc::command_line(pid));
      return survivors;
    }
    for (const pid_t pid : doomed) {
      // A process that keeps forking and exiting outruns signals to single ids, but not one to its group. A child's
      // group is the run's own if it is in another session, or in the keeper's session but not the keeper's group.
      const pid_t group = getpgid(pid);
      const bool is_runs_own = getsid(pid) != getsid(0) || (getsid(0) == getpid() && !is_spared);
      if (is_runs_own && group > 1 && group != getpgrp()) kill(-group, SIGKILL);
      kill(pid, SIGKILL);
    }
    bool any = !is_spared && reap(-1);
    for (const pid_t pid : is_spared ? doomed : std::vector<pid_t>()) any = reap(pid) || any;
    if (any) pause = 25us;
    if (!any) await_ready(-1, 0, Clock::now() + pause);
  }
}

}  // namespace miscue
