#include "runner/commands/hunt/calls/tools.h"

#include <algorithm>

#include "runner/commands/trace/noise.h"

namespace miscue {
namespace {

bool is_tool(std::string_view command) {
  const std::string_view program = command.substr(0, command.find(' '));
  return is_test_runner(command) || contains(program, "/pkg/tool/") || contains(command, "plexus-classworlds") ||
         command.starts_with("node --test") || contains(command, "/bin/npm") ||
         is_among({"npm", "npx", "pnpm", "yarn", "go", "javac", "cargo", "rustc"}, base_name(program));
}

bool is_cache(std::string_view path) {
  return std::ranges::any_of(std::array{"/__pycache__", "/.pytest_cache", "/go-build", "/go/telemetry/", "/hsperfdata_",
                                        "/node_modules/.", "/.npm/", "/pytest-cache-files-"},
                             [path](const char* part) { return contains(path, part); });
}

/// A file, a stream or a process.
uint64_t object_of(const Op& op) {
  if (op.path != 0) return mix(0, op.path);
  if (op.channel != 0) return mix(1, op.channel);
  const bool has_child = is_among(op.family, {Family::kSpawn, Family::kWait, Family::kKill}) && op.value > 0;
  return mix(2, has_child ? op.value : op.actor.pid);
}

}  // namespace

std::vector<bool> find_tools_work(const IndexedTrace& run) {
  const Strings& words = run.record().trace.words;
  std::unordered_map<Trace::Word, bool> tools;
  // A child has its parent's command line until its exec, so it is the last one that counts.
  std::unordered_map<pid_t, bool> is_tool_process;
  for (const Op& op : run.ops()) {
    const auto [tool, is_new] = tools.try_emplace(op.process);
    if (is_new) tool->second = is_tool(words[op.process]);
    is_tool_process[op.actor.pid] = tool->second;
  }
  std::vector<bool> work(run.ops().size());
  if (std::ranges::none_of(tools, [](const auto& entry) { return entry.second; })) return work;

  struct Users {
    pid_t first = 0;
    bool are_several = false;
    bool has_other = false;
  };
  boost::unordered_flat_map<uint64_t, Users> users;
  for (const Op& op : run.ops()) {
    for (const uint64_t object : {object_of(op), mix(2, op.actor.pid)}) {
      Users& known = users.try_emplace(object, Users{op.actor.pid}).first->second;
      known.are_several = known.are_several || known.first != op.actor.pid;
      known.has_other = known.has_other || !is_tool_process[op.actor.pid];
    }
  }
  for (OpIndex index = 0; index < work.size(); ++index) {
    const Op& op = run.ops()[index];
    const Users& known = users[object_of(op)];
    if (!is_tool_process[op.actor.pid] || op.port > 0 || op.family == Family::kOther) continue;
    work[index] = op.path != 0 ? is_tools_file(words[op.path]) || is_cache(words[op.path]) || (known.are_several && !known.has_other)
                               : !known.has_other;
  }
  return work;
}

bool keeps_to_itself(const RunRecord& run, const Vocabulary& vocabulary) {
  using enum Family;
  const std::string temporary = run.folder("TMPDIR");
  const std::string own = temporary.substr(0, temporary.rfind('/') + 1);
  const auto is_shared = [&](Trace::Word word) {
    const std::string& path = run.trace.words[word];
    return word != 0 && !path.starts_with(own) && !is_cache(path) && !path.starts_with("/proc/") &&
           (!path.starts_with("/dev/") || path.starts_with("/dev/shm/")) && !contains(path, "/nscd/");
  };
  return run.trace.dropped == 0 && std::ranges::none_of(run.trace.ops, [&](const Op& op) {
           if (op.port > 0 && vocabulary.lasts(cat(op.port))) return true;
           const bool changes = op.mode != OpenMode::kRead || is_among(op.family, {kRename, kLink, kUnlink, kMkdir, kRmdir,
                                                                                   kTruncate, kChmod, kLock, kBind, kConnect});
           const bool has_made_nothing = op.family == kMkdir && op.value < 0;
           return changes && !has_made_nothing && (is_shared(op.path) || is_shared(op.second_path));
         });
}

}  // namespace miscue
