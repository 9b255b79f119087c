#include "runner/commands/gate/repository.h"

#include <fcntl.h>

#include "fixture/base/posix.h"

namespace miscue {
namespace {

[[noreturn]] void throw_git_failure(const Strings& args, const CommandResult& outcome) {
  throw std::runtime_error(cat("git ", args.front(), " failed: ", outcome.err));
}

}  // namespace

CommandResult Repository::attempt(const Strings& args, const Assignments& env, Strings command) const {
  command.emplace_back("git");
  // A split index would leave a file in the git folder, and a sparse checkout would leave out files.
  for (const char* setting : {"core.hooksPath=/dev/null", "core.fsmonitor=false", "core.splitIndex=false",
                              "core.sparseCheckout=false", "index.sparse=false", "submodule.recurse=false"})
    command.insert(command.end(), {"-c", setting});
  if (!git_folder_.empty()) command.insert(command.end(), {"--git-dir", git_folder_, "--work-tree", folder_});
  command.insert(command.end(), args.begin(), args.end());
  CommandResult outcome = run_subprocess(command, folder_, env, "waiting for git");
  for (std::string* text : {&outcome.out, &outcome.err}) text->erase(text->find_last_not_of('\n') + 1);
  return outcome;
}

std::string Repository::run(const Strings& args, const Assignments& env) const {
  CommandResult outcome = attempt(args, env);
  if (outcome.exit != 0) throw_git_failure(args, outcome);
  return std::move(outcome.out);
}

std::string Repository::read(const Strings& args, const std::filesystem::path& spool, int worst) const {
  const CommandResult outcome = attempt(args, {}, {"/bin/sh", "-c", R"(exec "$@" > "$0")", spool});
  if (outcome.exit > worst) throw_git_failure(args, outcome);
  return read_all(open_file(spool, O_RDONLY).get());
}

std::filesystem::path Repository::path_of(const std::string& name) const {
  return std::filesystem::weakly_canonical(folder_ / run({"rev-parse", "--git-path", name}));
}

std::optional<std::string> Repository::find_commit(const std::string& name) const {
  CommandResult found = attempt({"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
  return found.exit == 0 ? std::optional(std::move(found.out)) : std::nullopt;
}

std::vector<Repository::Submodule> Repository::submodules_in(const std::string& commit,
                                                             const std::filesystem::path& spool) const {
  // git-ls-tree(1): "MODE TYPE OBJECT\tPATH". With -d and -r it lists folders and submodules.
  constexpr std::string_view kSubmodule = "160000 commit ";
  const std::string entries = read({"ls-tree", "-d", "-r", "-z", commit}, spool);
  std::vector<Submodule> submodules;
  for (std::string_view entry : split(entries, '\0')) {
    if (!entry.starts_with(kSubmodule)) continue;
    entry.remove_prefix(kSubmodule.size());
    const size_t tab = entry.find('\t');
    submodules.push_back({entry.substr(tab + 1), std::string(entry.substr(0, tab))});
  }
  return submodules;
}

Assignments Repository::settings(const std::string& regex, const std::filesystem::path& spool,
                                 const std::filesystem::path& file) const {
  // git-config(1): it exits 1 if no key matches, and with -z a newline ends each key that has a value.
  const std::string found =
      read({"config", "-z", file.empty() ? "--local" : "--file=" + file.string(), "--get-regexp", regex}, spool, 1);
  Assignments settings;
  for (const std::string_view entry : split(found, '\0')) {
    const size_t end = entry.find('\n');
    settings.emplace_back(entry.substr(0, end), end == std::string::npos ? "true" : entry.substr(end + 1));
  }
  return settings;
}

}  // namespace miscue
