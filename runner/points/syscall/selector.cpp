#include "runner/points/syscall/selector.h"

#include <algorithm>

#include "fixture/base/units.h"
#include "runner/linux/tracer/syscall_table.h"

namespace miscue {
namespace {

/// Finds the keys that only some families take, and reports one that this family does not.
struct FamilyKeys {
  Fields& fields;
  std::optional<Family> family;

  std::optional<Field> only(const char* key, std::initializer_list<Family> list) { return find(key, list, true); }
  std::optional<Field> except(const char* key, std::initializer_list<Family> list) { return find(key, list, false); }

  std::optional<Field> find(std::string_view key, std::initializer_list<Family> list, bool is_listed) {
    std::optional<Field> field = fields.find(std::string(key));
    if (field && family.value_or(Family::kOther) != Family::kOther && is_among(*family, list) != is_listed) {
      field->fail(cat(field->label(), " does not apply to \"call: ", family_name(*family), "\""),
                  key == "path" ? R"(to pick a program, use "process" or "exe")" : "");
    }
    return field;
  }
};

Family read_family(const Field& call) {
  const auto found = std::ranges::find(family_names(), call.string());
  const std::string& text = call.node().text;
  if (found == family_names().end()) {
    const std::string message = quote(text) + " is not a family of calls";
    const std::optional<std::string> meant = nearest(text, family_names());
    if (syscall_number(text) < 0) {
      call.problems().add_unknown(call.node(), message, family_names());
    } else {
      call.fail(message, cat("write ", meant ? cat("\"call: ", *meant, "\", or ") : "", "\"syscall: ", text,
                             "\" for that one system call"));
    }
  }
  return static_cast<Family>(found - family_names().begin());
}

std::string read_syscall(const Field& field) {
  std::string name = field.string();
  if (syscall_number(name) >= 0) return name;
  const std::string message = "this machine has no system call " + quote(name);
  if (const Family family = family_of_syscall(name); family != Family::kOther) {
    field.fail(message, cat("write \"call: ", family_name(family), "\", which works on every processor"));
  } else {
    field.problems().add_unknown(field.node(), message, syscall_names());
  }
  return name;
}

}  // namespace

SyscallSelector SyscallSelector::read(Fields& point, const std::vector<Link>& /*links*/) {
  using enum Family;
  SyscallSelector it;
  if (const auto call = point.find("call")) it.family = read_family(*call);
  if (const auto name = point.find("syscall")) it.syscall = read_syscall(*name);

  FamilyKeys keys{point, it.family};
  if (const auto path = keys.except("path", {kSpawn, kThread, kExit, kWait, kKill, kSleep, kUmask}))
    it.path = path->path();
  if (const auto fd = keys.only("fd", {kRead, kWrite, kClose, kList, kTruncate, kChmod, kSync, kLock, kUnlock, kBind,
                                       kListen, kAccept, kConnect, kChdir})) {
    it.fd = static_cast<int>(fd->integer(0));
  }
  if (const auto port = keys.only("port", {kRead, kWrite, kClose, kBind, kListen, kAccept, kConnect}))
    it.port = port->port();
  if (const auto stream = keys.only("stream", {kRead, kWrite, kClose})) it.stream = stream->boolean();
  if (const auto data = keys.only("data", {kWrite})) it.data.emplace(*data);
  if (const auto mode = keys.only("mode", {kOpen})) it.mode = static_cast<OpenMode>(mode->one_of(mode_names()));
  if (const auto result = keys.except("result", {kExit})) it.result = result->is("ok") ? 0 : result->error_number();
  return it;
}

void SyscallSelector::write(Node& point) const {
  if (family) point.add("call", Node::scalar(family_name(*family)));
  if (!syscall.empty()) point.add("syscall", Node::scalar(syscall));
  point.add_any("path", path);
  point.add_any("port", port);
  point.add_any("fd", fd);
  point.add_any("stream", stream);
  if (mode) point.add("mode", Node::scalar(mode_names()[static_cast<size_t>(*mode)]));
  point.add_any("data", data);
  if (result) point.add("result", Node::scalar(result == 0 ? "ok" : errno_name(*result)));
}

std::optional<SyscallSelector::Fault> SyscallSelector::read_fault(Fields& inject) const {
  FamilyKeys keys{inject, family};
  Fault fault;
  if (const auto most = keys.only("short", {Family::kRead, Family::kWrite})) fault.most_bytes = most->size();
  if (const auto error = keys.except("error", {Family::kExit})) {
    fault.error = error->error_number();
    if (fault.most_bytes) error->fail("an operation cannot both fail and be short");
    if (result && result != fault.error) error->fail("with this error, \"result\" can never match");
  }
  return fault != Fault() ? std::optional(fault) : std::nullopt;
}

void SyscallSelector::write_fault(const Fault& fault, Node& inject) {
  if (fault.error) inject.add("error", Node::scalar(errno_name(*fault.error)));
  inject.add_any("short", fault.most_bytes);
}

}  // namespace miscue
