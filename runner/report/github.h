#pragma once

#include <string>
#include <vector>

#include "runner/evidence/summary.h"

namespace miscue {

/// A workflow command for each scenario that went wrong, which GitHub shows at that line of its file. Paths are given
/// from `workspace`, the root of the checkout.
std::string github_annotations(const std::vector<Summary>& summaries, const std::string& workspace);

/// A table of the scenarios, and the report of each that has more to say. It stays within what a job summary may hold.
std::string markdown_report(const std::vector<Summary>& summaries, const Strings& gaps);

}  // namespace miscue
