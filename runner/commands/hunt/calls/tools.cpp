#include "runner/commands/hunt/calls/tools.h"

#include <algorithm>

#include "runner/commands/hunt/symptom.h"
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

/// The processes of tools, and those that a test runner starts for itself.
std::unordered_map<pid_t, bool> find_tools(const IndexedTrace& run, const std::set<std::string>& own_commands) {
  std::map<pid_t, Trace::Word> commands;
  std::vector<std::pair<pid_t, pid_t>> spawns;
  for (const Op& op : run.ops()) {
    // A child has its parent's command line until its exec, so it is the last one that counts.
    commands[op.actor.pid] = op.process;
    if (op.family == Family::kSpawn && op.value > 0) spawns.emplace_back(op.actor.pid, op.value);
  }
  const auto is_own = [&](pid_t pid) { return own_commands.contains(without_digits(run.word(commands[pid]))); };
  std::unordered_map<pid_t, bool> tools;
  for (const auto& [pid, command] : commands) tools[pid] = is_tool(run.word(command));
  std::set<pid_t> helpers;
  for (const auto& [parent, child] : spawns) {
    const bool is_of_runner = helpers.contains(parent) || (is_test_runner(run.word(commands[parent])) && !is_own(parent));
    if (is_of_runner && !own_commands.empty() && !is_own(child)) tools[*helpers.insert(child).first] = true;
  }
  return tools;
}

}  // namespace

std::vector<bool> find_tools_work(const IndexedTrace& run, const std::set<std::string>& own_commands) {
  const Strings& words = run.record().trace.words;
  std::unordered_map<pid_t, bool> is_tool_process = find_tools(run, own_commands);
  std::vector<bool> work(run.ops().size());
  if (std::ranges::none_of(is_tool_process, [](const auto& entry) { return entry.second; })) return work;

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
    if (!is_tool_process[op.actor.pid] || op.port >= 0 || op.family == Family::kOther) continue;
    work[index] =
        op.path != 0 && is_test_runner(words[op.process])
            ? is_tools_file(words[op.path]) || is_tools_cache(words[op.path]) || (known.are_several && !known.has_other)
            : !known.has_other;
  }
  return work;
}

}  // namespace miscue
