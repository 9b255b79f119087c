#include "runner/session/session.h"

#include <unistd.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "fixture/base/json.h"
#include "fixture/scenario/yaml.h"
#include "runner/batch/batch.h"
#include "runner/batch/discover.h"
#include "runner/report/terminal.h"
#include "runner/secrets/masked_json.h"
#include "runner/session/outsiders.h"
#include "runner/stage/children.h"

namespace miscue {
namespace {

Json read_opening() {
  // JSON's escapes make a text up to six times as long.
  constexpr size_t kLongest = 8 * kLargestFile;
  const std::string line = read_request_line(STDIN_FILENO, kLongest);
  if (line.size() > kLongest) throw std::runtime_error("the scenario is larger than the limit of 1MiB");
  return parse_json(line);
}

ScenarioFile load_for_test(const Json& opening) {
  const auto is_text = [&opening](const char* key) { return opening.contains(key) && opening[key].is_string(); };
  if (!is_text("file") && !is_text("text"))
    throw std::runtime_error(R"(the first line must be {"file": PATH} or {"text": YAML})");
  const std::string path = is_text("file") ? opening["file"].get<std::string>() : "(the test's scenario)";
  const Node run = Node::list({kOwnProgram, kStandInCommand});
  ScenarioFile file =
      load_scenario(path, is_text("text") ? opening["text"].get<std::string>() : read_source(path), &run);
  if (!file.errors.empty()) throw std::runtime_error(file.errors);

  const Scenario& scenario = file.scenario;
  if (!scenario.run) throw std::runtime_error(path + R"(: give the agent a name, as in "agents: {codex: ...}")");
  const auto is_about_the_program = [](const Checks& checks) { return checks.out || checks.err || checks.leaks; };
  if (is_about_the_program(scenario.expect) || (scenario.bug && is_about_the_program(scenario.bug->shows)))
    throw std::runtime_error(path + R"(: a fixture sees no "stdout", "stderr" or "leaks"; check those in the test)");
  if (const auto traced = std::ranges::find_if(scenario.points, &Point::is_traced);
      traced != scenario.points.end() && scenario.services.empty()) {
    throw std::runtime_error(cat(path, ": the point ", quote(traced->name),
                                 " needs tracing, and a fixture traces only ",
                                 R"("services"; use an explicit point, or "miscue run")"));
  }
  return file;
}

Json play_for_test(const ScenarioFile& file) {
  Request request = request_for(file);
  request.attached = true;
  const auto [record, signal] = run_once(std::move(request));
  // The stand-in has done this already, unless the run was cut short. A fake may have made the folder again.
  if (const std::string state = record.folder("MISCUE_DIR"); !state.empty()) {
    end_outsiders(state);
    remove_folder(state.substr(0, state.rfind('/')));
  }
  if (signal != 0) throw std::runtime_error("interrupted");
  const Summary summary = summary_of(file, record);
  const std::optional<OrderOutcome> outcome = summary.example->verdict.order;
  const Json order = outcome ? Json(outcome_name(*outcome)) : Json();
  Secrets secrets = Secrets::of_environment();
  find_secrets_in(file.scenario, secrets);
  // The report becomes a test's message, which its framework saves.
  return masked(
      Json{{"verdict", result_name(summary.result())}, {"order", order}, {"report", terminal_report(summary)}},
      secrets);
}

}  // namespace

int serve_fixture() {
  std::signal(SIGPIPE, SIG_IGN);
  // That is what an attached program gets for its output.
  dup2(STDOUT_FILENO, STDERR_FILENO);
  Json verdict;
  try {
    verdict = play_for_test(load_for_test(read_opening()));
  } catch (const std::exception& error) {
    verdict = {{"verdict", result_name(Result::kError)}, {"order", nullptr}, {"report", error.what()}};
  }
  write_all(STDOUT_FILENO, dump(verdict) + "\n", "to the test");
  return 0;
}

}  // namespace miscue
