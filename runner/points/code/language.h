#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace miscue {

/// `kJavaScript` includes TypeScript. `kNative` is C, C++, Rust, and whatever else has no adapter.
enum class Language : uint8_t { kNative, kJavaScript, kPython, kJava, kGo };

/// Those whose points an adapter in the program finds.
inline constexpr std::array kAdapted = {Language::kJavaScript, Language::kPython, Language::kJava, Language::kGo};

/// By the file's ending.
Language language_of(std::string_view path);

/// The language that this program runs or builds, by its name.
Language language_run_by(std::string_view program);

/// "Node", "Python", "JVM" or "Go".
const char* runtime_name(Language language);

}  // namespace miscue
