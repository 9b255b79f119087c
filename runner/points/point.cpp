#include "runner/points/point.h"

#include <seccomp.h>

#include <algorithm>
#include <array>

#include "fixture/base/units.h"

namespace miscue {
namespace {

constexpr size_t kMostPoints = 1000;

using Families = std::initializer_list<Family>;

/// A filter that can never hold would only show as a miss, after a whole run.
class Applicable {
 public:
  Applicable(Fields& fields, const Point& point) : fields_(fields), point_(point) {}

  /// The key's value, which only points of these families may have.
  std::optional<Field> only(const std::string& key, Families families) { return find(key, families, true); }
  std::optional<Field> except(const std::string& key, Families families) { return find(key, families, false); }

 private:
  std::optional<Field> find(const std::string& key, Families families, bool listed) {
    std::optional<Field> field = fields_.find(key);
    if (!field || point_.family == Family::kOther) return field;
    if (!point_.is_system_call()) {
      field->fail(cat("\"", key, "\" is for system calls"), point_.is_named() ? "add \"call\" to this point" : "");
    } else if (point_.family && (std::ranges::find(families, *point_.family) != families.end()) != listed) {
      const std::string& family = family_names()[static_cast<size_t>(*point_.family)];
      field->fail(cat("\"", key, "\" does not apply to \"call: ", family, "\""),
                  key == "path" ? "to pick a program, use \"process\" or \"exe\"" : "");
    }
    return field;
  }

  Fields& fields_;
  const Point& point_;
};

Strings syscall_names() {
  constexpr int kHighestNumber = 512;
  Strings names;
  for (int number = 0; number < kHighestNumber; ++number) {
    const std::unique_ptr<char, void (*)(void*)> name(seccomp_syscall_resolve_num_arch(SCMP_ARCH_NATIVE, number), free);
    if (name) names.emplace_back(name.get());
  }
  return names;
}

void parse_call(Fields& fields, Point& point) {
  const auto call = fields.find("call");
  if (call) {
    const auto found = std::ranges::find(family_names(), call->string());
    point.family = static_cast<Family>(found - family_names().begin());
    if (found == family_names().end()) {
      const std::string message = quote(call->node().text) + " is not a family of calls";
      if (seccomp_syscall_resolve_name(call->node().text.c_str()) < 0) {
        call->problems().add_unknown(call->node(), message, family_names());
      } else {
        const auto family = nearest(call->node().text, family_names());
        call->fail(message, cat("write ", family ? cat("\"call: ", *family, "\", or ") : "",
                                "\"syscall: ", call->node().text, "\" for that one system call"));
      }
    }
  }
  if (const auto syscall = fields.find("syscall")) {
    point.syscall = syscall->string();
    if (seccomp_syscall_resolve_name(point.syscall.c_str()) < 0) {
      syscall->problems().add_unknown(syscall->node(), "this machine has no system call " + quote(point.syscall),
                                      syscall_names());
    }
  }
}

void parse_code(Fields& fields, Point& point) {
  const auto function = fields.find("function");
  const auto line = fields.find("line");
  const auto library = fields.find("library");
  if (library && !function && !line) library->fail(R"("library" is for a point that has "function" or "line")");
  if (!function && !line) return;
  CodePlace& code = point.code.emplace(CodePlace{(function ? *function : *line).text()});
  if (library) code.library = library->path();
  if (function && function->is("")) function->expected("the name of a function");
  if (function || !line->is_scalar()) return;
  const size_t colon = code.name.source.rfind(':');
  const int64_t number = parse_integer(code.name.source.substr(colon + 1)).value_or(0);
  if (colon == 0 || colon == std::string::npos || number < 1 || number > kLargestCount)
    return line->expected("a file and a line, such as queue.cpp:42");
  code.name.source.resize(colon);
  code.line = static_cast<int>(number);
}

void require_one_selector(const Field& point) {
  const Node* first = nullptr;
  for (const Node& key : point.node().keys) {
    constexpr std::array kSelectors = {"call", "syscall", "function", "line", "link"};
    if (std::ranges::count(kSelectors, key.text) == 0) continue;
    if (first != nullptr)
      point.problems().add(key, cat("a point has ", quote(first->text), " or ", quote(key.text), ", not both"));
    first = &key;
  }
}

std::variant<int64_t, double> parse_return_value(const Field& field) {
  if (field.is_null() || field.is("false")) return int64_t{0};
  if (field.is("true")) return int64_t{1};
  const std::string text = field.string();
  if (const auto whole = parse_integer(text)) return *whole;
  char* end = nullptr;
  errno = 0;
  std::variant<int64_t, double> value;
  if (text.starts_with("0x")) {
    value = static_cast<int64_t>(std::strtoull(text.c_str(), &end, 16));
  } else if (contains(text, ".")) {
    value = std::strtod(text.c_str(), &end);
  }
  if (field.is_scalar() && (end == nullptr || *end != '\0' || errno != 0))
    field.expected("a whole number, true, false, null, or a number with a point for a double");
  return value;
}

void parse_filters(Fields& fields, Point& point) {
  using enum Family;
  Applicable filter(fields, point);
  if (const auto path = filter.except("path", {kSpawn, kThread, kExit, kWait, kKill, kSleep}))
    point.path = path->path();
  if (const auto fd = filter.only("fd", {kRead, kWrite, kClose, kList, kTruncate, kChmod, kSync, kLock, kUnlock, kBind,
                                         kListen, kAccept, kConnect})) {
    point.fd = static_cast<int>(fd->integer(0));
  }
  if (const auto port = filter.only("port", {kRead, kWrite, kClose, kBind, kListen, kAccept, kConnect})) {
    point.port = port->port();
  }
  if (const auto stream = filter.only("stream", {kRead, kWrite, kClose})) point.stream = stream->boolean();
  if (const auto data = filter.only("data", {kWrite})) point.data.emplace(*data);
  if (const auto mode = filter.only("mode", {kOpen})) {
    point.mode = static_cast<OpenMode>(mode->one_of({"read", "write", "create"}));
  }
  if (const auto result = filter.except("result", {kExit})) {
    point.result = result->is("ok") ? 0 : result->error_number();
  }
  if (const auto process = fields.find("process")) point.process.emplace(*process);
  if (const auto exe = fields.find("exe")) point.exe = exe->path();
  if (const auto thread = fields.find("thread")) point.thread = thread->text();
}

Inject parse_inject(const Field& field, const Point& point) {
  if (point.traffic && field.is_scalar()) return {.fault = parse_mishap(field, *point.traffic)};
  if (field.node().keys.empty() && !field.is_scalar()) {
    field.expected(point.traffic ? "one of delay, drop, duplicate, cut and reset"
                   : point.code  ? "one of delay, return and signal"
                                 : "one of delay, error, short and signal");
  }
  Fields fields(field);
  Applicable change(fields, point);
  Inject inject;
  if (const auto delay = fields.find("delay")) inject.delay = delay->duration();
  if (point.traffic) {
    inject.fault = parse_mishap(fields, *point.traffic);
    return inject;
  }
  if (const auto value = fields.find("return")) {
    inject.value = parse_return_value(*value);
    if (!point.code || point.code->line != 0) value->fail(R"("return" is for a point that has "function")");
  }
  if (const auto signal = fields.find("signal")) inject.signal = signal->signal();
  if (const auto most = change.only("short", {Family::kRead, Family::kWrite})) inject.most_bytes = most->size();
  if (const auto error = change.except("error", {Family::kExit})) {
    inject.error = error->error_number();
    if (inject.most_bytes) error->fail("an operation cannot both fail and be short");
    if (point.result && point.result != inject.error) error->fail("with this error, \"result\" can never match");
  }
  return inject;
}

}  // namespace

const Strings& family_names() {
  static const Strings names = {"open",   "stat",    "read",     "write",  "close", "list", "rename", "link", "unlink",
                                "mkdir",  "rmdir",   "truncate", "chmod",  "sync",  "lock", "unlock", "bind", "listen",
                                "accept", "connect", "spawn",    "thread", "exec",  "exit", "wait",   "kill", "sleep"};
  return names;
}

PointTable::PointTable(const std::optional<Field>& points, AgentNames agent_names, std::vector<Link> links)
    : agent_names_(std::move(agent_names)), links_(std::move(links)) {
  if (!points) return;
  const std::vector<MapEntry> entries = points->entries();
  if (entries.size() > kMostPoints) {
    points->fail(cat("there are more points than the limit of ", kMostPoints));
    return;
  }
  // Names first, because a point may refer to one further down.
  for (const MapEntry& entry : entries) points_.push_back({.name = entry.key.string()});
  for (size_t id = 0; id < entries.size(); ++id) {
    Point point = parse(entries[id]);
    points_[id] = std::move(point);
  }
}

Point PointTable::parse(const MapEntry& entry) {
  Fields fields(entry.value);
  Point point{.name = entry.key.node().text, .selector = entry.value.is_null() ? "{}" : flow(entry.value.node())};
  require_one_selector(entry.value);
  parse_call(fields, point);
  parse_code(fields, point);
  if (const auto link = fields.find("link")) {
    point.traffic = parse_traffic(*link, fields, links_);
  } else {
    parse_filters(fields, point);
    point.same_as = parse_relative(fields.find("same_as"), point.name);
    point.other_than = parse_relative(fields.find("other_than"), point.name);
  }
  if (const auto inject = fields.find("inject")) point.inject = parse_inject(*inject, point);
  if (const auto nth = fields.find("nth")) {
    point.every = nth->is("every");
    if (!point.every) point.nth = nth->integer(1);
    if (point.every && !point.inject) nth->fail(R"("nth: every" is for a point that has "inject")");
  }
  const auto in_agent = std::ranges::find(agent_names_, point.name, &AgentNames::value_type::first);
  if (in_agent != agent_names_.end()) {
    point.optional = in_agent->second;
    if (!point.is_named()) entry.key.fail("an agent has a hold or a mark of this name", "rename one of the two");
  }
  if (const auto optional = fields.find("optional")) point.optional = optional->boolean();
  return point;
}

std::optional<PointId> PointTable::parse_relative(const std::optional<Field>& field, const std::string& own_name) {
  if (!field) return std::nullopt;
  const std::optional<PointId> id = find(field->string());
  if (!id) {
    field->problems().add_unknown(
        field->node(), cat(field->label(), " names ", quote(field->node().text), ", but no point has that name"),
        names());
  } else if (field->is(own_name)) {
    field->fail(field->label() + " needs another point than this one");
  }
  return id;
}

std::optional<PointId> PointTable::find(const std::string& name) {
  const auto declared = std::ranges::find(points_, name, &Point::name);
  if (declared != points_.end()) return declared - points_.begin();
  const auto in_agent = std::ranges::find(agent_names_, name, &AgentNames::value_type::first);
  if (in_agent == agent_names_.end()) return std::nullopt;
  points_.push_back({.name = name, .selector = "(a hold or a mark)", .optional = in_agent->second});
  return points_.size() - 1;
}

Strings PointTable::names() const {
  Strings names;
  for (const Point& point : points_) names.push_back(point.name);
  for (const auto& [name, optional] : agent_names_) {
    if (std::ranges::find(names, name) == names.end()) names.push_back(name);
  }
  return names;
}

}  // namespace miscue
