#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <vector>

#include "runner/points/point.h"

namespace miscue {

/// Decides which of the operations that fit a point's selector becomes that point. Pure.
///
/// One operation can fit several points. It advances the `nth` count of each, and is assigned to the first point in the
/// file whose count it completes. A point with `result` counts an operation only once it has ended that way. Until then
/// it takes the operation that would be its nth on trust, and it is armed again if that one ends otherwise.
class MatchCounter {
 public:
  explicit MatchCounter(std::span<const Point> points) : points_(points), counts_(points.size()) {}

  /// Whether the point still looks for an operation.
  [[nodiscard]] bool is_armed(PointId point) const { return points_[point].every || !counts_[point].taken; }

  /// Which of the `kRelations` keeps this actor from matching, or null. Each does until its point has matched.
  [[nodiscard]] const char* refusal(PointId point, const Actor& actor) const;

  /// An operation arrives that fits these armed points, which are in the order of the file.
  std::optional<PointId> arrive(std::span<const PointId> fitting, const Actor& actor);

  /// That operation has ended with this errno, or 0. Returns whether it stays the point that it became.
  bool settle(std::span<const PointId> fitting, std::optional<PointId> became, int error);

  /// How many operations the point has counted.
  [[nodiscard]] int64_t count(PointId point) const { return counts_[point].seen; }

 private:
  struct Count {
    int64_t seen = 0;
    /// Who matched.
    std::optional<Actor> taken;
  };

  std::span<const Point> points_;
  std::vector<Count> counts_;
};

}  // namespace miscue
