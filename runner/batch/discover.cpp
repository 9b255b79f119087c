#include "runner/batch/discover.h"

#include <algorithm>
#include <filesystem>

#include "fixture/base/folders.h"
#include "fixture/base/posix.h"
#include "runner/log/log.h"
#include "runner/scenario/load.h"
#include "runner/scenario/yaml.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

ScenarioFile unusable(const std::string& path, const std::string& why) {
  return {.path = path, .errors = cat(path, ": ", why, "\n")};
}

/// Nothing if it is somebody else's file.
std::optional<ScenarioFile> load_if_ours(const std::string& path) {
  const FileFormat format = format_of(path);
  std::error_code error;
  const fs::file_status status = fs::status(path, error);
  // With no ending, it may be meant as a folder of scenarios.
  if (error && (format != FileFormat::kOther || !fs::path(path).has_extension())) {
    const std::string target = read_link(path);
    return unusable(path, target.empty() ? error.message() : cat("it is a link to ", target, ": ", error.message()));
  }
  if (format == FileFormat::kOther) return std::nullopt;
  try {
    if (const std::string source = fs::is_regular_file(status) ? read_source(path) : "";
        looks_like_scenario(source, format))
      return load_scenario(path, source);
  } catch (const std::system_error& unreadable) {
    return unusable(path, unreadable.code().message());
  }
  if (format == FileFormat::kYaml) log::warn(cat("passing over ", path, ", which does not look like a scenario"));
  return std::nullopt;
}

fs::path real_path(const std::string& path) {
  std::error_code missing;
  return fs::canonical(path, missing);
}

void drop_parts_of_others(std::vector<ScenarioFile>& files) {
  std::set<fs::path> used;
  for (const ScenarioFile& file : files) {
    for (const std::string& path : file.used) used.insert(real_path(path));
  }
  std::erase_if(files, [&used](const ScenarioFile& file) {
    if (!file.is_yaml || file.scenario.run) return false;
    return used.contains(real_path(file.path)) || (file.errors.empty() && file.scenario.is_one_agent());
  });
}

std::vector<ScenarioFile> scenarios_under(const std::string& folder, Purpose purpose) {
  const FolderListing listing =
      list_tree(folder, [](std::string_view name) { return name.starts_with('.') || name == "node_modules"; });
  std::vector<ScenarioFile> files;
  for (const std::string& path : listing.files) {
    if (std::optional<ScenarioFile> file = load_if_ours(path)) files.push_back(*std::move(file));
  }
  for (const auto& [path, why] : listing.unreadable) files.push_back(unusable(path, why));
  if (purpose == Purpose::kRun) drop_parts_of_others(files);
  if (files.empty()) files.push_back(unusable(folder, "there is no scenario in this folder"));
  return files;
}

}  // namespace

std::vector<ScenarioFile> discover(const Strings& paths, Purpose purpose) {
  std::vector<ScenarioFile> files;
  for (const std::string& path : paths) {
    std::error_code unreadable;
    if (fs::is_directory(path, unreadable)) {
      std::ranges::move(scenarios_under(path, purpose), std::back_inserter(files));
    } else {
      files.push_back(load_scenario(path));
    }
  }
  for (ScenarioFile& file : files) {
    if (purpose == Purpose::kRun && file.errors.empty() && !file.scenario.run) {
      file.errors =
          file.path + ":1:1: this file only describes an agent; add \"run\", or use it with \"miscue build\"\n";
    }
  }
  return files;
}

Request request_for(ScenarioFile file) {
  // A scenario that comes through a pipe has no folder of its own.
  const fs::path folder = fs::is_regular_file(file.path) ? fs::absolute(file.path).parent_path() : fs::current_path();
  return {std::move(file), fs::canonical(folder)};
}

}  // namespace miscue
