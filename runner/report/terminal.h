#pragma once

#include "runner/evidence/summary.h"

namespace miscue {

struct Style {
  /// Shows the order and the output of a pass too.
  bool verbose = false;
  bool colour = false;
};

/// One scenario's result, for a person. A plain pass is one line.
std::string terminal_report(const Summary& summary, Style style = {});

/// The closing line.
std::string terminal_conclusion(const std::vector<Summary>& summaries, Style style);

/// Changes text as little as it can, so that no CI service takes a line of it for a command.
std::string defused(std::string_view text);

}  // namespace miscue
