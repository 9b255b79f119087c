#include "runner/scenario/checks.h"

#include <algorithm>

namespace miscue {
namespace {

When parse_call_filter(const Field& field) {
  if (field.node().find("state") != nullptr) field.fail("the state at the time of a call is not kept for checks");
  Fields fields(field);
  When when = parse_when(fields);
  when.use_as_check(field.problems());
  return when;
}

MessageFilter parse_received_filter(const Field& field) {
  MessageFilter filter = parse_message_filter(field, false);
  for (std::optional<Matcher>* matcher : {&filter.text, &filter.path, &filter.query}) {
    if (*matcher) (*matcher)->use_as_check(field.problems());
  }
  for (VariableCheck& header : filter.headers) {
    if (header.value) header.value->use_as_check(field.problems());
  }
  return filter;
}

/// Reads a map of agents, in which each has a number or a list of `{when, count}`.
template <typename Filter>
std::vector<CountCheck<Filter>> parse_counts(const Field& field, const std::vector<Agent>& agents,
                                             Filter (*parse_filter)(const Field&)) {
  require_some_check(field);
  std::vector<CountCheck<Filter>> checks;
  for (const auto& [key, value] : field.entries()) {
    const std::string name = key.string();
    const auto agent = std::ranges::find(agents, name, &Agent::name);
    if (agent == agents.end()) {
      field.problems().add_unknown(key.node(), "the scenario has no agent or server " + quote(name), names_of(agents));
    } else if (agent->is_server && std::is_same_v<Filter, When>) {
      // It has one process, however many requests it gets.
      field.fail(quote(name) + " is a server, which is not called", R"(count its requests with "received")");
    }
    if (value.is_scalar() || value.is_null()) {
      checks.push_back({.agent = name, .count = value.integer(0)});
      continue;
    }
    require_some_check(value);
    for (const Field& item : value.items()) {
      Fields fields(item);
      CountCheck<Filter>& check = checks.emplace_back(CountCheck<Filter>{name});
      if (const auto count = fields.require("count")) check.count = count->integer(0);
      if (const auto when = fields.find("when")) {
        check.when = parse_filter(*when);
        check.source.value = when->is_scalar() ? quote(when->node().text) : flow(when->node());
      }
    }
  }
  return checks;
}

/// Adds the key unless there are no checks.
template <typename Filter>
void write_counts(const char* key, const std::vector<CountCheck<Filter>>& checks, Node& map) {
  Node agents;
  for (const CountCheck<Filter>& check : checks) {
    Node item;
    if (check.when) {
      item.add("when", {.kind = Node::Kind::kMap});
      check.when->write(item.items.back());
    }
    item.add("count", Node::scalar(cat(check.count)));
    if (agents.find(check.agent) == nullptr) agents.add(check.agent, {.kind = Node::Kind::kList});
    agents.find(check.agent)->items.push_back(std::move(item));
  }
  if (!checks.empty()) map.add(key, std::move(agents));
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

Checks parse_checks(const Field& field, CheckTime time, const std::vector<Agent>& agents) {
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
  if (const auto calls = fields.find("calls")) checks.calls = parse_counts(*calls, agents, parse_call_filter);
  if (const auto got = fields.find("received")) checks.received = parse_counts(*got, agents, parse_received_filter);
  return checks;
}

Node write_checks(const Checks& checks) {
  Node map{.kind = Node::Kind::kMap};
  if (checks.exit) map.add("exit", Node::scalar(checks.exit->status ? cat(*checks.exit->status) : "nonzero"));
  map.add_any("timed_out", checks.timed_out);
  map.add_any("leaks", checks.leaks);
  if (checks.forced) map.add("order", Node::scalar(*checks.forced ? "forced" : "prevented"));
  map.add_any("stdout", checks.out);
  map.add_any("stderr", checks.err);
  // What a program prints reads better in quotes.
  for (const char* stream : {"stdout", "stderr"}) {
    if (Node* text = map.find(stream); text != nullptr && !do_quotes_matter(text->text)) text->quoted = true;
  }
  if (!checks.files.empty()) map.add("files", write_file_checks(checks.files));
  if (checks.command) map.add("command", Node::word(*checks.command));
  map.add_any("port", checks.port);
  write_counts("calls", checks.calls, map);
  write_counts("received", checks.received, map);
  return map;
}

}  // namespace miscue
