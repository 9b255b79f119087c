#pragma once

#include <cstddef>

namespace miscue {

/// How often something fails, as far as some runs can tell.
struct Rate {
  /// `runs` is at least 1.
  Rate(size_t failed, size_t runs);

  double value;
  /// Wilson's 95% interval, which stays honest with few runs and near 0 and 1.
  double low;
  double high;
  /// After this many clean runs in a row, there is under a 5% chance that it still fails at this rate. If it never
  /// failed, this is worked out from `high`, and is only the least that would be needed.
  size_t clean_runs;
};

}  // namespace miscue
