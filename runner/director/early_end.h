#pragma once

#include "runner/director/director.h"

namespace miscue {

/// Tells when nothing that the program may still do can change the verdict: the order has been forced, and the known
/// bug either shows in the output already or is a hang that has provably begun.
class EarlyEnd {
 public:
  EarlyEnd(Stage& stage, Director& director);

  bool has_come(Poller& poller);

  /// Whether it was a hang.
  [[nodiscard]] bool is_hang() const { return stage_.scenario.bug->shows.timed_out == true; }

 private:
  bool is_certain();

  Stage& stage_;
  Director& director_;
  bool is_possible_;
  Backoff looks_;
  std::optional<Survey::Look> last_look_;
  std::optional<Clock::time_point> certain_since_;
};

}  // namespace miscue
