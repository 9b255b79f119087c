#pragma once

#include "runner/run/scheduler/scheduler.h"

namespace miscue {

/// Tells when nothing that the program may still do can change the verdict: the order has been forced, and the known
/// bug either shows in the output already or is a hang that has provably begun.
class EarlyEnd {
 public:
  /// `limit` is how long after its start the run times out.
  EarlyEnd(RunContext& run, Scheduler& scheduler, Duration limit);

  bool has_come(Poller& poller);

  /// Whether it was a hang.
  [[nodiscard]] bool is_hang() const { return run_.scenario.bug->shows.timed_out == true; }

 private:
  bool is_certain();

  RunContext& run_;
  Scheduler& scheduler_;
  Duration horizon_;
  bool is_possible_;
  Backoff looks_;
  std::optional<BlockedProof::Snapshot> last_snapshot_;
  std::optional<Clock::time_point> certain_since_;
};

}  // namespace miscue
