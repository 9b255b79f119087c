#pragma once

#include <string>

#include "fixture/script/image.h"

namespace miscue {

/// Writes a fake agent: the interpreter that is built into this program, with its payload. The file appears whole or
/// not at all, and an older one that is running is not disturbed.
void build_agent(const std::string& path, const Payload& payload);

}  // namespace miscue
