#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <vector>

#include "runner/points/point.h"

namespace miscue {

/// Decides which of the operations that fit a point's selector becomes that point. Pure.
///
/// An operation is counted by every point that it fits, and becomes the first in the file that is due. A point with
/// `result` counts an operation only once it has ended so; it takes the one that would be its nth on trust, and is
/// armed again if that ends otherwise.
class MatchCounter {
 public:
  explicit MatchCounter(std::span<const Point> points) : points_(points), counts_(points.size()) {}

  /// Whether the point still looks for an operation.
  [[nodiscard]] bool is_armed(PointId point) const { return points_[point].every || !counts_[point].taken; }

  /// Whether `same_as` and `other_than` let this process match. Neither does until their point has matched.
  [[nodiscard]] bool admits(PointId point, pid_t process) const;

  /// An operation arrives that fits these armed points, which are in the order of the file.
  std::optional<PointId> arrive(std::span<const PointId> fitting, pid_t process);

  /// That operation has ended with this errno, or 0. Returns whether it stays the point that it became.
  bool settle(std::span<const PointId> fitting, std::optional<PointId> became, int error);

  /// How many operations the point has counted.
  [[nodiscard]] int64_t count(PointId point) const { return counts_[point].seen; }

 private:
  struct Count {
    int64_t seen = 0;
    /// The process that matched.
    std::optional<pid_t> taken;
  };

  std::span<const Point> points_;
  std::vector<Count> counts_;
};

}  // namespace miscue
