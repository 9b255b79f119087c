#include "runner/evidence/rate.h"

#include <cmath>

namespace miscue {

Rate::Rate(size_t failed, size_t runs) : value(static_cast<double>(failed) / static_cast<double>(runs)) {
  // 95% of a normal distribution lies within this many standard deviations, which leaves 5% of doubt.
  constexpr double kZ = 1.959964;
  constexpr double kDoubt = 0.05;
  const double weight = kZ * kZ / static_cast<double>(runs);
  const double middle = (value + weight / 2) / (1 + weight);
  const double reach = std::sqrt(weight * value * (1 - value) + weight * weight / 4) / (1 + weight);
  low = failed == 0 ? 0 : middle - reach;
  high = failed == runs ? 1 : middle + reach;
  clean_runs =
      failed == runs ? 1 : static_cast<size_t>(std::ceil(std::log(kDoubt) / std::log1p(failed > 0 ? -value : -high)));
}

}  // namespace miscue
