#pragma once

#include <string>
#include <vector>

#include "runner/evidence/summary.h"

namespace miscue {

/// One page, with no script and nothing to fetch. The results of one file, such as a gate's phases, stand side by side.
std::string html_report(const std::vector<Summary>& summaries, const Strings& gaps);

}  // namespace miscue
