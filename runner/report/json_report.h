#pragma once

#include <string>
#include <vector>

#include "runner/report/summary.h"

namespace miscue {

/// The one document that `run --json` prints.
std::string json_report(const std::vector<Summary>& summaries);

}  // namespace miscue
