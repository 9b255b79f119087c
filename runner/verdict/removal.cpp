#include <fnmatch.h>

#include <algorithm>

#include "runner/verdict/doubts.h"

namespace miscue {
namespace {

/// Whether the selector only marks how far some process has come, and names nothing that could be raced for.
bool names_nothing(const Point& point) {
  const auto* call = point.as<SyscallSelector>();
  return call != nullptr && (call->family == Family::kExec || !(call->path || call->port || call->data || call->fd));
}

/// An interpreter's reading of its script, and a program's of its libraries, are parts of its start.
bool is_start(const OperationRecord& seen) {
  if (seen.paths.empty() || (seen.call != "stat" && seen.call != "read" && seen.mode != "read")) return false;
  const std::vector<std::string_view> words = split(seen.process, ' ');
  const std::string& path = seen.paths.back();
  if (path.ends_with(".so") || contains(path, ".so.")) return true;
  const auto script = std::ranges::find_if(words, [](auto word) { return !is_interpreter(word) && word[0] != '-'; });
  return script != words.end() && base_name(*script) == base_name(path);
}

/// The last part of a glob that says anything.
std::string name_in(const Text& glob) {
  std::vector<std::string_view> parts = split(glob.source, '/');
  std::erase_if(parts, [](std::string_view part) { return part.find_first_not_of("*?") == std::string::npos; });
  return parts.empty() ? "" : std::string(parts.back());
}

/// Whether the operation was on that file, in that folder, or on a folder that the glob goes through.
bool touches(const OperationRecord& seen, const Text& glob) {
  const std::string name = name_in(glob);
  const std::vector<std::string_view> wanted = split(glob.source, '/');
  return std::ranges::any_of(seen.paths, [&](const std::string& path) {
    const auto fits = [&name](std::string_view part) {
      return fnmatch(name.c_str(), std::string(part).c_str(), 0) == 0;
    };
    return std::ranges::any_of(split(path, '/'), fits) || std::ranges::count(wanted, base_name(path)) > 0;
  });
}

bool is_on_same_thing(const Point& missing, const Point& matched, const OperationRecord& seen) {
  if (const auto* link = missing.as<LinkSelector>())
    return matched.as<LinkSelector>() != nullptr && matched.as<LinkSelector>()->link == link->link;
  const auto* wanted = missing.as<SyscallSelector>();
  const auto* call = matched.as<SyscallSelector>();
  // Points of every other kind are places in code.
  if (wanted == nullptr) return call == nullptr && matched.traits().has_actor;
  if (call == nullptr) return false;
  if (wanted->path) return call->path == wanted->path || touches(seen, *wanted->path);
  if (wanted->port) return call->port == wanted->port;
  return wanted->data ? call->data == wanted->data : wanted->fd && wanted->fd == call->fd;
}

}  // namespace

bool still_fits(const Scenario& scenario, const RunRecord& record) {
  if (!record.points.empty() && std::ranges::none_of(record.points, &PointRecord::matched)) return false;
  std::vector<const Point*> missing;
  std::vector<PointId> witnesses;
  for (PointId id = 0; id < scenario.points.size(); ++id) {
    const Point& point = scenario.points[id];
    if (!record.points[id].matched) {
      if (scenario.orders(id)) missing.push_back(&point);
    } else if (!names_nothing(point) && !is_start(record.points[id].operation)) {
      witnesses.push_back(id);
    }
  }
  if (missing.empty()) return true;
  std::erase_if(missing, [](const Point* point) { return names_nothing(*point); });
  return std::ranges::any_of(witnesses, [&](PointId id) {
    return missing.size() <= 1 || std::ranges::any_of(missing, [&](const Point* point) {
             return is_on_same_thing(*point, scenario.points[id], record.points[id].operation);
           });
  });
}

}  // namespace miscue
