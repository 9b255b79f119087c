#include <algorithm>
#include <filesystem>

#include "fixture/base/units.h"
#include "runner/batch/batch.h"
#include "runner/cli/commands.h"
#include "runner/cli/output_file.h"
#include "runner/commands/hunt/placeholders.h"
#include "runner/commands/torture/finding.h"
#include "runner/commands/torture/first_write.h"
#include "runner/scenario/library.h"
#include "runner/scenario/write.h"

namespace miscue::cli {
namespace {

constexpr std::string_view kHealthyEntry = "success";
constexpr std::string_view kEarlyExit = "early-exit";
/// A run that takes this many times as long as a healthy one is taken to hang. That leaves room for retries.
constexpr int kHangFactor = 5;
/// Five times a very quick run would call a program hung that only waits before it tries again.
constexpr Duration kShortestHang = std::chrono::seconds(10);

FaultTrial trial_of(const std::string& entry, const TortureOptions& options, Duration timeout) {
  FaultTrial trial{entry, {.path = entry, .scenario = scenario_around(options.subject, entry)}};
  trial.file.scenario.timeout = timeout;
  add_torture_checks(trial.file.scenario);
  return trial;
}

void run_trials(std::span<FaultTrial> trials, size_t jobs, bool lists_calls = false) {
  size_t started = 0;
  const Batch batch{
      .next = [&]() -> std::optional<std::pair<size_t, Request>> {
        if (started == trials.size()) return std::nullopt;
        const FaultTrial& trial = trials[started];
        return std::pair(started++, Request{trial.file, std::filesystem::current_path(), "", false, lists_calls});
      },
      .take = [&trials](size_t index, RunRecord record) { trials[index].record = std::move(record); },
      .jobs = jobs,
  };
  if (const int signal = batch.run()) die_of(signal);
}

/// Its file gets a number if the user has one of that name.
void save_scenario(FaultTrial& trial, const FaultTrial& healthy, const TortureOptions& options) {
  Scenario scenario = scenario_showing(trial, healthy);
  Placeholders placeholders;
  scenario.run = placeholders.command(options.subject.command);
  const std::string text = cat("# torture found: ", join(trial.findings.words, ", "), ".\n", placeholders.comment(),
                               write_scenario(scenario));
  constexpr int kMostNames = 9;
  for (int number = 1; trial.saved_as.empty(); ++number) {
    const std::string path = cat("torture-", base_name(trial.entry), number > 1 ? cat("-", number) : "", ".yaml");
    try {
      OutputFile(path, OutputFile::Kind::kScenario, false).write(text);
      trial.saved_as = path;
    } catch (const std::runtime_error& error) {
      if (number == kMostNames) return static_cast<void>(fprintf(stderr, "miscue: %s\n", error.what()));
    }
  }
}

}  // namespace

int torture(const TortureOptions& options) {
  if (options.subject.command.empty()) throw std::runtime_error("torture needs -- COMMAND");
  Strings entries = options.only.empty() ? library_names() : options.only;
  std::erase(entries, kHealthyEntry);
  // A misspelt name is told before anything runs.
  for (const std::string& entry : entries) scenario_around(options.subject, entry);

  Duration timeout = options.timeout.empty() ? Scenario::kUsualTimeout : duration_option("--timeout", options.timeout);
  std::vector<FaultTrial> trials = {trial_of(std::string(kHealthyEntry), options, timeout)};
  run_trials(trials, 1);
  const Findings healthy = trials.front().findings = findings_of(trials.front(), trials.front());
  if (!healthy.untested.empty() || healthy.hung() || trials.front().record.exit != 0) {
    fputs(trials.front().report().c_str(), stderr);
    throw std::runtime_error(healthy.untested.empty() ? "the command must first succeed with an agent that only answers"
                                                      : healthy.untested);
  }
  if (options.timeout.empty())
    timeout = std::max(kShortestHang, whole_milliseconds(kHangFactor * Duration(trials.front().record.duration_us)));
  for (const std::string& entry : entries) {
    trials.push_back(trial_of(entry, options, timeout));
    if (base_name(entry) != kEarlyExit) continue;
    FaultTrial traced = trials.front();
    run_trials({&traced, 1}, 1, true);
    delay_first_write(trials.back().file.scenario, traced.record);
  }
  run_trials(std::span(trials).subspan(1), options.jobs);
  for (FaultTrial& trial : trials) {
    trial.findings = findings_of(trial, trials.front());
    if (!trial.findings.words.empty()) save_scenario(trial, trials.front(), options);
  }

  print(options.json ? torture_json(trials) : torture_table(trials, timeout, options.verbose));
  if (std::ranges::any_of(trials, [](const FaultTrial& trial) { return !trial.findings.words.empty(); })) return 1;
  return std::ranges::all_of(trials, [](const FaultTrial& trial) { return trial.findings.untested.empty(); }) ? 0 : 3;
}

}  // namespace miscue::cli
