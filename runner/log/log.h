#pragma once

#include <string_view>

/// The runner's own messages, on standard error. `SPDLOG_LEVEL=debug` shows each keeper's start and end, and what a
/// hunt tries.
namespace miscue::log {

void debug(std::string_view message);
void warn(std::string_view message);

}  // namespace miscue::log
