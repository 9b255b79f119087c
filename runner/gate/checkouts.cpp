#include "runner/gate/checkouts.h"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "runner/stage/workspace.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

Errand::Outcome try_git(const fs::path& folder, Strings args) {
  // The user's hooks are not for our worktrees.
  args.insert(args.begin(), {"git", "-c", "core.hooksPath=/dev/null", "-c", "core.fsmonitor=false"});
  Errand::Outcome outcome = Errand{args, folder, {}, "waiting for git"}.run();
  for (std::string* text : {&outcome.out, &outcome.err}) text->erase(text->find_last_not_of('\n') + 1);
  return outcome;
}

std::string git(const fs::path& folder, const Strings& args) {
  Errand::Outcome outcome = try_git(folder, args);
  if (outcome.exit != 0) throw std::runtime_error(cat("git ", args.front(), " failed: ", outcome.err));
  return std::move(outcome.out);
}

/// Never writes through a link that the revision has in the way.
void copy_into(const fs::path& from, const fs::path& tree, const fs::path& path) {
  fs::path target = tree;
  for (const fs::path& part : path.parent_path()) {
    target /= part;
    if (!fs::is_directory(fs::symlink_status(target))) fs::remove(target);
    fs::create_directory(target);
  }
  fs::remove_all(tree / path);
  fs::copy(from / path, tree / path, fs::copy_options::recursive | fs::copy_options::copy_symlinks);
}

/// gitrepository-layout(5): each worktree has a folder under `worktrees`, whose `gitdir` leads back to it.
/// `git worktree prune` would also drop the user's own, if they are on a disk that is not mounted.
void forget_worktrees(const fs::path& git_folder, const fs::path& scratch) {
  std::error_code ignored;
  const fs::path records = git_folder / "worktrees";
  for (const fs::directory_entry& record : fs::directory_iterator(records, ignored)) {
    if (record.path().filename().string().starts_with(scratch.filename().string())) fs::remove_all(record, ignored);
  }
  rmdir(records.c_str());
}

}  // namespace

Checkouts::Checkouts(const std::string& folder) {
  // A hook that runs the gate has these set, and in a worktree they would lead back to the user's own index.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_PREFIX"})
    unsetenv(name);
  const Errand::Outcome top = try_git(folder, {"rev-parse", "--show-toplevel"});
  if (top.exit != 0)
    throw std::runtime_error(cat("--before, --after and --mutant need a git repository at ", folder, ": ", top.err));
  root_ = fs::canonical(top.out);
  const fs::path git_folder = fs::canonical(root_ / git(root_, {"rev-parse", "--git-common-dir"}));
  std::string scratch = fs::canonical(fs::temp_directory_path()) / "miscue-gate-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) throw_errno("cannot make " + scratch);
  scratch_ = scratch;
  hire_janitor(git_folder);
}

void Checkouts::hire_janitor(const std::string& git_folder) {
  Pipe leash = make_pipe();
  janitor_ = fork();
  if (janitor_ < 0) throw_errno("cannot start a process");
  if (janitor_ > 0) {
    leash_ = std::move(leash.write);
    return;
  }
  // Out of reach of a signal to the whole group.
  setsid();
  dup2(leash.read.get(), STDIN_FILENO);
  closefrom(STDERR_FILENO + 1);
  read_all(STDIN_FILENO);
  // If the gate was killed, its keepers may still be ending a build that writes here.
  constexpr int kMostTries = 100;
  for (int tries = 0; tries < kMostTries && !remove_folder(scratch_).empty(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  forget_worktrees(git_folder, scratch_);
  _exit(0);
}

Checkouts::~Checkouts() {
  leash_.close();
  waitpid(janitor_, nullptr, 0);
}

std::string Checkouts::commit(const std::string& name) const {
  const Errand::Outcome found =
      try_git(root_, {"rev-parse", "--verify", "--quiet", "--end-of-options", name + "^{commit}"});
  if (found.exit == 0) return found.out;
  if (git(root_, {"rev-parse", "--is-shallow-repository"}) != "true")
    throw std::runtime_error(cat("git knows no commit ", quote(name), "; is it misspelt, or not fetched?"));
  const std::string start = name.substr(0, name.find_first_of("~^"));
  const std::string branch = start.starts_with("origin/") ? start.substr(start.find('/') + 1) : "";
  throw std::runtime_error(cat("this is a shallow clone, and it does not have ", quote(name),
                               ". Run \"git fetch --unshallow",
                               branch.empty() ? "" : cat(" origin ", branch, ":refs/remotes/", start),
                               "\", or check out with \"fetch-depth: 0\" on GitHub or \"GIT_DEPTH: 0\" on GitLab"));
}

std::optional<fs::path> Checkouts::within(const std::string& path) const {
  // Its last part may be a link, and is to be taken as one.
  fs::path whole = fs::absolute(path).lexically_normal();
  if (!whole.has_filename()) whole = whole.parent_path();
  const fs::path inner = (fs::weakly_canonical(whole.parent_path()) / whole.filename()).lexically_relative(root_);
  return inner.empty() || *inner.begin() == ".." ? std::nullopt : std::optional(inner);
}

fs::path Checkouts::make(const std::string& commit) {
  fs::path tree = scratch_ / cat(scratch_.filename().string(), "-", ++made_);
  if (!commit.empty()) {
    git(root_, {"worktree", "add", "--quiet", "--detach", tree, commit});
    return tree;
  }
  git(root_, {"worktree", "add", "--quiet", "--detach", "--no-checkout", tree, "HEAD"});
  git(tree, {"read-tree", "HEAD"});
  const std::string list = scratch_ / "files";
  const Errand::Outcome listed =
      Errand{{"sh", "-c", R"(git ls-files -z --cached --others --exclude-standard > "$0")", list}, root_}.run();
  if (listed.exit != 0) throw std::runtime_error("git ls-files failed: " + listed.err);
  const std::string names = read_all(open_file(list, O_RDONLY).get());
  for (const std::string_view name : split(names, '\0')) {
    const fs::path path = name.substr(0, name.find_last_not_of('/') + 1);
    const bool is_ours = (root_ / path).string().starts_with(scratch_.string());
    if (fs::exists(fs::symlink_status(root_ / path)) && !is_ours) copy_into(root_, tree, path);
  }
  return tree;
}

void Checkouts::carry(const fs::path& path, const fs::path& tree) const { copy_into(root_, tree, path); }

std::string Checkouts::apply(const std::string& patch, const fs::path& tree) {
  // --ignore-whitespace lets a patch that was saved with other line ends apply.
  const Errand::Outcome applied = try_git(tree, {"apply", "--ignore-whitespace", "--whitespace=nowarn", patch});
  return applied.exit == 0 ? "" : applied.err.empty() ? "git apply failed" : applied.err;
}

}  // namespace miscue
