#pragma once

#include <sys/types.h>

#include "runner/model/operation_record.h"
#include "runner/points/point.h"

namespace miscue {

/// A thread that stands in front of a point. Every source of points gives the director this same thing, which is why
/// one order can mix them all.
class Arrival {
 public:
  virtual ~Arrival() = default;

  /// Lets the operation run. Returns false if `inject` turned out to change nothing.
  virtual bool start(const Inject& inject) = 0;

  /// Lets the thread back into its program. Returns false if it has died.
  virtual bool resume() = 0;

  /// Whether the operation has started and waits in the kernel.
  [[nodiscard]] virtual bool is_asleep() const = 0;

  PointId point = 0;
  /// The thread that waits. The sighting has the process that the point stands for.
  pid_t thread = 0;
  OperationRecord seen;
};

}  // namespace miscue
