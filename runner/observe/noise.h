#pragma once

#include "runner/verdict/record.h"

namespace miscue {

/// Whether an operation is what loaders, shells and runtimes do to get going, or to talk to themselves.
bool is_noise(const Sighting& seen, const RunRecord& record);

/// Whether this program is one that runs the script which it is given.
bool is_interpreter(std::string_view program);

}  // namespace miscue
