#include "runner/commands/gate/checkouts.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdlib>
#include <thread>

#include "runner/commands/gate/tree_maker.h"
#include "runner/log/log.h"
#include "runner/run/workspace.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

/// `git apply` passes over a change of a submodule's commit, unless it is to change the index too.
std::vector<Repository::Submodule> submodules_moved_by(const std::string& patch) {
  static const RE2 change(
      R"((?m)^\+\+\+ [^/\n]+/(.+?)\t?\r?\n@@ .*\n-Subproject commit .*\n\+Subproject commit ([0-9a-f]+))");
  re2::StringPiece rest(patch);
  std::vector<Repository::Submodule> moved;
  for (std::string path, commit; RE2::FindAndConsume(&rest, change, &path, &commit);) moved.push_back({path, commit});
  return moved;
}

}  // namespace

Checkouts::Checkouts(const std::string& folder) {
  // A hook that runs the gate has some of these set, and in a tree they would lead back to the user's repository.
  for (const char* name : {"GIT_DIR", "GIT_WORK_TREE", "GIT_IMPLICIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR",
                           "GIT_PREFIX", "GIT_CONFIG", "GIT_OBJECT_DIRECTORY", "GIT_SHALLOW_FILE", "GIT_GRAFT_FILE"})
    unsetenv(name);
  const Subprocess::Outcome top = Repository(folder).attempt({"rev-parse", "--show-toplevel"});
  if (top.exit != 0)
    throw std::runtime_error(cat("--before, --after and --mutant need a git repository at ", folder, ": ", top.err));
  root_ = fs::canonical(top.out);
  std::string scratch = fs::canonical(fs::temp_directory_path()) / "miscue-gate-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) throw_errno("cannot make " + scratch);
  scratch_ = scratch;
  start_remover();
}

void Checkouts::start_remover() {
  Pipe pipe = make_pipe();
  remover_ = fork();
  if (remover_ < 0) throw_errno("cannot start a process");
  if (remover_ > 0) {
    to_remover_ = std::move(pipe.write);
    return;
  }
  // Out of reach of a signal to the whole group.
  setsid();
  dup2(pipe.read.get(), STDIN_FILENO);
  closefrom(STDERR_FILENO + 1);
  read_all(STDIN_FILENO);
  // If the gate was killed, its keepers may still be ending a build that writes here.
  constexpr int kMostTries = 100;
  for (int tries = 0; tries < kMostTries && !remove_folder(scratch_).empty(); ++tries)
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  if (const std::string trouble = remove_folder(scratch_); !trouble.empty()) log::warn(trouble);
  _exit(0);
}

Checkouts::~Checkouts() {
  to_remover_.close();
  waitpid(remover_, nullptr, 0);
}

std::string Checkouts::commit(const std::string& name) const {
  const Repository repository(root_);
  if (std::optional<std::string> found = repository.find_commit(name)) return *std::move(found);
  if (repository.run({"rev-parse", "--is-shallow-repository"}) != "true")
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
  if (commit.empty()) {
    TreeMaker(scratch_).copy_working_tree(root_, tree);
  } else {
    TreeMaker(scratch_).check_out(Repository(root_), root_, commit, tree);
  }
  return tree;
}

void Checkouts::carry(const fs::path& path, const fs::path& tree) const {
  TreeMaker(scratch_).carry(root_, path, tree);
}

std::string Checkouts::apply(const std::string& patch, const fs::path& tree) {
  // --ignore-whitespace lets a patch that was saved with other line ends apply.
  const Subprocess::Outcome applied =
      Repository(tree).attempt({"apply", "--ignore-whitespace", "--whitespace=nowarn", patch});
  if (applied.exit != 0) return applied.err.empty() ? "git apply failed" : applied.err;
  try {
    for (const auto& [path, commit] : submodules_moved_by(read_all(open_file(patch, O_RDONLY).get()))) {
      const fs::path inner = fs::weakly_canonical(tree / path);
      if (!inner.string().starts_with(tree.string() + "/")) return path.string() + " is not in the tree";
      TreeMaker(tree.parent_path()).move_submodule(inner, commit);
    }
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

}  // namespace miscue
