#include "runner/points/match_counter.h"

namespace miscue {

bool MatchCounter::admits(PointId point, pid_t process) const {
  const auto& same = points_[point].same_as;
  const auto& other = points_[point].other_than;
  return (!same || counts_[*same].taken == process) && (!other || counts_[*other].taken.value_or(process) != process);
}

std::optional<PointId> MatchCounter::arrive(std::span<const PointId> fitting, pid_t process) {
  std::optional<PointId> became;
  for (const PointId id : fitting) {
    Count& count = counts_[id];
    if (!became && count.seen + 1 >= points_[id].nth) {
      became = id;
      count.taken = count.taken.value_or(process);
    }
    if (!points_[id].result) ++count.seen;
  }
  return became;
}

bool MatchCounter::settle(std::span<const PointId> fitting, std::optional<PointId> became, int error) {
  for (const PointId id : fitting) {
    if (points_[id].result == error) ++counts_[id].seen;
  }
  if (!became || points_[*became].result.value_or(error) == error) return true;
  if (!points_[*became].every || counts_[*became].seen == 0) counts_[*became].taken.reset();
  return false;
}

}  // namespace miscue
