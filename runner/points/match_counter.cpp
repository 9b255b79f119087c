#include "runner/points/match_counter.h"

namespace miscue {

const char* MatchCounter::refusal(PointId point, const Actor& actor) const {
  const auto fits = [&](std::optional<PointId> relative, bool is_same) {
    return !relative || (counts_[*relative].taken && (counts_[*relative].taken->pid == actor.pid) == is_same);
  };
  if (!fits(points_[point].same_as, true)) return "same_as";
  return fits(points_[point].other_than, false) ? nullptr : "other_than";
}

std::optional<PointId> MatchCounter::arrive(std::span<const PointId> fitting, const Actor& actor) {
  std::optional<PointId> became;
  for (const PointId id : fitting) {
    Count& count = counts_[id];
    if (!became && count.seen + 1 >= points_[id].nth) {
      became = id;
      count.taken = count.taken.value_or(actor);
    }
    if (!points_[id].result()) ++count.seen;
  }
  return became;
}

bool MatchCounter::settle(std::span<const PointId> fitting, std::optional<PointId> became, int error) {
  for (const PointId id : fitting) {
    if (points_[id].result() == error) ++counts_[id].seen;
  }
  if (!became || points_[*became].result().value_or(error) == error) return true;
  if (!points_[*became].every || counts_[*became].seen == 0) counts_[*became].taken.reset();
  return false;
}

}  // namespace miscue
