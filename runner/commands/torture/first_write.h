#pragma once

#include "runner/model/run_record.h"
#include "runner/scenario/scenario.h"

namespace miscue {

/// For a scenario whose agent exits at once. Whether the command has written to its stdin by then is a race, so this
/// adds an order which makes that write come too late. `healthy` is a traced run of the same command. Does nothing if
/// the command wrote nothing there.
void delay_first_write(Scenario& scenario, const RunRecord& healthy);

}  // namespace miscue
