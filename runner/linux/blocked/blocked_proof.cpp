#include "runner/linux/blocked/blocked_proof.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <map>

#include "runner/linux/blocked/sleeping_thread.h"
#include "runner/linux/proc.h"

namespace miscue {
namespace {

bool has_ended(char state) { return state == 'Z' || state == 'X'; }

bool may_be_signalled(const BlockedProof::Run& run, pid_t pid, std::string_view status, bool is_reading) {
  if (proc::try_read(pid, "timers") != "") return true;
  if (const std::optional<bool> alarm = run.has_alarm(pid)) return *alarm;
  // Where alarms cannot be seen, a handler for one is taken as a sign of one. A shell with an EXIT trap catches every
  // fatal signal, which is no sign, except in a read, which it may be timing.
  const auto catches = [caught = proc::signals_in(status, "SigCgt")](unsigned signal) {
    return (caught & proc::signal_bit(signal)) != 0;
  };
  return catches(SIGALRM) && (is_reading || !catches(SIGVTALRM));
}

SleepingThread sleeper_in(const BlockedProof::Run& run, std::span<const pid_t> processes, pid_t pid, pid_t thread,
                          char state) {
  return {pid, thread, state, {processes, run.folder, run.has_alarm(pid).has_value(), run.horizon}};
}

}  // namespace

BlockedProof::BlockedProof(Run run) : run_(std::move(run)), processes_(proc::descendants(getpid())) {}

std::optional<BlockedProof::Snapshot> BlockedProof::snapshot_if_all_stuck() const {
  Snapshot look;
  // One living thread of each process. A leader that has ended shows nothing of its process.
  std::map<pid_t, pid_t> living;
  for (const pid_t pid : processes_) {
    const std::vector<pid_t> threads = proc::threads(pid);
    if (threads.empty()) return std::nullopt;
    for (const pid_t thread : threads) {
      const std::string status = proc::read(thread, "status");
      const std::string_view state = proc::field(status, "State");
      if (state.empty()) return std::nullopt;
      look.emplace_back(thread, cat(state, proc::field(status, "voluntary_ctxt_switches"), " ",
                                    proc::field(status, "nonvoluntary_ctxt_switches")));
      const bool is_held = run_.held_threads.contains(thread);
      if (has_ended(state[0])) continue;
      living.emplace(pid, thread);
      if (is_held && state[0] == 't') continue;
      const SleepingThread sleeper = sleeper_in(run_, processes_, pid, thread, state[0]);
      // An agent that is held waits for the keeper to speak, unless it is playing a signal's handler.
      if (!(is_held && sleeper.is_reading()) && !sleeper.is_stuck()) return std::nullopt;
      if (may_be_signalled(run_, pid, status, sleeper.is_reading())) return std::nullopt;
    }
  }
  if (std::ranges::any_of(living, [](const auto& one) { return has_background_io(one.second); })) return std::nullopt;
  return look;
}

std::vector<Waiter> BlockedProof::waiters() const {
  // A report folds them into a dozen rows, and a run may have thousands of threads.
  constexpr size_t kMost = 200;
  std::vector<Waiter> waiters;
  for (const pid_t pid : processes_) {
    const std::string command = shorten(proc::command_line(pid), 1000);
    for (const pid_t thread : proc::threads(pid)) {
      const char state = proc::state(thread);
      if (state == '\0' || has_ended(state) || run_.held_threads.contains(thread) || waiters.size() == kMost) continue;
      waiters.push_back({command, thread == pid ? "" : proc::thread_name(thread),
                         sleeper_in(run_, processes_, pid, thread, state).describe()});
    }
  }
  return waiters;
}

}  // namespace miscue
