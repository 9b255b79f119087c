#pragma once

#include <string>

#include "runner/scenario/scenario.h"

namespace miscue {

/// A scenario file that has been read.
struct ScenarioFile {
  /// As the user gave it.
  std::string path;
  /// All that is wrong with the file, ready to print. The rest means something only if this is empty.
  std::string errors;
  /// False if it could not even be read as YAML, with all that it uses.
  bool is_yaml = false;
  Scenario scenario;
  /// The files that it builds on with `use`.
  Strings used;

  [[nodiscard]] const std::string& name() const { return scenario.name.empty() ? path : scenario.name; }
};

ScenarioFile load_scenario(const std::string& path);

/// The same for text that is already in hand. `run` takes the place of the scenario's own, if it can have one.
ScenarioFile load_scenario(const std::string& path, const std::string& source, const Command* run = nullptr);

/// An entry of the library, as `use` names it, on its own. An empty `dialect` is the one in the name, or the default.
ScenarioFile load_from_library(const std::string& name, const std::string& dialect = {});

// Tells scenarios, also those with mistakes in them, from the other YAML and JSON files that share their folders.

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
