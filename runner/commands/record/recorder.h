#pragma once

#include "runner/commands/record/recording.h"

namespace miscue {

/// Runs the command between our own standard streams, passes signals on to it, and ends what it leaves behind.
Recording record_call(const Strings& command);

}  // namespace miscue
