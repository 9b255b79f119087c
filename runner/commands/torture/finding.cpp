#include "runner/commands/torture/finding.h"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>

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

Strings Findings::words() const {
  Strings words;
  for (const auto& [found, word] :
       {std::pair(hung, "hung"), std::pair(crashed, "crashed"), std::pair(leaked, "leaked"),
        std::pair(false_success, "reported success"), std::pair(false_failure, "reported failure")}) {
    if (found) words.emplace_back(word);
  }
  return words;
}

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
  const auto idle = std::ranges::find(record.faults, false, &FaultRecord::fired);
  const std::string_view outcome = find_in_library(base_name(trial.entry))->outcome();

  Findings findings{.hung = record.timed_out, .leaked = !record.leaks.empty()};
  const bool failed = !findings.hung && record.exit != 0;
  findings.crashed =
      failed && (died_by_accident(record.exit) || std::ranges::any_of(record.outputs, shows_uncaught_error));
  if (idle != record.faults.end()) {
    findings.untested = "the fault did not fire: " + idle->why;
    return findings;
  }
  findings.false_success = outcome == "failure" && !findings.hung && !failed;
  findings.false_failure = outcome == "success" && failed && !findings.crashed;
  return findings;
}

}  // namespace miscue
