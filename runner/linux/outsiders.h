#pragma once

#include <string>

namespace miscue {

/// Kills what a test started for the run with this state folder, and returns when it is gone.
///
/// Those processes are the test's children and not the keeper's. They are known by what only this run could have given
/// them: its folder in the environment that they started with, or one of its fakes for their program. Whatever lies
/// below such a process goes with it. The run's own processes, and those above it, are left alone.
void end_outsiders(const std::string& state_folder);

}  // namespace miscue
