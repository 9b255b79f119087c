#pragma once

#include <string>
#include <vector>

#include "runner/evidence/summary.h"

namespace miscue {

/// A test case for each scenario, and an error for each gap. A miss is a failure, since it must not look green.
std::string junit_report(const std::vector<Summary>& summaries, const Strings& gaps);

}  // namespace miscue
