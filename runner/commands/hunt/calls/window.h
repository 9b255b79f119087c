#pragma once

#include <optional>
#include <vector>

#include "runner/commands/hunt/calls/indexed_trace.h"

namespace miscue {

/// What the other threads did while one was held, in a run that failed.
///
/// This is also what tells a race from a time-out. A thread that waits out a time-out is either silent for longer than
/// anything was in the runs that passed, or polls one place far more often. The window ends where that begins, so an
/// order that is taken from it never has a clock in it.
struct Window {
  /// Nothing if the point was not held.
  static std::optional<Window> of(const IndexedTrace& run, const PointRecord& point, const PassingRuns& passing);

  OpIndex held = 0;
  /// In the order of their ends.
  std::vector<OpIndex> others;
  /// Whether it was ended by waiting, and not by the end of the hold.
  bool ends_in_waiting = false;

  /// The few operations that the failure most likely needs to come before the held one, the likeliest first.
  [[nodiscard]] std::vector<OpIndex> suspects(const IndexedTrace& run, const PassingRuns& passing) const;
};

/// The first operation of this one's process or named thread, if that is not the held one's too.
std::optional<OpIndex> start_of_party(const IndexedTrace& run, OpIndex op, OpIndex held);

}  // namespace miscue
