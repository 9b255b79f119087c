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

}  // namespace

InstalledClis::InstalledClis(const std::vector<Agent>& agents, const std::string& cwd, pid_t root) : root_(root) {
  for (const Agent& agent : agents) {
    // The fake of another program, such as git, may well stand beside uses of the real one.
    if (agent.is_server || !is_among({"codex", "claude", "gemini", "opencode"}, agent.name)) continue;
    for (const std::filesystem::path& folder : folders_of_programs(cwd)) {
      const std::string path = folder / agent.name;
      if (access(path.c_str(), X_OK) == 0) clis_.push_back({agent.name, path, std::filesystem::canonical(path)});
    }
  }
}

void InstalledClis::look_below(pid_t parent) const {
  for (const pid_t pid : proc::children(parent)) {
    const std::optional<ProcessHandle> process = ProcessHandle::of(pid);
    const auto cli = process ? std::ranges::find(clis_, proc::file_run_by(pid), &Cli::file) : clis_.end();
    if (cli == clis_.end()) {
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
