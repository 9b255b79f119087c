#pragma once

#include <functional>
#include <string>
#include <string_view>

/// miscue's own messages, on standard error.
namespace miscue::log {

/// Switches `debug` on, for `--debug`. Each of its messages goes through `mask` first, which takes out secrets.
void start_debugging(std::function<std::string(std::string_view)> mask);
/// For a message that costs something to make.
bool is_debugging();

void debug(std::string_view message);
void warn(std::string_view message);

}  // namespace miscue::log
