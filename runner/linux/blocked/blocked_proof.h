#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "runner/model/run_record.h"

namespace miscue {

/// Proves that a run cannot get any further by itself, so that a hold need not wait for `patience`.
///
/// A thread is stuck if it sleeps, with no time-out, on something that only the run can change. `SleepingThread` reads
/// from /proc which call it sleeps in, and `WakeSources` tells who could end that wait. Whatever cannot be shown to
/// lie inside the run counts as a way out, as does a timer or I/O in the background. So the proof may fail where the
/// run is in fact blocked, and never the other way round.
///
/// Threads are looked at one by one, and one may wake another in between. So one snapshot proves nothing, but two that
/// are equal do: each has every thread's count of context switches, and a thread that has run has a higher one.
class BlockedProof {
 public:
  struct Run {
    std::set<pid_t> held_threads;
    /// A named pipe or a socket that is in here belongs to the run.
    std::string folder;
    /// Whether the process has an alarm set, where that is known.
    std::function<std::optional<bool>(pid_t)> has_alarm;
    /// If given, the proof is only that nothing moves within this time from the start of the run. Every wait has begun
    /// since then, so one with a longer time-out is stuck too.
    std::optional<Duration> horizon;
  };

  using Snapshot = std::vector<std::pair<pid_t, std::string>>;

  explicit BlockedProof(Run run);

  /// Nothing unless every thread is held or stuck.
  [[nodiscard]] std::optional<Snapshot> snapshot_if_all_stuck() const;

  [[nodiscard]] std::vector<Waiter> waiters() const;

 private:
  Run run_;
  std::vector<pid_t> processes_;
};

}  // namespace miscue
