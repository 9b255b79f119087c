#pragma once

#include "runner/model/run_record.h"

namespace miscue {

/// Whether an operation is what loaders, shells and runtimes do to get going, or to talk to themselves.
bool is_noise(const OperationRecord& seen, const RunRecord& record);

}  // namespace miscue
