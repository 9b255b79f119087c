#pragma once

#include "runner/commands/torture/finding.h"

namespace miscue {

/// The command against one entry of the library.
struct FaultTrial {
  std::string entry;
  ScenarioFile file;
  RunRecord record;
  Findings findings;

  [[nodiscard]] std::string report() const;
};

/// With `verbose`, the run behind each finding comes first.
std::string torture_table(const std::vector<FaultTrial>& trials, Duration timeout, bool verbose);

/// The one document that `--json` prints.
std::string torture_json(const std::vector<FaultTrial>& trials);

}  // namespace miscue
