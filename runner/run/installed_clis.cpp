#include "runner/run/installed_clis.h"

#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>

#include "runner/linux/proc.h"
#include "runner/linux/process_handle.h"

namespace miscue {
namespace {

/// Those of the user's own PATH, and those that npm would add.
std::vector<std::filesystem::path> folders_of_programs(const std::string& cwd) {
  std::vector<std::filesystem::path> folders;
  for (std::filesystem::path folder = cwd; folder.has_relative_path(); folder = folder.parent_path())
    folders.push_back(folder / "node_modules/.bin");
  const std::string path = variable_or_empty("PATH");
  for (const std::string_view folder : split(path, ':')) folders.emplace_back(folder);
  return folders;
}

std::string resolved_path(const std::filesystem::path& path) {
  std::error_code missing;
  return std::filesystem::canonical(path, missing);
}

}  // namespace

InstalledClis::InstalledClis(const std::vector<Agent>& agents, const std::string& cwd, pid_t root) : root_(root) {
  for (const Agent& agent : agents) {
    // The fake of another program, such as git, may well stand beside uses of the real one.
    if (agent.is_server || !is_among({"codex", "claude", "gemini", "opencode"}, agent.name)) continue;
    for (const std::filesystem::path& folder : folders_of_programs(cwd)) {
      const std::string path = folder / agent.name;
      if (access(path.c_str(), X_OK) == 0) clis_.push_back({agent.name, path, resolved_path(path)});
    }
  }
}

// A script is its interpreter's first argument that is no option.
const InstalledClis::Cli* InstalledClis::cli_run_by(pid_t pid) const {
  const std::string program = read_link(proc::path(pid, "exe"));
  const std::string line = proc::read(pid, "cmdline");
  const std::vector<std::string_view> args = split(line, '\0');
  const bool interprets =
      is_among({"node", "bun", "sh", "dash", "bash"}, base_name(program)) || base_name(program).starts_with("python");
  const auto script = std::find_if(args.begin() + (args.empty() ? 0 : 1), args.end(),
                                   [](std::string_view arg) { return !arg.starts_with('-'); });
  const std::string file = interprets && script != args.end()
                               ? resolved_path(std::filesystem::path(proc::path(pid, "cwd")) / *script)
                               : program;
  const auto found = std::ranges::find(clis_, file, &Cli::file);
  return found != clis_.end() ? &*found : nullptr;
}

void InstalledClis::look_below(pid_t parent) const {
  for (const pid_t pid : proc::children(parent)) {
    const std::optional<ProcessHandle> process = ProcessHandle::of(pid);
    const Cli* cli = process ? cli_run_by(pid) : nullptr;
    if (cli == nullptr) {
      look_below(pid);
      continue;
    }
    if (proc::parent(pid) == parent) (void)process->signal(SIGKILL);
    throw std::runtime_error(
        cat("the program started the installed ", cli->path,
            " in place of the fake, so it was killed. Either that folder "
            "came before $MISCUE_BIN on PATH, or the child did not get the run's environment; start $MISCUE_BIN/",
            cli->agent, " by its path"));
  }
}

void InstalledClis::watch(Poller& poller) {
  if (!clis_.empty() && looks_.is_due(poller)) look_below(root_);
}

std::optional<std::string> InstalledClis::suspect_for(const std::string& agent) const {
  const auto found = std::ranges::find(clis_, agent, &Cli::agent);
  return found != clis_.end() ? std::optional(found->path) : std::nullopt;
}

}  // namespace miscue
