#include "runner/points/match_counter.h"

namespace miscue {

const char* MatchCounter::refusal(PointId point, const Actor& actor) const {
  for (const Relation& relation : kRelations) {
    const std::optional<PointId> relative = points_[point].*relation.relative;
    if (!relative) continue;
    const std::optional<Actor>& other = counts_[*relative].taken;
    if (!other ||
        (relation.is_of_threads ? other->is_same_thread(actor) : other->pid == actor.pid) != relation.wants_same)
      return relation.key;
  }
  return nullptr;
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
