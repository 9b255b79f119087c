#pragma once

#include "runner/record/recording.h"

namespace miscue {

struct Script {
  std::string yaml;
  /// Where it differs from what was recorded.
  Strings warnings;
};

/// The scenario that replays a recording. Pure.
Script write_script(const Recording& recording);

}  // namespace miscue
