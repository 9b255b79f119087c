#pragma once

#include "runner/evidence/evidence.h"
#include "runner/scenario/write.h"

namespace miscue {

/// The order as it happened: each entry with the process that took it, each fault, each time that the runner gave up
/// and what the other threads were waiting in, and each point that never matched with the operations closest to it.
Timeline timeline_of(const ScenarioFile& file, const Spelling& spelling, const RunRecord& record);

/// One line for each kind of wait.
std::string list_waiters(const RunRecord& record, const std::vector<Waiter>& waiters);

}  // namespace miscue
