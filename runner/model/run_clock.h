#pragma once

#include <algorithm>
#include <cstdint>

#include "fixture/base/strings.h"

/// The times in a run's record are microseconds from its start.
namespace miscue {

inline int64_t micros_since(Clock::time_point start) {
  return std::chrono::duration_cast<Duration>(Clock::now() - start).count();
}

/// Gives such times, of which no two are the same, so that they also tell what came first.
class Stamps {
 public:
  explicit Stamps(Clock::time_point start) : start_(start) {}

  int64_t next() { return last_ = std::max(last_ + 1, micros_since(start_)); }

 private:
  Clock::time_point start_;
  int64_t last_ = 0;
};

}  // namespace miscue
