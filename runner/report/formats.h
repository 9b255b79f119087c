#pragma once

#include "runner/evidence/summary.h"

/// The reports that go to a file or to a machine. `gaps` say what is missing from the results.
namespace miscue {

/// The one document that `--json` prints.
std::string json_report(const std::vector<Summary>& summaries, const Strings& gaps);

/// A test case for each scenario, and an error for each gap. A miss is a failure, since it must not look green.
std::string junit_report(const std::vector<Summary>& summaries, const Strings& gaps);

/// One page, with no script and nothing to fetch. The results of one file, such as a gate's phases, stand side by side.
std::string html_report(const std::vector<Summary>& summaries, const Strings& gaps);

/// A workflow command for each scenario that went wrong, which GitHub shows at that line of its file. Paths are given
/// from `workspace`, the root of the checkout.
std::string github_annotations(const std::vector<Summary>& summaries, const std::string& workspace);

/// A table of the scenarios, and the report of each that has more to say. It stays within what a job summary may hold.
std::string markdown_report(const std::vector<Summary>& summaries, const Strings& gaps);

}  // namespace miscue
