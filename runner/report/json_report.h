#pragma once

#include <string>
#include <vector>

#include "runner/evidence/summary.h"

namespace miscue {

/// The one document that `--json` prints. `gaps` are what `report` found missing.
std::string json_report(const std::vector<Summary>& summaries, const Strings& gaps);

}  // namespace miscue
