#pragma once

#include "fixture/journal/history.h"
#include "fixture/scenario/scenario.h"
#include "runner/verdict/record.h"

namespace miscue {

/// Adds to the record what the journal says of the agents: their errors, and which of their faults fired.
void account_for_agents(const Scenario& scenario, const History& history, Clock::time_point start, RunRecord& record);

}  // namespace miscue
