#pragma once

#include "fixture/journal/history.h"
#include "runner/model/run_record.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// Adds to the record what the journal says of the agents: their errors, and which of their faults fired.
void account_for_agents(const Scenario& scenario, const History& history, Clock::time_point start, RunRecord& record);

}  // namespace miscue
