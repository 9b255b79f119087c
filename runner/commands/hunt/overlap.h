#pragma once

#include "runner/commands/hunt/trials.h"

namespace miscue {

/// Whether two runs of the command at once would not meet. It traces one or two runs, which must change nothing outside
/// their own folders but the caches of tools, and must use no fixed port.
bool may_overlap(TrialRunner& trials);

}  // namespace miscue
