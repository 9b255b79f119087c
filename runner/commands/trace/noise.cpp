#include "runner/commands/trace/noise.h"

#include <algorithm>

namespace miscue {
namespace {

bool is_pathless_noise(const OperationRecord& seen) {
  if (seen.port != OperationRecord::kNone) return false;
  // The other end of a wake-up, and a shell's last look for children.
  const bool finds_nothing = seen.result == "8" || seen.result == "1" || seen.result == "EAGAIN";
  return seen.call == "close" || (seen.call == "write" && is_wake_up(seen.fd, seen.data)) ||
         (seen.call == "read" && seen.fd > 2 && finds_nothing) || (seen.call == "wait" && seen.result == "ECHILD");
}

/// An interpreter at work on its own script. The `open` is kept: it is a good place to hold a process as it starts.
bool reads_own_script(const OperationRecord& seen, const std::string& path) {
  const std::vector<std::string_view> words = split(seen.process, ' ');
  return seen.call != "open" && words.size() > 1 && base_name(words[1]) == base_name(path) && is_interpreter(words[0]);
}

/// A search of PATH, or a walk down to one of the run's folders.
bool is_search(const OperationRecord& seen, const std::string& path, const RunRecord& record) {
  const auto leads_to = [&path](const auto& folder) {
    const std::string& below = folder.first;
    return path == "/" || (below.starts_with(path) && (below.size() == path.size() || below[path.size()] == '/'));
  };
  return seen.call == "stat" && (contains(path, "bin/") || std::ranges::any_of(record.folders, leads_to));
}

}  // namespace

bool is_test_runner(std::string_view command) {
  return std::ranges::any_of(std::array{"/node_modules/", "vitest", "jest", "pytest", "execnet", "exec(eval(",
                                        "surefire", "/go-build", ".test."},
                             [command](const char* part) { return contains(command, part); });
}

bool is_tools_file(const std::string& path) {
  return language_of(path) != Language::kNative || is_system_path(path) ||
         std::ranges::any_of(std::array{".pytest_cache", "/.coverage", "/go-build", ".class", ".jar", "/surefire",
                                        "package.json", "/jest", ".map"},
                             [&path](const char* part) { return contains(path, part); });
}

bool is_tools_cache(std::string_view path) {
  return std::ranges::any_of(std::array{"/__pycache__", "/.pytest_cache", "/go-build", "/go/telemetry/", "/hsperfdata_",
                                        "/node_modules/.", "/.npm/", "/pytest-cache-files-", "/go.mod", "/go.sum"},
                             [path](const char* part) { return contains(path, part); });
}

ToolNoise::ToolNoise(const RunRecord& record) {
  for (const CodeStep& step : record.steps.steps) {
    const OperationRecord& who = record.steps.actors[step.actor];
    const Language language = language_of(record.steps.place_of(step).file);
    if (language == Language::kNative) continue;
    starts_.try_emplace({who.actor.pid, who.process}, step.came_us);
    languages_.insert(language);
  }
}

bool ToolNoise::has(const OperationRecord& seen, int64_t at_us) const {
  const auto start = starts_.find({seen.actor.pid, seen.process});
  if (start == starts_.end()) {
    const std::string_view program = std::string_view(seen.process).substr(0, seen.process.find(' '));
    return !starts_.empty() && (languages_.contains(language_run_by(program)) || is_test_runner(seen.process) ||
                                is_among({"npm", "npx"}, base_name(program)));
  }
  if (at_us < start->second || seen.call == "thread" || seen.call == "sleep") return true;
  if (!seen.paths.empty()) return seen.call != "exec" && is_tools_file(seen.paths.back());
  // A worker talks to its test runner through pipes.
  return seen.port == OperationRecord::kNone && seen.fd != OperationRecord::kNone && is_test_runner(seen.process);
}

bool is_noise(const OperationRecord& seen, const RunRecord& record) {
  if (seen.paths.empty()) return is_pathless_noise(seen);
  if (seen.call == "exec") return false;
  const std::string& path = seen.paths.back();
  if (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")) return seen.call != "write" || seen.fd > 2;
  if (path.starts_with("/proc/") && path.starts_with(cat("/proc/", seen.actor.pid, "/"))) return true;
  if (std::ranges::any_of(std::array{"/__pycache__", "/hsperfdata_", "/nscd/"},
                          [&path](const char* part) { return contains(path, part); }))
    return true;

  const bool only_looks =
      seen.call == "stat" || seen.call == "read" || seen.call == "close" || seen.call == "list" || seen.mode == "read";
  if (!only_looks) return false;
  // A project may itself lie under /usr.
  const std::string cwd = record.folder("PWD");
  const std::string own_part = path.starts_with(cwd + "/") ? "/." + path.substr(cwd.size()) : path;
  return is_system_path(own_part) || is_search(seen, path, record) || reads_own_script(seen, path);
}

}  // namespace miscue
