#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runner/linux/blocked/blocked_proof.h"
#include "runner/linux/starvation.h"
#include "runner/model/run_record.h"

namespace miscue {

/// Decides when to give up on a list's next entry: at once if nothing in the run can move, and else when its hold is
/// over.
class StallWatch {
 public:
  /// How one list stands in this turn.
  struct List {
    size_t cursor = 0;
    /// Whether it keeps anything waiting.
    bool holds = false;
    /// How long it may do so for its next entry. Nothing while it waits for what is sure to end, such as a delay.
    std::optional<Duration> hold;
    /// Whether its next entry is optional and has not come.
    bool may_skip = false;
  };

  struct Finding {
    size_t chain;
    Ground ground;
  };

  /// Gives a look at the run if every thread in it is held or stuck.
  using TakeSnapshot = std::function<std::optional<BlockedProof::Snapshot>()>;

  explicit StallWatch(size_t chains);

  /// Something has happened in the order, so earlier looks no longer count.
  void note_progress();

  std::optional<Finding> check(Poller& poller, const std::vector<List>& lists, const TakeSnapshot& look);

  /// Since when a list has been holding for its next entry.
  struct Timer {
    size_t cursor;
    Clock::time_point since;
    Duration starved_before;
  };
  [[nodiscard]] const std::optional<Timer>& timer(size_t chain) const { return timers_[chain]; }
  [[nodiscard]] Duration starved(const Timer& timer) const { return starvation_.total() - timer.starved_before; }

 private:
  std::vector<std::optional<Timer>> timers_;
  Starvation starvation_;
  Backoff backoff_;
  std::optional<BlockedProof::Snapshot> last_snapshot_;
};

}  // namespace miscue
