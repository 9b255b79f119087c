#include "runner/scenario/load.h"

#include <system_error>

#include "runner/scenario/use.h"
#include "runner/scenario/yaml.h"

namespace miscue {

ScenarioFile load_scenario(const std::string& path) {
  try {
    return load_scenario(path, read_source(path));
  } catch (const std::system_error& error) {
    return {.path = path, .errors = cat(path, ": ", error.code().message(), "\n")};
  }
}

ScenarioFile load_scenario(const std::string& path, const std::string& source, const Node* run) {
  Problems problems;
  ScenarioFile file{.path = path, .tree = read_yaml(source, problems)};
  std::vector<Source> sources = {{path, source}};
  if (file.tree && !compose(*file.tree, sources, problems)) file.tree.reset();
  if (file.tree && run != nullptr && file.tree->kind == Node::Kind::kMap && !is_one_agent(*file.tree)) {
    file.tree->take("run");
    file.tree->add("run", *run);
  }
  if (file.tree) file.scenario = parse_scenario(*file.tree, problems);
  if (problems.empty() && sources.size() > 1) {
    place_in_first_file(*file.tree, sources);
    file.scenario = parse_scenario(*file.tree, problems);
  }
  if (file.scenario.name.empty()) file.scenario.name = path;
  for (size_t i = 1; i < sources.size(); ++i) file.used.push_back(sources[i].path);
  file.errors = problems.render(sources);
  return file;
}

ScenarioFile load_from_library(const std::string& name, const std::string& dialect) {
  return load_scenario("(command line)",
                       cat("use: ", quote(name), dialect.empty() ? "" : "\ndialect: " + quote(dialect)));
}

}  // namespace miscue
