#pragma once

#include <algorithm>
#include <random>

#include "runner/scenario/scenario.h"
#include "runner/scenario/yaml.h"

namespace miscue::test {

/// Makes valid scenarios as code does, without the reader, from texts that YAML easily gets wrong.
class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {}

  Scenario scenario() {
    Scenario it{.name = flip() ? words() : "", .run = command(), .cwd = maybe(&Generator::path)};
    for (const std::string& name : names("VAR_")) it.env.emplace_back(name, flip() ? text() : Text());
    it.private_home = flip();
    it.isolates_network = flip();
    it.browser = flip();
    for (const std::string& name : names("dir/file ")) it.files.push_back({{name}, flip() ? words() : ""});
    for (size_t count = below(3); count > 0; --count) it.setup.push_back(command());
    add_agents(it);
    for (const std::string& name : names("link-"))
      it.links.push_back({name, flip() ? std::optional(Text{"ws://localhost:80/a"}) : std::nullopt, flip()});
    for (const std::string& name : names("service ")) it.services.push_back({name, command(), checks(it, false)});
    add_points(it);
    add_order(it);
    it.expect = checks(it, true);
    if (!it.expect.exit) it.expect.exit = ExitCheck{0};
    if (Checks shows = checks(it, true); shows != Checks()) it.bug = {shows, flip()};
    if (flip()) it.timeout = duration();
    it.patience = maybe(&Generator::duration);
    return it;
  }

 private:
  size_t below(size_t end) { return random_() % end; }
  bool flip() { return below(2) == 0; }
  template <typename Value>
  Value one_of(std::initializer_list<Value> values) {
    return values.begin()[below(values.size())];
  }
  template <typename Value>
  std::optional<Value> maybe(Value (Generator::*make)()) {
    return below(3) == 0 ? std::optional((this->*make)()) : std::nullopt;
  }

  Strings names(const std::string& start) {
    Strings all;
    for (size_t count = below(3); count > 0; --count) all.push_back(cat(start, count));
    return all;
  }

  std::string words() {
    std::string all;
    for (size_t count = 1 + below(2); count > 0; --count) {
      all += one_of<const char*>({"plain", "two words", "true", "null",  "~",   "12",    "0x1F", "1e3",  "-",
                                  "- a",   "? b",       "a: b", "a, b",  "[",   "]",     "{}",   "a #b", "*",
                                  "&a",    "!",         "|",    ">",     "%",   "@",     "`",    "'",    "\"",
                                  "\\",    " x ",       "x\n",  "\n\nx", "\tx", "x\r\n", "\x01", "é",    "日本",
                                  "😀",     "<<",        "---",  "...",   "=",   "$a",    "${"});
    }
    return all;
  }

  Text text() { return below(4) == 0 ? Text{one_of({"${HOME}", "${A:-b c}/d"})} : Text::literal(words()); }
  Text path() { return {"a/" + text().source}; }
  Text port() { return {one_of({"0", "8080", "${API_PORT}"})}; }
  int64_t count() { return one_of<int64_t>({0, 1, 2, kLargestCount}); }
  Duration duration() { return Duration(one_of<int64_t>({1, 999, 1000, 1'500'001, 60'000'000, 31'535'999'999'999})); }
  int signal() { return one_of({SIGKILL, SIGTERM, SIGUSR1}); }

  Command command() { return flip() ? Command{words()} : Command{.args = {text(), text()}}; }

  /// A matcher and an agent are small programs, whose values are their trees.
  static Node tree(const std::string& yaml) {
    Problems problems;
    return read_yaml(yaml, problems).value();
  }

  Matcher matcher() {
    if (flip()) return Matcher::containing(flip() ? Strings{words()} : Strings{words(), words()});
    Problems problems;
    const Node node = tree(one_of({"{is: ''}", R"({regex: '^a\d+$'})", "{not: [a, {is: b}]}", "{json: {a: 1, b: '1'}}",
                                   "json:\n  id: ${call}\n  text: '${call}'\n  list: [true, 'true', ~]"}));
    return Matcher(Field(node, "", problems));
  }

  /// Nothing asks for absence, and the empty matcher for presence.
  std::optional<Matcher> presence() { return flip() ? maybe(&Generator::matcher) : Matcher(); }

  std::vector<VariableCheck> variables() {
    std::vector<VariableCheck> checks;
    for (const std::string& name : names("x-name")) checks.push_back({name, presence()});
    return checks;
  }

  When call_filter() {
    When when{maybe(&Generator::matcher), maybe(&Generator::matcher), maybe(&Generator::matcher), variables()};
    when.calls.resize(below(3), 2);
    return when;
  }

  MessageFilter message_filter() {
    MessageFilter filter{
        .query = maybe(&Generator::matcher), .headers = variables(), .text = maybe(&Generator::matcher)};
    for (const std::string& name : names("turn/")) filter.methods.push_back({name});
    if (flip()) filter.path_glob = {"/v1/*"};
    if (!filter.path_glob && flip()) filter.path = Matcher::containing({words(), words()});
    return filter;
  }

  Checks checks(const Scenario& scenario, bool is_at_end) {
    Checks it{maybe(&Generator::matcher), maybe(&Generator::matcher)};
    for (const std::string& name : names("${MISCUE_TMP}/")) it.files.push_back({{name}, presence()});
    for (const Agent& agent : scenario.agents) {
      while (!agent.is_server && flip()) it.calls.push_back({agent.name, maybe(&Generator::call_filter), count()});
      while (flip()) it.received.push_back({agent.name, maybe(&Generator::message_filter), count()});
    }
    it.port = maybe(&Generator::port);
    if (flip()) it.command = "test " + words();
    if (!is_at_end) return it;
    if (flip()) it.exit = ExitCheck{flip() ? std::optional(one_of({0, 3, 255})) : std::nullopt};
    it.timed_out = maybe(&Generator::flip);
    it.leaks = maybe(&Generator::count);
    it.forced = maybe(&Generator::flip);
    return it;
  }

  void add_agents(Scenario& scenario) {
    Problems problems;
    for (const std::string& name : names("agent-")) {
      const Node script = tree(one_of({"[say: hello, {hold: kept, optional: true}]", "- emit:\n    n: ${call}",
                                       "{dialect: codex-exec, calls: [{when: {args: resume}, do: [mark: kept]}]}"}));
      scenario.agents.push_back(parse_agent(name, {script, "", problems}));
    }
    for (const std::string& name : names("server-"))
      scenario.agents.push_back(parse_server(name, {tree("[message: hi]"), "", problems}));
  }

  Point system_call() {
    SyscallSelector call{one_of({Family::kOpen, Family::kWrite})};
    const bool writes = call.family == Family::kWrite;
    if (flip()) call = {.syscall = "pwrite64"};
    call.path = maybe(&Generator::path);
    if (flip()) call.result = one_of({0, ENOENT});
    if (!writes && flip()) call.mode = one_of({OpenMode::kRead, OpenMode::kWrite, OpenMode::kCreate});
    if (writes) {
      if (flip()) call.fd = one_of({0, 7});
      call.stream = maybe(&Generator::flip);
      call.port = maybe(&Generator::port);
      call.data = maybe(&Generator::matcher);
    }
    Point point{.selector = call};
    if (writes && flip()) point.inject = {.fault = SyscallSelector::Fault{.most_bytes = count()}};
    if (!call.result && flip()) point.inject = {.fault = SyscallSelector::Fault{ENOSPC}};
    return point;
  }

  Point place_in_code() {
    using enum CodeSelector::Kind;
    using Fault = CodeSelector::Fault;
    if (flip()) {
      Point point{.selector = CodeSelector{.name = text(), .library = maybe(&Generator::path)}};
      if (flip())
        point.inject = {.fault = one_of<Fault>({{int64_t{-1}}, {int64_t{1} << 40U}, {2.0}, {0.1}, {1e100}, {-1e-9}})};
      return point;
    }
    CodeSelector place{one_of({kLine, kAwait}), {}, flip() ? 0 : 42};
    place.name.source = text().source + (place.kind == kAwait ? ".ts" : ".go");
    if (place.line == 0) place.code = Matcher::containing({"total" + words()});
    if (place.line == 0) place.within = maybe(&Generator::text);
    Point point{.selector = place};
    if (place.kind == kLine && flip()) point.inject = {.fault = Fault{.select_case = 2}};
    return point;
  }

  Point traffic(const Link& link) {
    using enum Traffic;
    LinkSelector it{link.name, link.speaks_http ? one_of({kConnection, kRequest, kResponse, kMessage}) : kConnection};
    if (it.kind != kConnection) it.filter = message_filter();
    if (it.kind == kResponse && flip()) it.status = 404;
    if (it.kind == kMessage && flip()) it.from = one_of({Side::kClient, Side::kServer});
    if (it.kind == kMessage) it.event = maybe(&Generator::text);
    Point point{.selector = it};
    using enum LinkFault::Kind;
    if (flip()) point.inject = {.fault = one_of<LinkFault>({{kDrop}, {kReset}, {kCut, 0}, {kCut, 17}})};
    if (it.kind == kMessage && flip()) point.inject = {.fault = LinkFault{kDuplicate}};
    return point;
  }

  void pick_actor(Point& point, size_t earlier) {
    point.process = maybe(&Generator::matcher);
    point.exe = maybe(&Generator::path);
    point.thread = maybe(&Generator::text);
    for (const Relation& relation : kRelations) {
      if (earlier > 0 && flip()) point.*relation.relative = below(earlier);
    }
    if (point.inject) point.inject->signal = maybe(&Generator::signal);
  }

  void add_points(Scenario& scenario) {
    if (flip()) scenario.points.push_back({.name = "kept", .optional = flip()});
    for (size_t left = below(5); left > 0; --left) {
      Point point = flip() ? system_call() : flip() ? place_in_code() : Point();
      if (!scenario.links.empty() && flip()) point = traffic(scenario.links[below(scenario.links.size())]);
      point.name = cat(words(), left);
      if (!point.inject && flip()) point.inject.emplace();
      if (point.inject && flip()) point.inject->delay = duration();
      if (point.traits().has_actor) pick_actor(point, scenario.points.size());
      point.every = point.inject && below(4) == 0;
      point.nth = point.every ? 1 : 1 + std::min(count(), kLargestCount - 1);
      point.optional = flip();
      scenario.points.push_back(std::move(point));
    }
  }

  Entry action(const Scenario& scenario) {
    const std::string service = scenario.services.empty() ? "" : scenario.services.front().name;
    if (!service.empty() && flip()) return flip() ? Entry(action::Restart{service}) : action::Kill{service, signal()};
    if (Checks until = checks(scenario, false); until != Checks() && flip()) return action::Until{until};
    return one_of<Entry>({action::Run{words()}, action::Sleep{duration()}, action::Kill{matcher(), signal()}});
  }

  /// Each point stands in one list, with its stages in turn, so that no order contradicts itself.
  void add_order(Scenario& scenario) {
    scenario.order.resize(below(3), {action(scenario)});
    for (PointId id = 0; id < scenario.points.size() && !scenario.order.empty(); ++id) {
      std::vector<Entry>& list = scenario.order[below(scenario.order.size())];
      for (const Stage stage : {Stage::kReached, Stage::kBlocked, Stage::kDone, Stage::kReturned}) {
        if (!scenario.points[id].every && flip()) list.emplace_back(Moment{id, stage});
      }
      if (scenario.points[id].traits().has_actor && flip()) list.emplace_back(action::Kill{id, signal()});
      if (flip()) list.push_back(action(scenario));
    }
  }

  std::mt19937 random_;
};

}  // namespace miscue::test
