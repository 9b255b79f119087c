#include "runner/scenario/checks.h"

#include <algorithm>

namespace miscue {
namespace {

/// Calls `add` for each count in a map of agents, where an agent has a number or a list of `{when, count}`.
template <typename Add>
void parse_counts(const Field& field, const Strings& agents, Add add) {
  require_some_check(field);
  for (const auto& [key, value] : field.entries()) {
    const std::string agent = key.string();
    if (std::ranges::find(agents, agent) == agents.end()) {
      field.problems().add_unknown(key.node(), "the scenario has no agent or server " + quote(agent), agents);
    }
    if (value.is_scalar() || value.is_null()) {
      add(agent, std::nullopt, value.integer(0));
      continue;
    }
    require_some_check(value);
    for (const Field& item : value.items()) {
      Fields fields(item);
      const auto count = fields.require("count");
      add(agent, fields.find("when"), count ? count->integer(0) : 0);
    }
  }
}

CallsCheck parse_calls(const std::string& agent, const std::optional<Field>& when, int64_t count) {
  if (!when) return {.agent = agent, .count = count};
  if (when->node().find("state") != nullptr) when->fail("the state at the time of a call is not kept for checks");
  Fields fields(*when);
  CallsCheck check{agent, parse_when(fields), count, flow(when->node())};
  check.when.use_as_check(when->problems());
  return check;
}

ReceivedCheck parse_received(const std::string& agent, const std::optional<Field>& when, int64_t count) {
  if (!when) return {.agent = agent, .count = count};
  ReceivedCheck check{agent, parse_message_filter(*when, false), count};
  for (Matcher& matcher : check.when.text) matcher.use_as_check(when->problems());
  for (std::optional<Matcher>* matcher : {&check.when.path, &check.when.query}) {
    if (*matcher) (*matcher)->use_as_check(when->problems());
  }
  for (VariableCheck& header : check.when.headers) {
    if (header.value) header.value->use_as_check(when->problems());
  }
  return check;
}

void parse_outcome(Fields& fields, CheckTime time, Checks& checks) {
  const auto find = [&](const std::string& key) {
    std::optional<Field> field = fields.find(key);
    if (field && time == CheckTime::kDuringRun) field->fail(field->label() + " is known only when the run has ended");
    return field;
  };
  if (const auto exit = find("exit")) {
    checks.exit.emplace();
    if (!exit->is("nonzero")) checks.exit->status = static_cast<int>(exit->integer(0, UINT8_MAX));
  }
  if (const auto timed_out = find("timed_out")) checks.timed_out = timed_out->boolean();
  if (const auto leaks = find("leaks")) checks.leaks = leaks->integer(0);
  if (const auto order = find("order")) checks.forced = order->one_of({"forced", "prevented"}) == 0;
}

}  // namespace

std::string parse_check_command(const Field& field) {
  std::string script = field.string();
  const auto says_nothing = [](std::string_view line) {
    const size_t first = line.find_first_not_of(" \t\r");
    return first == std::string::npos || line[first] == '#';
  };
  if (field.is_scalar() && std::ranges::all_of(split(script, '\n'), says_nothing))
    field.fail(field.label() + " has no command in it, so it checks nothing");
  return script;
}

Checks parse_checks(const Field& field, CheckTime time, const Strings& agents) {
  // An empty "expect" still asks for status 0.
  if (time == CheckTime::kDuringRun) require_some_check(field);
  Fields fields(field);
  Checks checks;
  parse_outcome(fields, time, checks);
  if (const auto out = fields.find("stdout")) checks.out.emplace(*out).use_as_check(field.problems());
  if (const auto err = fields.find("stderr")) checks.err.emplace(*err).use_as_check(field.problems());
  if (const auto files = fields.find("files")) checks.files = parse_file_checks(*files);
  if (const auto command = fields.find("command")) checks.command = parse_check_command(*command);
  if (const auto port = fields.find("port")) checks.port = port->port();
  if (const auto calls = fields.find("calls")) {
    parse_counts(*calls, agents, [&](const std::string& agent, const std::optional<Field>& when, int64_t count) {
      checks.calls.emplace_back(parse_calls(agent, when, count)).place = calls->node().place;
    });
  }
  if (const auto received = fields.find("received")) {
    parse_counts(*received, agents, [&](const std::string& agent, const std::optional<Field>& when, int64_t count) {
      checks.received.push_back(parse_received(agent, when, count));
    });
  }
  return checks;
}

}  // namespace miscue
