#pragma once

#include <string>
#include <string_view>

/// Each takes any bytes, and must neither crash nor throw.
namespace miscue::fuzz {

void scenario(std::string_view bytes);
void journal(std::string_view bytes);
void protocol(std::string_view bytes);
void framing(std::string_view bytes);

/// Stops the fuzzer, which then saves the input.
void require(bool holds, const char* promise);

/// A folder of this name in `$TMPDIR`, which tests/fuzz/run makes and removes.
std::string scratch(const std::string& name);

}  // namespace miscue::fuzz
