#pragma once

#include <string>

#include "runner/report/summary.h"

namespace miscue {

/// One scenario's result, for a person. A plain pass is one line, unless `verbose`.
std::string terminal_report(const Summary& summary, bool verbose);

/// The closing line, when there were several scenarios.
std::string terminal_totals(const std::vector<Summary>& summaries);

}  // namespace miscue
