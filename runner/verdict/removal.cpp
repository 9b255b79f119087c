#include "runner/verdict/removal.h"

#include <fnmatch.h>

#include <algorithm>

namespace miscue {
namespace {

bool is_in_code(const Point& point) { return point.code || point.is_named(); }

/// Whether the selector only marks how far some process has come, and names nothing that could be raced for.
bool names_nothing(const Point& point) {
  if (!point.is_system_call()) return false;
  return point.family == Family::kExec || !(point.path || point.port || point.data || point.fd);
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
  if (is_in_code(missing)) return is_in_code(matched);
  if (missing.traffic) return matched.traffic && matched.traffic->link == missing.traffic->link;
  if (!matched.is_system_call()) return false;
  if (missing.path)
    return (matched.path && matched.path->source == missing.path->source) || touches(seen, *missing.path);
  if (missing.port) return matched.port && matched.port->source == missing.port->source;
  if (missing.data) return matched.data && matched.data->source() == missing.data->source();
  return missing.fd && missing.fd == matched.fd;
}

bool is_ordered(const Scenario& scenario, PointId point) {
  return std::ranges::any_of(chains_of(scenario.order), [point](const Chain& chain) {
    return std::ranges::any_of(chain, [point](const auto& entry) { return entry && entry->point == point; });
  });
}

}  // namespace

bool still_fits(const Scenario& scenario, const RunRecord& record) {
  if (!record.points.empty() && std::ranges::none_of(record.points, &PointRecord::matched)) return false;
  std::vector<const Point*> missing;
  std::vector<PointId> witnesses;
  for (PointId id = 0; id < scenario.points.size(); ++id) {
    const Point& point = scenario.points[id];
    if (!record.points[id].matched) {
      if (is_ordered(scenario, id)) missing.push_back(&point);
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
