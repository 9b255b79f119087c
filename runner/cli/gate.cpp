
#include <fcntl.h>

#include "fixture/base/posix.h"
#include "runner/cli/commands.h"
#include "runner/model/phrases.h"

namespace miscue::cli {
namespace {

Assignments assignments(const std::string& option, const Strings& words) {
  Assignments variables;
  for (const std::string& word : words) {
    const size_t equals = word.find('=');
    if (equals == 0 || equals == std::string::npos)
      throw std::runtime_error(cat(option, " needs NAME=VALUE, but has ", quote(word)));
    variables.emplace_back(word.substr(0, equals), word.substr(equals + 1));
  }
  return variables;
}

Gate gate_of(const GateOptions& options) {
  Gate gate = options.gate;
  gate.before.env = assignments("--before-env", options.before_env);
  gate.after.env = assignments("--after-env", options.after_env);
  gate.hunt_budget = duration_option("--hunt", options.hunt);
  gate.hunt_jobs = options.jobs;
  if (gate.before.revision.empty() && gate.before.env.empty() && gate.after.env.empty())
    throw std::runtime_error("gate needs to know what \"before\" is: give --before REF, or --before-env NAME=VALUE");
  for (const std::string& patch : gate.mutants) open_file(patch, O_RDONLY);
  return gate;
}

}  // namespace

int gate(const GateOptions& options) {
  const Gate gate = gate_of(options);
  std::vector<Task> tasks = find_tasks(options);
  bool can_run = true;
  for (Task& task : tasks) {
    if (task.file.errors.empty() && !task.file.scenario.bug) {
      task.file.errors =
          task.file.path + ":1:1: gate needs \"bug.shows\", to tell the known bug from any other failure\n";
      report_errors(task.file);
    }
    can_run = can_run && task.file.errors.empty();
    task.heading.rerun = shell_words(options.command_line);
    close_bug(task);
  }
  if (!can_run) return exit_status(Result::kError);

  Reporter reporter(options, {.command = "gate"}, tasks);
  reporter.add_secrets(gate.before.env);
  reporter.add_secrets(gate.after.env);
  return reporter.run([&](const Suite& suite) { gate.run(tasks, suite); });
}

}  // namespace miscue::cli
