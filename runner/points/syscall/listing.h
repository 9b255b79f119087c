#pragma once

#include <functional>
#include <span>

#include "runner/linux/tracer/operation.h"
#include "runner/model/trace.h"

namespace miscue {

/// Adds the meanings of a call to a trace, unless it works on miscue's own files. Returns what takes the call's result,
/// or null if nothing was added.
std::function<void(int64_t)> list_call(std::span<const Operation> meanings, const std::string& state_folder,
                                       TraceWriter& trace);

}  // namespace miscue
