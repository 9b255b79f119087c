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

/// A file, a stream or a process.
uint64_t object_of(const Op& op) {
  if (op.path != 0) return mix(0, op.second_path != 0 ? op.second_path : op.path);
  if (op.channel != 0) return mix(1, op.channel);
  const bool has_child = is_among(op.family, {Family::kSpawn, Family::kWait, Family::kKill}) && op.value > 0;
  return mix(2, has_child ? op.value : op.actor.pid);
}

enum class Part : uint8_t { kUsers, kTool, kRunsTests };

/// A test runner that has workers runs no test itself, and what else it starts is a tool too.
std::unordered_map<pid_t, Part> find_parts(const IndexedTrace& run) {
  std::map<pid_t, Trace::Word> commands;
  std::vector<std::pair<pid_t, pid_t>> spawns;
  for (const Op& op : run.ops()) {
    // A child has its parent's command line until its exec, so it is the last one that counts.
    commands[op.actor.pid] = op.process;
    if (op.family == Family::kSpawn && op.value > 0) spawns.emplace_back(op.actor.pid, op.value);
  }
  std::unordered_map<pid_t, Part> parts;
  for (const auto& [pid, word] : commands) {
    const std::string& command = run.word(word);
    const bool is_runtime = language_run_by(command.substr(0, command.find(' '))) != Language::kNative;
    if (is_tool(command)) parts[pid] = is_runtime && is_test_runner(command) ? Part::kRunsTests : Part::kTool;
  }
  std::set<pid_t> workers;
  std::set<pid_t> leaders;
  for (const auto& [parent, child] : spawns) {
    if (parts[parent] != Part::kRunsTests || parts[child] != Part::kRunsTests) continue;
    workers.insert(child);
    if (!workers.contains(parent)) leaders.insert(parent);
  }
  // Its workers load the same code, and so run some of the same commands, such as one that counts the processors.
  std::set<Trace::Word> helpers;
  for (const auto& [parent, child] : spawns) {
    if (workers.contains(child) || !commands.contains(child)) continue;
    if (leaders.contains(parent)) helpers.insert(commands[child]);
    if (helpers.contains(commands[child])) leaders.insert(child);
  }
  for (const pid_t pid : leaders) parts[pid] = Part::kTool;
  return parts;
}

}  // namespace

std::vector<bool> find_tools_work(const IndexedTrace& run) {
  const Strings& words = run.record().trace.words;
  std::unordered_map<pid_t, Part> parts = find_parts(run);
  std::vector<bool> work(run.ops().size());
  if (std::ranges::all_of(parts, [](const auto& entry) { return entry.second == Part::kUsers; })) return work;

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
      known.has_other = known.has_other || parts[op.actor.pid] == Part::kUsers;
    }
  }
  for (OpIndex index = 0; index < work.size(); ++index) {
    const Op& op = run.ops()[index];
    const Users& known = users[object_of(op)];
    if (parts[op.actor.pid] == Part::kUsers || op.port >= 0 || op.family == Family::kOther) continue;
    work[index] =
        op.path != 0 && parts[op.actor.pid] == Part::kRunsTests
            ? is_tools_file(words[op.path]) || is_tools_cache(words[op.path]) || (known.are_several && !known.has_other)
            : !known.has_other;
  }
  return work;
}

}  // namespace miscue
