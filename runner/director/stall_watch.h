#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "runner/stage/poller.h"
#include "runner/verdict/record.h"

namespace miscue {

/// Decides when to give up on a list's next entry: at once if nothing in the run can move, and else after `patience`.
class StallWatch {
 public:
  /// How one list stands in this turn.
  struct List {
    size_t cursor = 0;
    /// Whether it keeps anything waiting.
    bool holds = false;
    /// Whether it is the runner that it is waiting for.
    bool is_paused = false;
    /// Whether its next entry is optional and has not come.
    bool may_skip = false;
  };

  struct Finding {
    size_t chain;
    Ground ground;
  };

  /// Gives a look at the run if every thread in it is held or stuck.
  using Look = std::function<std::optional<Survey::Look>()>;

  StallWatch(size_t chains, Duration patience);

  /// Something has happened in the order, so earlier looks no longer count.
  void note_progress();

  std::optional<Finding> check(Poller& poller, const std::vector<List>& lists, const Look& look);

 private:
  struct Wait {
    size_t cursor;
    Clock::time_point since;
  };

  Duration patience_;
  std::vector<std::optional<Wait>> waits_;
  Backoff backoff_;
  std::optional<Survey::Look> last_look_;
};

}  // namespace miscue
