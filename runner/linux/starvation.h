#pragma once

#include <sys/types.h>

#include <optional>
#include <unordered_map>

#include "runner/linux/poller.h"

namespace miscue {

/// Adds up the time for which the machine keeps the run from running. A program that is late for that reason is not
/// waiting for anything.
///
/// The kernel counts for each thread how long it has been ready to run without a processor. Since any thread may be the
/// one that matters, each step takes the largest of these. When the whole machine is paused, only the keeper's own
/// lateness shows it.
class Starvation {
 public:
  /// To be called in every turn in which the time counts, and `rest` in every other.
  void watch(Poller& poller);
  void rest();

  [[nodiscard]] Duration total() const { return total_; }

 private:
  std::optional<Clock::time_point> next_;
  std::unordered_map<pid_t, Duration> delays_;
  Duration total_{};
};

}  // namespace miscue
