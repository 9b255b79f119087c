#include <unistd.h>

#include <csignal>
#include <stdexcept>

#include "fixture/base/json.h"
#include "fixture/base/posix.h"
#include "fixture/base/units.h"
#include "runner/cli/commands.h"
#include "runner/scenario/library.h"

namespace miscue::cli {

void print(std::string_view text) { write_all(STDOUT_FILENO, text, "to standard output"); }

bool report_errors(const ScenarioFile& file) {
  fputs(defused(file.errors).c_str(), stderr);
  return !file.errors.empty();
}

Scenario scenario_around(const Subject& subject, const std::string& entry) {
  const ScenarioFile file = load_from_library(entry, subject.dialect);
  if (report_errors(file)) throw std::runtime_error("\"miscue init --list\" shows the library");
  // Each dialect's name starts with that of its program.
  const std::string dialect = contains(entry, "/") ? entry.substr(0, entry.find('/')) : subject.dialect;
  const std::string program = dialect.empty() ? "codex" : dialect.substr(0, dialect.find('-'));
  Scenario scenario{.name = std::string(find_in_library(base_name(entry))->summary()),
                    .run = Command::literal(subject.command),
                    .agents = file.scenario.agents};
  scenario.agents.front().name = subject.agent.empty() ? program : subject.agent;
  return scenario;
}

void require_utf8(const Strings& command) {
  for (const std::string& word : command) {
    if (!is_utf8(word)) throw std::runtime_error(cat("a scenario file cannot hold ", quote(word), ": it is not UTF-8"));
  }
}

Duration duration_option(const std::string& option, const std::string& text) {
  const std::optional<Duration> duration = parse_duration(text);
  if (!duration)
    throw std::runtime_error(cat(option, " needs a duration such as 500ms, 10s or 2m, but has ", quote(text)));
  return *duration;
}

void die_of(int signal) {
  std::signal(signal, SIG_DFL);
  const sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  raise(signal);
  _exit(128 + signal);
}

}  // namespace miscue::cli
