#include <re2/re2.h>
#include <sys/wait.h>

#include <algorithm>

#include "fixture/base/json.h"
#include "runner/commands/record/recording.h"
#include "runner/commands/record/variables.h"
#include "runner/scenario/write.h"
#include "runner/scenario/yaml.h"
#include "runner/secrets/secrets.h"

namespace miscue {
namespace {

using Happened = Recording::Event::Kind;

Node node_of(const Json& value) {
  if (value.is_null()) return {};
  if (value.is_primitive()) return value.is_string() ? Node::string(value) : Node::scalar(dump(value));
  Node node{.kind = value.is_array() ? Node::Kind::kList : Node::Kind::kMap};
  for (const auto& [key, item] : value.items()) {
    if (value.is_object()) node.keys.push_back(Node::string(key));
    node.items.push_back(node_of(item));
  }
  return node;
}

Node list_of(StepList::const_iterator first, StepList::const_iterator last) {
  Node list{.kind = Node::Kind::kList, .items = {first, last}};
  std::erase_if(list.items, [](const Node& step) { return step.kind == Node::Kind::kNull; });
  return list;
}

class ScriptWriter {
 public:
  /// Without `as_json`, every line is written as text.
  ScriptWriter(const Recording& recording, const Secrets& secrets, bool as_json)
      : recording_(recording), secrets_(secrets), as_json_(as_json), variables_(recording, steps_) {
    for (const Happened kind : {Happened::kInput, Happened::kOut, Happened::kErr})
      flow_of(kind).all = recording.text(kind);
  }

  Node write() {
    for (const Recording::Event& event : recording_.events) take(event);
    write_half_lines();
    const int status = recording_.wait_status;
    const bool died_of_last_signal = WIFSIGNALED(status) && !signals_.empty() &&
                                     signals_.back().number == WTERMSIG(status) &&
                                     signals_.back().after == std::prev(steps_.end());
    if (recording_.is_cut) {
      // With the real call's status here, a part of the call would pass for all of it.
      steps_.push_back(Node::map("run", Node::string("echo the recording ends before the call did; exit 1")));
    } else if (died_of_last_signal) {
      signals_.pop_back();
      steps_.push_back(Node::scalar("hold"));
    } else {
      steps_.push_back(WIFSIGNALED(status) ? Node::map("die", Node::scalar(signal_name(WTERMSIG(status))))
                                           : Node::map("exit", Node::scalar(cat(WEXITSTATUS(status)))));
    }
    nest_signals();
    return list_of(steps_.begin(), steps_.end());
  }

 private:
  /// One stream: how much of it has come, and how much of that has become steps.
  struct Flow {
    std::string all;
    size_t seen = 0;
    size_t done = 0;

    std::optional<std::string> next_line() {
      const size_t end = std::string_view(all).substr(0, seen).find('\n', done);
      if (end == std::string::npos) return std::nullopt;
      const size_t start = std::exchange(done, end + 1);
      return all.substr(start, end - start);
    }
    std::string rest() { return all.substr(done, seen - done); }
  };

  struct Signal {
    int number;
    StepList::iterator after;
  };

  Flow& flow_of(Happened kind) { return flows_.at(static_cast<size_t>(kind)); }

  void take(const Recording::Event& event) {
    if (event.kind == Happened::kInputEnd) return end_input();
    if (event.kind == Happened::kSignal || event.kind == Happened::kInput) write_half_lines();
    if (event.kind == Happened::kSignal) return signals_.push_back({event.signal, std::prev(steps_.end())});
    Flow& flow = flow_of(event.kind);
    flow.seen += event.bytes.size();
    while (const std::optional<std::string> line = flow.next_line()) {
      event.kind == Happened::kInput ? read_line(masked_line(*line)) : print_line(event.kind, masked_line(*line));
    }
  }

  /// Where a secret is a number in JSON, only a number can stand for it.
  [[nodiscard]] std::string masked_line(const std::string& line) const {
    std::string masked = secrets_.mask(line);
    const bool is_broken = masked != line && parse_json(line).is_structured() && !parse_json(masked).is_structured();
    return is_broken ? secrets_.mask(line, "0") : masked;
  }

  /// Such as a question that is waiting for its answer.
  void write_half_lines() {
    for (const Happened kind : {Happened::kOut, Happened::kErr}) {
      Flow& flow = flow_of(kind);
      const bool is_whole = flow.seen == flow.all.size() ||
                            (!continues_character(flow.all[flow.seen]) && !secrets_.spans(flow.all, flow.seen));
      if (flow.done == flow.seen || !is_whole) continue;
      const std::string text = variables_.in(secrets_.mask(flow.rest()));
      flow.done = flow.seen;
      Node bytes = Node::string(text);
      if (kind == Happened::kErr) {
        bytes = Node::map("text", std::move(bytes));
        bytes.add("to", Node::scalar("stderr"));
      }
      add_output(Node::map("write", std::move(bytes)));
    }
  }

  void add_output(Node step) {
    steps_.push_back(std::move(step));
    prose_.clear();
  }

  void read_line(std::string line) {
    if (line.ends_with('\r')) line.pop_back();
    const Json message = parse_json(line);
    if (message.is_object()) return await_message(message);
    // The agent passes over empty lines.
    if (line.empty()) return;
    prose_.push_back(steps_.insert(steps_.end(), Node::map("await", Node::map("regex", Node::string(".")))));
    find_given_in(line);
  }

  void find_given_in(const std::string& line) {
    static const RE2 plain_word("\\pL+:?");
    std::string before = "^";
    for (const std::string_view word : split(line, ' ')) {
      variables_.given(std::string(word), false, Node::map("stdin", Node::string(before + R"( *(\S+))")));
      before = RE2::FullMatch(std::string(word), plain_word) ? std::string(word) : " ";
    }
  }

  /// A message is told by its kind, so that a replay takes other ids and other prompts.
  void await_message(const Json& message) {
    Json kind = Json::object();
    for (const char* path : {"method", "type", "subtype", "request.subtype"}) {
      if (const Json* value = find_path(message, path); value != nullptr && value->is_string())
        kind[path] = variables_.in(*value);
    }
    const Json* id = find_path(message, "id");
    if (kind.empty() && id != nullptr && id->is_number()) kind["id"] = *id;
    steps_.push_back(Node::map("await", kind.empty() ? Node::string("{") : Node::map("json", node_of(kind))));
    last_await_ = std::prev(steps_.end());
    prose_.clear();
    if (id != nullptr && message.contains("method")) requests_[dump(*id)] = {last_await_, message.contains("jsonrpc")};
    find_given_in(message, "");
  }

  void find_given_in(const Json& value, const std::string& path) {
    if (value.is_string()) {
      const bool is_id = path == "id" || path.ends_with(".id") || path.ends_with("_id") || path.ends_with("Id") ||
                         path.ends_with("ID");
      return variables_.given(value, is_id, Node::map("json", Node::string(path)));
    }
    if (!value.is_structured()) return;
    for (const auto& [key, item] : value.items()) find_given_in(item, path.empty() ? key : cat(path, ".", key));
  }

  /// Lines of text that lead up to the end of the input are one prompt, of any length.
  void end_input() {
    Flow& input = flow_of(Happened::kInput);
    read_line(secrets_.mask(input.rest()));
    input.done = input.seen;
    if (input.all.empty()) return;
    const Node await_end = Node::map("await", Node::map("eof", Node::scalar("true")));
    if (prose_.empty()) return steps_.push_back(await_end);
    // They are emptied and not erased, since a variable may yet be defined after one.
    for (const StepList::iterator step : prose_) *step = {};
    *prose_.front() = await_end;
  }

  void print_line(Happened kind, const std::string& line) {
    Json message = kind == Happened::kOut && as_json_ ? parse_json(line) : Json();
    if (!message.is_structured() || dump(message) != line) {
      return add_output(Node::map(kind == Happened::kOut ? "say" : "warn", Node::string(variables_.in(line))));
    }
    const bool is_answer = message.contains("id") && !message.contains("method");
    const auto request = is_answer ? requests_.find(dump(message["id"])) : requests_.end();
    if (request == requests_.end()) return add_output(Node::map("emit", with_variables(message)));

    const auto [await, has_version] = request->second;
    const std::string outcome = message.contains("error") ? "error" : "result";
    Json plain = has_version ? Json{{"jsonrpc", "2.0"}} : Json::object();
    plain["id"] = message["id"];
    plain[outcome] = message.value(outcome, Json());
    if (await == last_await_ && prose_.empty() && dump(plain) == line) {
      return add_output(Node::map(outcome == "error" ? "reply_error" : "reply", with_variables(message[outcome])));
    }
    message["id"] = nullptr;
    Node answer = with_variables(message);
    *answer.find("id") =
        Node::string(variables_.capture_after(await, "request", Node::map("json", Node::string("id"))));
    add_output(Node::map("emit", std::move(answer)));
  }

  Node with_variables(const Json& value) { return node_of(parse_json(variables_.in(dump(value)))); }

  /// What followed a signal becomes its handler. That is set before the step which the sender may have waited for.
  void nest_signals() {
    for (auto signal = signals_.rbegin(); signal != signals_.rend(); ++signal) {
      const auto rest = std::next(signal->after);
      Node handler = Node::map("on_signal", Node::map(signal_name(signal->number), list_of(rest, steps_.end())));
      steps_.erase(rest, steps_.end());
      const auto earlier = std::next(signal) != signals_.rend() ? std::next(signal)->after : steps_.begin();
      steps_.insert(signal->after == earlier ? steps_.end() : signal->after, std::move(handler));
      steps_.push_back(Node::map("hold", Node::map("optional", Node::scalar("true"))));
    }
  }

  const Recording& recording_;
  const Secrets& secrets_;
  bool as_json_;
  StepList steps_{Node()};
  RecordedVariables variables_;
  std::array<Flow, 3> flows_;
  /// The awaits of the lines of text that have been read since the last output.
  std::vector<StepList::iterator> prose_;
  StepList::iterator last_await_ = steps_.end();
  /// By id: the step that awaited a request, and whether the request had "jsonrpc".
  std::map<std::string, std::pair<StepList::iterator, bool>> requests_;
  std::vector<Signal> signals_;
};

Secrets secrets_in(const Recording& recording) {
  Secrets secrets;
  for (const Happened stream : {Happened::kInput, Happened::kOut, Happened::kErr})
    secrets.find_in(recording.text(stream));
  secrets.find_in(join(recording.command, " "));
  for (const auto& [name, value] : recording.environment) secrets.find_in_variable(name, value);
  return secrets;
}

/// Leaves out what surely cannot fit: each line is at least three values.
Recording first_part(Recording recording) {
  size_t lines = 0;
  size_t bytes = 0;
  const auto past = std::ranges::find_if(recording.events, [&](const Recording::Event& event) {
    lines += event.kind == Happened::kInput ? 0 : std::ranges::count(event.bytes, '\n');
    bytes += event.kind == Happened::kInput ? 0 : event.bytes.size();
    return 3 * lines > kMostValues || bytes > kLargestFile;
  });
  recording.is_cut = recording.is_cut || past != recording.events.end();
  recording.events.erase(past, recording.events.end());
  return recording;
}

}  // namespace

Script write_script(const Recording& whole) {
  // A first line with the name of the program, and a last one with a checksum.
  constexpr size_t kRoomForComments = 2 * kKiB;
  Script script;
  const Secrets secrets = secrets_in(whole);
  Recording recording = first_part(whole);
  for (bool as_json = true;; as_json = false) {
    Problems problems;
    const Node steps = ScriptWriter(recording, secrets, as_json).write();
    script.scenario.agents = {parse_agent("", {steps, "the agent", problems})};
    if (problems.empty() && fits_in_a_file(script.scenario, kRoomForComments)) break;
    if (as_json) continue;
    if (recording.events.empty()) throw std::runtime_error("the call cannot be written as a scenario");
    recording.is_cut = true;
    recording.events.resize(recording.events.size() * 3 / 4);
  }
  for (const Happened stream : {Happened::kOut, Happened::kErr}) {
    if (!is_utf8(recording.text(stream))) script.warnings.emplace_back("bytes that are not UTF-8 have become U+FFFD");
  }
  script.is_cut = recording.is_cut;
  if (script.is_cut)
    script.warnings.emplace_back("the call said more than a scenario can hold, so a replay fails where the file ends");
  return script;
}

}  // namespace miscue
