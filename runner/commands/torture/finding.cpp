#include "runner/commands/torture/finding.h"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>

#include "runner/scenario/library.h"

namespace miscue {
namespace {

/// A runtime that ends a program for an uncaught error often exits 1, as a program that gives up in good order does.
bool shows_uncaught_error(const Output& output) {
  static const RE2 last_words(
      R"((?m)^Node\.js v\d|^Traceback \(most recent call last\)|^thread .* panicked at|^goroutine \d+ \[|^Exception in thread |^terminate called )",
      RE2::Latin1);
  return output.label == "stderr" && RE2::PartialMatch(output.tail, last_words);
}

bool died_by_accident(int status) {
  return std::ranges::count(std::array{SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP, SIGPIPE}, status - 128) > 0;
}

}  // namespace

void add_torture_checks(Scenario& scenario) {
  scenario.expect.calls.push_back({scenario.agents.front().name, When{.calls = {1}}, 1});
  // With this check, the keeper waits to see whether a process that is left is only on its way out.
  scenario.expect.leaks = 0;
}

Findings findings_of(const FaultTrial& trial) {
  const RunRecord& record = trial.record;
  if (!record.error.empty()) return {.untested = record.error};
  if (!record.expect.front().holds)
    return {.untested = "the command never called " + trial.file.scenario.agents.front().name};
  if (!record.agent_errors.empty()) return {.untested = record.agent_errors.front()};

  const bool failed = !record.timed_out && record.exit != 0;
  const bool crashed =
      failed && (died_by_accident(record.exit) || std::ranges::any_of(record.outputs, shows_uncaught_error));
  Strings words;
  if (record.timed_out) words.emplace_back("hung");
  if (crashed) words.emplace_back("crashed");
  if (!record.leaks.empty()) words.emplace_back("leaked");
  const auto idle = std::ranges::find(record.faults, false, &FaultRecord::fired);
  if (idle != record.faults.end()) return {words, "the fault did not fire: " + idle->why};

  // Its exit status must say whether the agent's work was done.
  const std::string_view outcome = find_in_library(base_name(trial.entry))->outcome();
  if (outcome == "failure" && !record.timed_out && !failed) words.emplace_back("reported success");
  if (outcome == "success" && failed && !crashed) words.emplace_back("reported failure");
  return {words};
}

}  // namespace miscue
