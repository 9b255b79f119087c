#include "runner/commands/gate/checkouts.h"

#include <fcntl.h>
#include <re2/re2.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <thread>

#include "fixture/base/folders.h"
#include "runner/log/log.h"
#include "runner/run/workspace.h"

namespace miscue {
namespace {

namespace fs = std::filesystem;

bool is_real_folder(const fs::path& path) { return fs::is_directory(fs::symlink_status(path)); }

/// Whether the folder is the top of a working tree.
bool is_checkout(const fs::path& folder) {
  if (!is_real_folder(folder) || !fs::exists(folder / ".git")) return false;
  const CommandResult top = Repository(folder).attempt({"rev-parse", "--show-toplevel"});
  return top.exit == 0 && fs::equivalent(top.out, folder);
}

void clear_away(const fs::path& path) {
  if (const std::string trouble = remove_tree(path, {.unlocks = true}); !trouble.empty())
    throw std::runtime_error(trouble);
}

/// Makes room for `path`, so that nothing is written through a link that the tree has in the way.
fs::path make_way(const fs::path& tree, const fs::path& path) {
  fs::path above = tree;
  for (const fs::path& part : path.parent_path()) {
    above /= part;
    if (is_real_folder(above)) continue;
    clear_away(above);
    fs::create_directory(above);
  }
  if (fs::exists(fs::symlink_status(tree / path))) clear_away(tree / path);
  return tree / path;
}

/// The user's repositories of a submodule: the one that is checked out, and those that git keeps by its name.
std::vector<fs::path> git_folders_of(const Repository& source, const fs::path& checkout, const std::string& name) {
  std::vector<fs::path> folders;
  if (is_checkout(checkout)) folders.emplace_back(Repository(checkout).run({"rev-parse", "--absolute-git-dir"}));
  if (name.empty() || std::ranges::count(fs::path(name), "..") > 0) return folders;
  // A linked worktree has modules of its own, and the main one may have more.
  for (const fs::path& modules : {source.path_of("modules"), source.path_of("config").replace_filename("modules")}) {
    if (fs::exists(modules / name / "HEAD")) folders.push_back(modules / name);
  }
  return folders;
}

/// `git submodule update` then leaves the submodule as it is.
void pin_submodule(const fs::path& tree, const std::string& name) {
  if (name.empty()) return;
  Repository(tree).run({"config", cat("submodule.", name, ".active"), "true"});
  Repository(tree).run({"config", cat("submodule.", name, ".update"), "none"});
}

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
  const CommandResult top = Repository(folder).attempt({"rev-parse", "--show-toplevel"});
  if (top.exit != 0)
    throw std::runtime_error(cat("--before, --after and --mutant need a git repository at ", folder, ": ", top.err));
  root_ = fs::canonical(top.out);
  std::string scratch = fs::canonical(fs::temp_directory_path()) / "miscue-gate-XXXXXX";
  if (mkdtemp(scratch.data()) == nullptr) throw_errno("cannot make " + scratch);
  scratch_ = scratch;
  spool_ = scratch_ / "spool";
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
  // If the gate was killed, its keepers may still be ending a build that writes here. They get five seconds.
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
    copy_working_tree(root_, tree);
  } else {
    check_out(Repository(root_), root_, commit, tree);
  }
  return tree;
}

void Checkouts::carry(const fs::path& path, const fs::path& tree) const {
  if (std::ranges::count(path, ".git") > 0)
    throw std::runtime_error(cat("--carry ", path.string(), ": it must be a part of the working tree"));
  copy_all(root_ / path, make_way(tree, path));
}

std::string Checkouts::apply(const std::string& patch, const fs::path& tree) const {
  // --ignore-whitespace lets a patch that was saved with other line ends apply.
  const CommandResult applied =
      Repository(tree).attempt({"apply", "--ignore-whitespace", "--whitespace=nowarn", patch});
  if (applied.exit != 0) return applied.err.empty() ? "git apply failed" : applied.err;
  try {
    for (const auto& [path, commit] : submodules_moved_by(read_all(open_file(patch, O_RDONLY).get()))) {
      const fs::path inner = fs::weakly_canonical(tree / path);
      if (!inner.string().starts_with(tree.string() + "/")) return path.string() + " is not in the tree";
      move_submodule(inner, commit);
    }
  } catch (const std::runtime_error& error) {
    return error.what();
  }
  return {};
}

void Checkouts::borrow(const Repository& source, const fs::path& tree) const {
  fs::create_directories(tree);
  const Repository copy(tree);
  copy.run({"init", "--quiet", "--template=", "--object-format=" + source.run({"rev-parse", "--show-object-format"})},
           {{"GIT_DEFAULT_REF_FORMAT", "files"}});
  // gitrepository-layout(5) has each of these files.
  const fs::path own = tree / ".git";
  const fs::path theirs = source.path_of("config").parent_path();
  fs::create_directory(own / "hooks");
  replace_file(own / "objects/info/alternates", (theirs / "objects").string() + "\n");
  for (const char* name : {"shallow", "info/attributes", "info/exclude"}) {
    if (const std::optional<std::string> text = try_read_file(theirs / name)) replace_file(own / name, *text);
  }
  replace_file(own / "packed-refs", source.read({"for-each-ref", "--format=%(objectname) %(refname)", "refs/heads",
                                                 "refs/tags", "refs/remotes", "refs/notes", "refs/replace"},
                                                spool_));
  // A submodule's relative URL starts from that of "origin".
  for (const auto& [key, value] : source.settings(
           R"(^(user\.(name|email)|core\.(autocrlf|eol|abbrev)|filter\..*|(remote\.origin|submodule\..*)\.url)$)",
           spool_)) {
    copy.run({"config", "--", key, value});
    if (key == "remote.origin.url") copy.run({"config", "remote.origin.pushurl", "/dev/null/no push from a gate"});
  }
}

void Checkouts::borrow_checkout(const fs::path& home, const fs::path& tree) const {
  borrow(Repository(home), tree);
  const std::optional<std::string> head = Repository(home).find_commit("HEAD");
  if (!head) return;
  Repository(tree).run({"update-ref", "--no-deref", "HEAD", *head});
  Repository(tree).run({"read-tree", *head});
}

std::map<fs::path, std::string> Checkouts::submodule_names(const fs::path& tree) const {
  constexpr std::string_view kBefore = "submodule.";
  constexpr std::string_view kAfter = ".path";
  std::map<fs::path, std::string> names;
  if (!fs::is_regular_file(tree / ".gitmodules")) return names;
  for (const auto& [key, path] : Repository(tree).settings(R"(^submodule\..+\.path$)", spool_, tree / ".gitmodules"))
    names[path] = key.substr(kBefore.size(), key.size() - kBefore.size() - kAfter.size());
  return names;
}

void Checkouts::check_out(const Repository& source, const fs::path& home, const std::string& commit,
                          const fs::path& tree) const {
  borrow(source, tree);
  const Repository copy(tree);
  // The user's repository writes the files, since only it has the keys of its filters and can fill a partial clone.
  Repository writer(tree, source.run({"rev-parse", "--absolute-git-dir"}));
  if (!source.find_commit(commit)) {
    const CommandResult fetched = copy.attempt({"fetch", "--quiet", "--no-recurse-submodules", "origin", commit});
    if (fetched.exit != 0) {
      throw std::runtime_error(cat("the submodule ", home.string(), " does not have the commit ", commit,
                                   ", and it cannot be fetched: ", fetched.err));
    }
    writer = copy;
  }
  writer.run({"read-tree", "--reset", "-u", commit}, {{"GIT_INDEX_FILE", tree / ".git/index"}});
  copy.run({"update-ref", "--no-deref", "HEAD", commit});
  fill_submodules(source, home, commit, tree);
}

void Checkouts::fill_submodules(const Repository& source, const fs::path& home, const std::string& commit,
                                const fs::path& tree) const {
  std::map<fs::path, std::string> names = submodule_names(tree);
  for (const auto& [path, wanted] : Repository(tree).submodules_in(commit, spool_)) {
    if (fs::weakly_canonical(tree / path) != tree / path || !is_real_folder(tree / path) || !fs::is_empty(tree / path))
      continue;
    std::vector<Repository> sources;
    for (const fs::path& folder : git_folders_of(source, home / path, names[path]))
      sources.emplace_back(tree / path, folder);
    // One that the user has never cloned is an empty folder for them too.
    if (sources.empty()) continue;
    const auto has_it = std::ranges::find_if(
        sources, [&wanted = wanted](const Repository& one) { return one.find_commit(wanted).has_value(); });
    check_out(has_it != sources.end() ? *has_it : sources.front(), home / path, wanted, tree / path);
    pin_submodule(tree, names[path]);
  }
}

void Checkouts::copy_working_tree(const fs::path& home, const fs::path& tree) const {
  borrow_checkout(home, tree);
  const std::string listed =
      Repository(home).read({"ls-files", "-z", "--cached", "--others", "--exclude-standard"}, spool_);
  std::vector<fs::path> inner;
  for (const std::string_view name : split(listed, '\0')) {
    const fs::path path = name.substr(0, name.find_last_not_of('/') + 1);
    const fs::path from = home / path;
    if (!fs::exists(fs::symlink_status(from)) || from.string().starts_with(scratch_.string())) continue;
    if (is_checkout(from)) {
      copy_working_tree(from, make_way(tree, path));
      inner.push_back(path);
    } else if (!is_real_folder(from) || !is_real_folder(tree / path)) {
      copy_all(from, make_way(tree, path));
    }
  }
  std::map<fs::path, std::string> names = submodule_names(tree);
  for (const fs::path& path : inner) pin_submodule(tree, names[path]);
  // A linked worktree starts without the submodules that the main one has.
  if (!names.empty() && Repository(tree).find_commit("HEAD")) fill_submodules(Repository(home), home, "HEAD", tree);
}

void Checkouts::copy_all(const fs::path& from, const fs::path& to) const {
  const fs::file_status status = fs::symlink_status(from);
  if (fs::is_symlink(status)) fs::copy_symlink(from, to);
  if (fs::is_regular_file(status)) fs::copy_file(from, to);
  if (!fs::is_directory(status) || from == scratch_) return;
  fs::create_directory(to);
  // A copy of ".git" could lead back: it may be a file that names the user's git folder, or have a "core.worktree".
  for (const fs::path& name : fs::directory_iterator(from)) {
    if (name.filename() != ".git") copy_all(name, to / name.filename());
  }
  if (is_checkout(from)) borrow_checkout(from, to);
}

void Checkouts::move_submodule(const fs::path& tree, const std::string& commit) const {
  if (!is_checkout(tree)) throw std::runtime_error(cat("the submodule ", tree.filename().string(), " is not there"));
  const Repository copy(tree);
  copy.run({"checkout", "--quiet", "--detach", commit});
  for (const auto& [path, wanted] : copy.submodules_in(commit, spool_)) {
    if (is_checkout(tree / path)) move_submodule(tree / path, wanted);
  }
}

}  // namespace miscue
