#include "runner/scenario/load.h"

#include <system_error>

#include "runner/scenario/read.h"
#include "runner/scenario/write.h"
#include "runner/scenario/yaml.h"

namespace miscue {

ScenarioFile load_scenario(const std::string& path) {
  try {
    return load_scenario(path, read_source(path));
  } catch (const std::system_error& error) {
    return {.path = path, .errors = cat(path, ": ", error.code().message(), "\n")};
  }
}

ScenarioFile load_scenario(const std::string& path, const std::string& source, const Command* run) {
  Problems problems;
  std::optional<Node> tree = read_yaml(source, problems);
  std::vector<Source> sources = {{path, source}};
  ScenarioFile file{.path = path, .is_yaml = tree && compose(*tree, sources, problems)};
  if (file.is_yaml && run != nullptr && tree->kind == Node::Kind::kMap && !is_one_agent(*tree)) {
    tree->take("run");
    tree->add("run", write_command(*run));
  }
  if (file.is_yaml) file.scenario = read_scenario(*tree, problems);
  if (problems.empty() && sources.size() > 1) {
    place_in_first_file(*tree, sources);
    file.scenario = read_scenario(*tree, problems);
  }
  for (size_t i = 1; i < sources.size(); ++i) file.used.push_back(sources[i].path);
  file.errors = problems.render(sources);
  return file;
}

ScenarioFile load_from_library(const std::string& name, const std::string& dialect) {
  ScenarioFile file =
      load_scenario("(command line)", cat("use: ", quote(name), dialect.empty() ? "" : "\ndialect: " + quote(dialect)));
  // That is the library's note to `torture`, and no part of the agent.
  if (file.scenario.is_one_agent()) file.scenario.agents.front().source.take("x-outcome");
  return file;
}

}  // namespace miscue
