#pragma once

#include <functional>
#include <vector>

#include "runner/evidence/summary.h"
#include "runner/keeper/protocol.h"

namespace miscue {

/// One scenario, to be run some number of times. A file with errors gets no runs, and a summary all the same.
struct Task {
  ScenarioFile file;
  Heading heading;
  Request request;
  size_t repeat = 1;
};

/// Runs tasks, with a line of progress, and sums up each.
struct Suite {
  /// Takes each run as it ends.
  std::function<void(const Heading&, const RunEvidence&)> on_run;
  /// Takes each task's summary, in the order of the tasks, once its runs are all back.
  std::function<void(Summary)> on_summary;
  size_t jobs = 1;
  size_t load = 0;

  /// Returns the signal that cut it short, or 0. Only the tasks that had begun by then get a summary.
  [[nodiscard]] int run(const std::vector<Task>& tasks) const;
};

}  // namespace miscue
