#include <algorithm>
#include <filesystem>

#include "fixture/base/json.h"
#include "fixture/base/units.h"
#include "fixture/scenario/library.h"
#include "fixture/scenario/yaml_writer.h"
#include "runner/batch/batch.h"
#include "runner/cli/commands.h"
#include "runner/evidence/phrases.h"
#include "runner/report/terminal.h"
#include "runner/torture/finding.h"

namespace miscue::cli {
namespace {

constexpr std::string_view kHealthyEntry = "success";
constexpr Duration kLeastPatience = std::chrono::seconds(10);
/// A run that takes this many times as long as a healthy one is taken to hang.
constexpr int kHangFactor = 5;

/// The command against one entry.
struct Trial {
  std::string entry;
  ScenarioFile file;
  RunRecord record;
  Findings findings;

  [[nodiscard]] std::string report() const { return terminal_report(summary_of(file, record), {.verbose = true}); }
};

std::vector<Trial> try_entries(const Strings& entries, const TortureOptions& options, Duration timeout) {
  std::vector<Trial> trials;
  for (const std::string& entry : entries) {
    Node scenario = scenario_around(options.subject, entry);
    scenario.add("timeout", Node::scalar(cat(std::chrono::ceil<std::chrono::milliseconds>(timeout).count(), "ms")));
    add_torture_checks(scenario);
    trials.push_back({entry, load_scenario(entry, write_yaml(scenario))});
    if (report_errors(trials.back().file)) throw std::runtime_error("cannot make a scenario of the command line");
  }
  size_t started = 0;
  const Batch batch{
      .next = [&]() -> std::optional<std::pair<size_t, Request>> {
        if (started == trials.size()) return std::nullopt;
        const Trial& trial = trials[started];
        return std::pair(started++, Request{*trial.file.tree, trial.entry, std::filesystem::current_path()});
      },
      .take = [&trials](size_t index, RunRecord record) { trials[index].record = std::move(record); },
      .jobs = options.jobs,
  };
  if (const int signal = batch.run()) die_of(signal);
  for (Trial& trial : trials) trial.findings = findings_of(trial.file, trial.record);
  return trials;
}

std::string as_table(const std::vector<Trial>& trials, Duration timeout, bool verbose) {
  std::vector<Strings> rows = {{"fault", "exit", "result", ""}};
  std::string details;
  for (const Trial& trial : trials) {
    const Findings& found = trial.findings;
    Strings words = found.words();
    if (!found.untested.empty()) words.emplace_back("not tested");
    rows.push_back({trial.entry, found.hung ? "-" : cat(trial.record.exit), words.empty() ? "ok" : join(words, ", "),
                    printable(found.untested.empty() ? trial.file.scenario.name : found.untested)});
    if (verbose && !words.empty()) details += trial.report() + "\n";
  }
  const auto bad = std::ranges::count_if(trials, [](const Trial& trial) { return trial.findings.any(); });
  return cat(details, table(rows, ""), "\n", bad, " of ", counted(trials.size(), "run"),
             " went wrong; a hang is a run of over ", format_duration(timeout), ".",
             bad > 0 ? " \"miscue init FAULT\" makes a scenario of one." : "", "\n");
}

std::string as_document(const std::vector<Trial>& trials) {
  Json faults = Json::array();
  for (const Trial& trial : trials) {
    const Findings& found = trial.findings;
    faults.push_back({{"name", trial.entry},
                      {"exit", found.hung ? Json() : Json(trial.record.exit)},
                      {"findings", found.words()},
                      {"untested", found.untested.empty() ? Json() : Json(found.untested)},
                      {"leaks", trial.record.leaks},
                      {"report", trial.report()}});
  }
  return dump({{"miscue", 1}, {"faults", faults}}) + "\n";
}

}  // namespace

int torture(const TortureOptions& options) {
  if (options.subject.command.empty()) throw std::runtime_error("torture needs -- COMMAND");
  Strings entries = options.only.empty() ? library_names() : options.only;
  std::erase(entries, kHealthyEntry);
  // A misspelt name is told before anything runs.
  for (const std::string& entry : entries) scenario_around(options.subject, entry);

  Duration timeout = options.timeout.empty() ? Scenario().timeout : duration_option("--timeout", options.timeout);
  std::vector<Trial> trials = try_entries({std::string(kHealthyEntry)}, options, timeout);
  const Findings healthy = trials.front().findings;
  if (!healthy.untested.empty() || healthy.hung || trials.front().record.exit != 0) {
    fputs(trials.front().report().c_str(), stderr);
    throw std::runtime_error(healthy.untested.empty() ? "the command must first succeed with an agent that only answers"
                                                      : healthy.untested);
  }
  if (options.timeout.empty())
    timeout = std::max(kLeastPatience, kHangFactor * Duration(trials.front().record.duration_us));
  std::ranges::move(try_entries(entries, options, timeout), std::back_inserter(trials));

  print(options.json ? as_document(trials) : as_table(trials, timeout, options.verbose));
  if (std::ranges::any_of(trials, [](const Trial& trial) { return trial.findings.any(); })) return 1;
  return std::ranges::all_of(trials, [](const Trial& trial) { return trial.findings.untested.empty(); }) ? 0 : 3;
}

}  // namespace miscue::cli
