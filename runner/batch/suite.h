#pragma once

#include <functional>

#include "runner/evidence/summary.h"
#include "runner/run/request.h"

namespace miscue {

/// One scenario, to be run some number of times. A file with errors gets no runs, and a summary all the same.
struct Task : Request {
  Heading heading;
  size_t repeat = 1;
  /// As in `Series::Options`.
  bool counts_every_failure = false;
};

/// Runs tasks, with a line of progress, and sums up each.
struct Suite {
  /// Takes each run that gives a verdict. Those that only served an experiment give none.
  std::function<void(const Heading&, const RunEvidence&)> on_run;
  /// Takes each task's summary, in the order of the tasks, once its runs are all back.
  std::function<void(Summary)> on_summary;
  size_t jobs = 1;
  size_t load = 0;
  /// If given, takes the record of each such run, with its task's index.
  std::function<void(size_t, const RunRecord&)> on_record;

  /// No run starts after this.
  Clock::time_point deadline = Clock::time_point::max();

  /// Throws `Interrupted`. Only the tasks that had begun by then get a summary.
  void run(const std::vector<Task>& tasks) const;
};

/// Runs one task, and saves nothing of it. Throws `Interrupted`.
Summary summary_of_one(const Task& task);
/// The same, or nothing if it would need a run to start after the deadline.
std::optional<Summary> summary_by(const Task& task, Clock::time_point deadline);

}  // namespace miscue
