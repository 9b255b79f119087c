#pragma once

#include "runner/batch/suite.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// The proof of a fix: the bug is forced before it, is gone after it, and comes back when a mutant takes it out.
struct Gate {
  /// One side of the fix.
  struct Side {
    /// Empty for the working tree.
    std::string revision;
    Assignments env;
  };

  Side before;
  Side after;
  /// A shell line, run in each tree.
  std::string build;
  Strings mutants;
  /// Paths that every tree gets as the working tree has them.
  Strings carried;
  /// For the hunt around the fix of each scenario.
  Duration hunt_budget{};
  /// For all its hunts, which otherwise find out for themselves whether runs may overlap.
  std::optional<size_t> hunt_jobs;

  /// Runs the tasks at each phase, up to the first that it refuses. `suite` is given every summary, with its phase and
  /// its objection. Throws if the gate cannot be set up, and `Interrupted`.
  void run(const std::vector<Task>& tasks, const Suite& suite) const;
};

/// Takes `bug.open` out of a task, for the commands that must know whether the bug is there.
void close_bug(Task& task);

}  // namespace miscue
