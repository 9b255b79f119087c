#include "runner/run/scheduler/stall_watch.h"

#include <algorithm>
#include <utility>

namespace miscue {

using namespace std::chrono_literals;

// A look costs some tens of microseconds for each thread, so at the longest pause it is lost in the noise.
StallWatch::StallWatch(size_t chains) : timers_(chains), backoff_(500us, 16ms) {}

void StallWatch::note_progress() {
  backoff_.reset();
  last_snapshot_.reset();
}

std::optional<StallWatch::Finding> StallWatch::check(Poller& poller, const std::vector<List>& lists,
                                                     const TakeSnapshot& look) {
  const auto is_timed = [](const List& list) { return list.holds && list.hold; };
  std::ranges::any_of(lists, is_timed) ? starvation_.watch(poller) : starvation_.rest();
  for (size_t chain = 0; chain < lists.size(); ++chain) {
    std::optional<Timer>& timer = timers_[chain];
    if (!is_timed(lists[chain])) {
      timer.reset();
    } else if (!timer || timer->cursor != lists[chain].cursor) {
      timer = {lists[chain].cursor, Clock::now(), starvation_.total()};
    }
  }
  for (size_t chain = 0; chain < lists.size(); ++chain) {
    if (timers_[chain] && poller.is_due(timers_[chain]->since + *lists[chain].hold))
      return Finding{chain, Ground::kPatience};
  }
  // One list may be stuck only because another waits for an entry that was removed, so a skip is tried first.
  auto holding = std::ranges::find_if(lists, [](const List& list) { return list.holds && list.may_skip; });
  if (holding == lists.end()) holding = std::ranges::find_if(lists, &List::holds);
  if (holding == lists.end() || !backoff_.is_due(poller)) return std::nullopt;
  // The two looks are in different turns, so whatever was on its way to the keeper at the first has had its effect.
  const std::optional<BlockedProof::Snapshot> before = std::exchange(last_snapshot_, look());
  if (before && before == last_snapshot_)
    return Finding{static_cast<size_t>(holding - lists.begin()), Ground::kBlocked};
  return std::nullopt;
}

}  // namespace miscue
