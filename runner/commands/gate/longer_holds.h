#pragma once

#include <optional>

#include "runner/batch/suite.h"

namespace miscue {

/// Makes each hold and delay of a run that passed longer in turn, to see whether the fix only outlasts it. The summary
/// has a run for each, and the gate's objection if there is one. Nothing if nothing was held. Throws `Interrupted`.
std::optional<Summary> try_longer_holds(const Task& after, const RunRecord& passed, const Suite& suite);

}  // namespace miscue
