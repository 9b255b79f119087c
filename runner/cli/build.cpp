#include <algorithm>
#include <filesystem>

#include "fixture/base/surroundings.h"
#include "runner/cli/commands.h"
#include "runner/cli/output_file.h"
#include "runner/run/interpreter.h"
#include "runner/scenario/library.h"

namespace miscue::cli {
namespace {

const Agent& choose_agent(const ScenarioFile& file, const std::string& name) {
  const std::vector<Agent>& agents = file.scenario.agents;
  if (agents.empty()) throw std::runtime_error(file.path + " has no agents");
  if (agents.size() == 1 && (name.empty() || agents.front().name.empty())) return agents.front();
  const auto found = std::ranges::find(agents, name, &Agent::name);
  if (found != agents.end()) return *found;
  throw std::runtime_error(cat(file.path, name.empty() ? " has several agents" : " has no agent " + quote(name),
                               "; choose one with --agent: ", join(names_of(agents), ", ")));
}

/// The new file is renamed into place, which would do away with whatever is there.
void check_output(const BuildOptions& options) {
  namespace fs = std::filesystem;
  std::error_code missing;
  if (fs::equivalent(options.file, options.output, missing))
    throw std::runtime_error("-o names the scenario file itself");
  if (base_name(options.output).empty() ||
      (fs::exists(options.output, missing) && !fs::is_regular_file(options.output, missing))) {
    throw std::runtime_error(cat("-o needs the name of a file, and ", options.output, " is not one"));
  }
  const OutputFile output(options.output, OutputFile::Kind::kAgent, options.force);
  if (output.is_stream()) throw std::runtime_error("-o needs the name of a file, and not of a descriptor");
  output.require_free();
}

}  // namespace

int build(const BuildOptions& options) {
  const bool is_entry =
      !std::filesystem::is_regular_file(options.file) && find_in_library(base_name(options.file)) != nullptr;
  const ScenarioFile file = is_entry ? load_from_library(options.file) : load_scenario(options.file);
  if (report_errors(file)) return 2;
  const Agent& agent = choose_agent(file, options.agent);
  check_output(options);
  std::string name = agent.name.empty() ? options.agent : agent.name;
  if (name.empty()) name = base_name(options.output);
  build_agent(options.output,
              {name, std::string(base_name(file.path)), agent.source, {{"MISCUE_PROJECT", current_folder()}}});
  return 0;
}

}  // namespace miscue::cli
