#pragma once

#include "runner/evidence/evidence.h"

namespace miscue {

/// All the runs of one scenario. Its size does not grow with their number.
struct Summary {
  Heading scenario;
  /// What is wrong with its file, or with the build that it needed. If so, it has no runs.
  std::string error;
  /// What a gate holds against these runs.
  std::string objection;

  size_t runs = 0;
  std::array<size_t, 4> results{};
  std::array<size_t, 3> orders{};
  std::array<size_t, 3> grounds{};
  size_t bugs_shown = 0;
  /// The runs that were forced and showed the bug.
  size_t reproduced = 0;
  size_t runs_with_leaks = 0;
  /// For the gate, and not saved: the runs that were missed since points no longer match; those in which any point did
  /// not; and those that `expect` fails by more than a text that must be absent.
  size_t stale = 0;
  size_t with_missing_points = 0;
  size_t told_by_expect = 0;
  /// Some of the processes that were left behind, and of the warnings.
  std::set<std::string> leaks;
  std::set<std::string> warnings;
  int64_t duration_us = 0;
  /// The first of the worst runs.
  std::optional<RunEvidence> example;

  void add(RunEvidence run);

  /// The worst of the runs' results.
  [[nodiscard]] Result result() const;
  /// What CI is to make of it. That is its result, except under a gate, which wants some runs to fail.
  [[nodiscard]] Result standing() const;

  [[nodiscard]] size_t count(Result result) const { return results[static_cast<size_t>(result)]; }
  [[nodiscard]] size_t count(OrderOutcome outcome) const { return orders[static_cast<size_t>(outcome)]; }
  [[nodiscard]] size_t count(Ground ground) const { return grounds[static_cast<size_t>(ground)]; }
};

/// Of a single run.
Summary summary_of(const ScenarioFile& file, const RunRecord& record);

/// The worst standing among them; a pass if there are none.
Result worst_standing(const std::vector<Summary>& summaries);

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
