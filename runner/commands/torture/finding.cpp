#include "runner/commands/torture/finding.h"

#include <re2/re2.h>

#include <algorithm>
#include <csignal>

#include "runner/scenario/library.h"

namespace miscue {
namespace {

/// A runtime that ends a program for an uncaught error often exits 1, as a program that gives up in good order does.
constexpr const char* kLastWords =
    R"((?m)^Node\.js v\d|^Traceback \(most recent call last\)|^thread .* panicked at|^goroutine \d+ \[|^Exception in thread |^terminate called )";

bool shows_uncaught_error(const Output& output) {
  static const RE2 last_words(kLastWords, RE2::Latin1);
  return output.label == "stderr" && RE2::PartialMatch(output.tail, last_words);
}

/// U+FFFD, as it is and as JSON may have it, and what the split character looks like in Latin-1.
const Strings kSignsOfCorruption = {"\uFFFD", "\\ufffd", "Ã©"};

bool has_printed(const RunRecord& run, const char* stream, const std::string& text) {
  return std::ranges::any_of(
      run.outputs, [&](const Output& output) { return output.label == stream && contains(output.tail, text); });
}

/// What the agent says in the end, up to its first character that has another spelling in JSON.
std::string answer_of(const FaultTrial& trial) {
  std::string text;
  for (const Behaviour& step : trial.file.scenario.agents.front().rules.front().steps) {
    if (const auto* message = std::get_if<behaviour::Message>(&step.action)) text = message->deltas.front().source;
    if (const auto* split = std::get_if<behaviour::PartialWrite>(&step.action)) text = split->text.source;
  }
  return {text.begin(), std::ranges::find_if(text, [](unsigned char letter) { return letter > '~'; })};
}

/// Whether the agent's work is done in the end, as far as its client can know.
std::string_view outcome_of(const FaultTrial& trial) {
  const std::optional<DialectChoice>& dialect = trial.file.scenario.agents.front().dialect;
  if (dialect && dialect->name == "acp" && base_name(trial.entry) == "early-end") return "either";
  return find_in_library(base_name(trial.entry))->outcome();
}

/// The text that the command must print, if it prints a healthy agent's answer.
std::optional<std::string> text_due(const FaultTrial& trial, const FaultTrial& healthy) {
  const bool is_due = outcome_of(trial) == "success" && has_printed(healthy.record, "stdout", answer_of(healthy));
  return is_due ? std::optional(answer_of(trial)) : std::nullopt;
}

std::optional<std::string> sign_of_corruption(const FaultTrial& trial, const FaultTrial& healthy) {
  const auto sign = std::ranges::find_if(kSignsOfCorruption, [&](const std::string& one) {
    return has_printed(trial.record, "stdout", one) && !has_printed(healthy.record, "stdout", one);
  });
  return outcome_of(trial) == "success" && sign != kSignsOfCorruption.end() ? std::optional(*sign) : std::nullopt;
}

Matcher matcher_without(const char* form, const std::string& text) {
  Problems none;
  const Node tree = Node::map("not", Node::map(form, Node::string(text)));
  return Matcher(Field(tree, "", none));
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

Findings findings_of(const FaultTrial& trial, const FaultTrial& healthy) {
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
  const std::string_view outcome = outcome_of(trial);
  if (outcome == "failure" && !record.timed_out && !failed) words.emplace_back("reported success");
  if (outcome == "success" && failed && !crashed) words.emplace_back("reported failure");
  if (sign_of_corruption(trial, healthy)) words.emplace_back("corrupted text");
  const std::optional<std::string> text = text_due(trial, healthy);
  if (text && !failed && !record.timed_out && !has_printed(record, "stdout", *text)) words.emplace_back("lost text");
  return {words};
}

Scenario scenario_showing(const FaultTrial& trial, const FaultTrial& healthy) {
  Scenario scenario = trial.file.scenario;
  Checks& expect = scenario.expect = {.err = matcher_without("regex", kLastWords), .leaks = 0};
  // The command may give up or go on, so the status of this run is the best guess.
  const bool must_fail =
      outcome_of(trial) == "failure" || (outcome_of(trial) == "either" && trial.record.exit != 0 &&
                                         !trial.record.timed_out && !is_among(trial.findings.words, "crashed"));
  expect.exit = ExitCheck{must_fail ? std::nullopt : std::optional(0)};
  if (died_by_accident(trial.record.exit) && must_fail) expect.exit = ExitCheck{1};
  if (const std::optional<std::string> text = text_due(trial, healthy)) expect.out = Matcher::containing({*text});
  if (const std::optional<std::string> sign = sign_of_corruption(trial, healthy))
    expect.out = matcher_without("contains", *sign);
  return scenario;
}

}  // namespace miscue
