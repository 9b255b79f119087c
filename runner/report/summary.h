#pragma once

#include <array>
#include <map>
#include <optional>
#include <set>

#include "fixture/scenario/load.h"
#include "runner/verdict/verdict.h"

namespace miscue {

/// All the runs of one scenario file. Its size does not grow with their number.
struct Summary {
  /// One run, kept to be shown.
  struct Example {
    RunRecord record;
    Verdict verdict;
    /// Counting from 1.
    size_t number;
  };

  const ScenarioFile* file = nullptr;
  size_t runs = 0;
  std::array<size_t, 4> results{};
  std::array<size_t, 3> orders{};
  std::map<Ground, size_t> grounds;
  size_t bugs_shown = 0;
  size_t runs_with_leaks = 0;
  /// Some of the processes that were left behind, and of the warnings.
  std::set<std::string> leaks;
  std::set<std::string> warnings;
  int64_t duration_us = 0;
  /// The first of the worst runs.
  std::optional<Example> example;

  void add(RunRecord record);

  [[nodiscard]] Result result() const;
  [[nodiscard]] size_t count(Result result) const { return results[static_cast<size_t>(result)]; }
  [[nodiscard]] size_t count(OrderOutcome outcome) const { return orders[static_cast<size_t>(outcome)]; }
};

}  // namespace miscue
