#pragma once

#include <string>

#include "fixture/scenario/scenario.h"
#include "runner/verdict/record.h"

namespace miscue {

/// The order as it happened: each entry with the process that took it, each time that the runner gave up and what the
/// other threads were waiting in, and each point that never matched with the operations that were closest to it.
std::string timeline(const Scenario& scenario, const RunRecord& record);

/// One line for each kind of wait.
std::string list_waiters(const RunRecord& record, const std::vector<Waiter>& waiters);

}  // namespace miscue
