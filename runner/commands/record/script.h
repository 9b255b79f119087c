#pragma once

#include "runner/commands/record/recording.h"
#include "runner/scenario/scenario.h"

namespace miscue {

struct Script {
  Scenario scenario;
  /// Where it differs from what was recorded.
  Strings warnings;
  /// Whether the call said more than a scenario can hold. The replay then fails where the recording ends.
  bool is_cut = false;
};

/// The scenario that replays a recording. Pure.
Script write_script(const Recording& recording);

}  // namespace miscue
