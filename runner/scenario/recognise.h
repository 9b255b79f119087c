#pragma once

#include <string>

/// Tells scenarios, also those with mistakes in them, from the other YAML and JSON files that share their folders.
namespace miscue {

enum class FileFormat {
  kYaml,
  /// JSON, or a slip for one of the endings. Most such files are not scenarios, so more is asked of them.
  kDoubtful,
  kOther,
};

FileFormat format_of(const std::string& path);

/// Pure. When in doubt it says yes, since passing over a scenario would be a false pass.
bool looks_like_scenario(const std::string& source, FileFormat format);

}  // namespace miscue
