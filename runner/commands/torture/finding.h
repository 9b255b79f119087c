#pragma once

#include "runner/model/run_record.h"
#include "runner/scenario/load.h"

namespace miscue {

/// How a command took one entry of the library.
struct Findings {
  /// What it did wrong, such as "hung" or "leaked".
  Strings words;
  /// Why the run says nothing about the command; empty if it does.
  std::string untested;

  [[nodiscard]] bool hung() const { return is_among(words, "hung"); }
};

/// Adds to a scenario with one agent what `findings_of` needs to know of its run.
void add_torture_checks(Scenario& scenario);

/// The command against one entry of the library.
struct FaultTrial {
  std::string entry;
  ScenarioFile file;
  RunRecord record;
  Findings findings;
  /// The scenario that was written for its findings, if any.
  std::string saved_as;

  [[nodiscard]] std::string report() const;
};

/// Pure, as a verdict is.
Findings findings_of(const FaultTrial& trial, const FaultTrial& healthy);

/// The trial's scenario, with checks that fail for as long as the command has its findings.
Scenario scenario_showing(const FaultTrial& trial, const FaultTrial& healthy);

/// With `verbose`, the run behind each finding comes first.
std::string torture_table(const std::vector<FaultTrial>& trials, Duration timeout, bool verbose);

/// The one document that `--json` prints.
std::string torture_json(const std::vector<FaultTrial>& trials);

}  // namespace miscue
