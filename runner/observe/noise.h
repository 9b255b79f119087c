#pragma once

#include "runner/verdict/record.h"

namespace miscue {

/// Whether an operation is what loaders, shells and runtimes do to get going, or to talk to themselves.
bool is_noise(const Sighting& seen, const RunRecord& record);

}  // namespace miscue
