#include <algorithm>
#include <filesystem>

#include "runner/batch/batch.h"
#include "runner/cli/commands.h"
#include "runner/commands/torture/finding.h"
#include "runner/scenario/library.h"

namespace miscue::cli {
namespace {

constexpr std::string_view kHealthyEntry = "success";
/// A run that takes this many times as long as a healthy one is taken to hang. That leaves room for retries.
constexpr int kHangFactor = 5;
/// Five times a very quick run would call a program hung that only waits before it tries again.
constexpr Duration kShortestHang = std::chrono::seconds(10);

std::vector<FaultTrial> try_entries(const Strings& entries, const TortureOptions& options, Duration timeout) {
  std::vector<FaultTrial> trials;
  for (const std::string& entry : entries) {
    trials.push_back({entry, {.path = entry, .scenario = scenario_around(options.subject, entry)}});
    trials.back().file.scenario.timeout = timeout;
    add_torture_checks(trials.back().file.scenario);
  }
  size_t started = 0;
  const Batch batch{
      .next = [&]() -> std::optional<std::pair<size_t, Request>> {
        if (started == trials.size()) return std::nullopt;
        const FaultTrial& trial = trials[started];
        return std::pair(started++, Request{trial.file, std::filesystem::current_path()});
      },
      .take = [&trials](size_t index, RunRecord record) { trials[index].record = std::move(record); },
      .jobs = options.jobs,
  };
  if (const int signal = batch.run()) die_of(signal);
  for (FaultTrial& trial : trials) trial.findings = findings_of(trial);
  return trials;
}

}  // namespace

int torture(const TortureOptions& options) {
  if (options.subject.command.empty()) throw std::runtime_error("torture needs -- COMMAND");
  Strings entries = options.only.empty() ? library_names() : options.only;
  std::erase(entries, kHealthyEntry);
  // A misspelt name is told before anything runs.
  for (const std::string& entry : entries) scenario_around(options.subject, entry);

  Duration timeout = options.timeout.empty() ? Scenario::kUsualTimeout : duration_option("--timeout", options.timeout);
  std::vector<FaultTrial> trials = try_entries({std::string(kHealthyEntry)}, options, timeout);
  const Findings healthy = trials.front().findings;
  if (!healthy.untested.empty() || healthy.hung() || trials.front().record.exit != 0) {
    fputs(trials.front().report().c_str(), stderr);
    throw std::runtime_error(healthy.untested.empty() ? "the command must first succeed with an agent that only answers"
                                                      : healthy.untested);
  }
  if (options.timeout.empty())
    timeout = std::max(kShortestHang, kHangFactor * Duration(trials.front().record.duration_us));
  std::ranges::move(try_entries(entries, options, timeout), std::back_inserter(trials));

  print(options.json ? torture_json(trials) : torture_table(trials, timeout, options.verbose));
  if (std::ranges::any_of(trials, [](const FaultTrial& trial) { return !trial.findings.words.empty(); })) return 1;
  return std::ranges::all_of(trials, [](const FaultTrial& trial) { return trial.findings.untested.empty(); }) ? 0 : 3;
}

}  // namespace miscue::cli
