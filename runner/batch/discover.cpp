#include "runner/batch/discover.h"

#include <algorithm>
#include <filesystem>

#include "runner/batch/log.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

Strings yaml_files_under(const std::string& folder) {
  Strings files;
  for (fs::recursive_directory_iterator entry(folder), end; entry != end; ++entry) {
    const std::string name = entry->path().filename();
    if (name.starts_with('.') || name == "node_modules") {
      entry.disable_recursion_pending();
    } else if ((name.ends_with(".yaml") || name.ends_with(".yml")) && entry->is_regular_file()) {
      files.push_back(entry->path());
    }
  }
  std::ranges::sort(files);
  return files;
}

/// A file that cannot be parsed may be a scenario, and passing over that would be a false pass.
bool may_be_ours(const ScenarioFile& file) {
  if (!file.tree || file.errors.empty()) return true;
  if (file.tree->kind == Node::Kind::kList) return !file.scenario.agents.front().rules.front().steps.empty();
  return std::ranges::any_of(
      std::array{"miscue", "run", "agents", "points", "order", "expect", "bug", "dialect", "calls", "use", "servers"},
      [&file](const char* key) { return file.tree->find(key) != nullptr; });
}

bool is_only_agents(const ScenarioFile& file) { return file.errors.empty() && !file.scenario.run; }

}  // namespace

std::vector<ScenarioFile> discover(const Strings& paths, Purpose purpose) {
  std::vector<ScenarioFile> files;
  for (const std::string& path : paths) {
    std::error_code unreadable;
    if (!fs::is_directory(path, unreadable)) {
      ScenarioFile& file = files.emplace_back(load_scenario(path));
      if (purpose == Purpose::kRun && is_only_agents(file)) {
        file.errors = path + ":1:1: this file only describes an agent; add \"run\", or use it with \"miscue build\"\n";
      }
      continue;
    }
    const size_t before = files.size();
    for (const std::string& name : yaml_files_under(path)) {
      ScenarioFile file = load_scenario(name);
      if (!may_be_ours(file)) {
        log::warn(cat("passing over ", name, ", which does not look like a scenario"));
      } else if (purpose == Purpose::kCheck || !is_only_agents(file)) {
        files.push_back(std::move(file));
      }
    }
    if (files.size() == before)
      files.push_back({.path = path, .errors = path + ": there is no scenario in this folder\n"});
  }
  for (ScenarioFile& file : files) {
    if (file.scenario.name.empty()) file.scenario.name = file.path;
  }
  return files;
}

Request request_for(const ScenarioFile& file) {
  // A scenario that comes through a pipe has no folder of its own.
  const fs::path folder = fs::is_regular_file(file.path) ? fs::absolute(file.path).parent_path() : fs::current_path();
  return {.scenario = *file.tree, .file = file.path, .base = fs::canonical(folder)};
}

}  // namespace miscue
