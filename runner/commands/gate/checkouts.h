#pragma once

#include <map>

#include "fixture/base/posix.h"
#include "runner/commands/gate/repository.h"

namespace miscue {

/// Temporary trees of one git repository. The user's repository is only ever read, also by whatever runs in them.
///
/// `git worktree` would share the user's configuration, hooks, refs and stash. So each tree, and each submodule in it,
/// is a new repository with a copy of the refs. It reads the user's objects as alternates, to which git never writes.
///
/// A process of its own removes the trees once this object is gone, so that even SIGKILL leaves none.
class Checkouts {
 public:
  using Path = std::filesystem::path;

  /// Of the repository that has this folder in it. Throws if there is none.
  explicit Checkouts(const std::string& folder);
  Checkouts(const Checkouts&) = delete;
  Checkouts& operator=(const Checkouts&) = delete;
  ~Checkouts();

  /// The commit that a name stands for. Throws, and says what to fetch, if there is none.
  [[nodiscard]] std::string commit(const std::string& name) const;

  /// Where a path of the user's tree is within any tree. Nothing if it is outside.
  [[nodiscard]] std::optional<Path> within(const std::string& path) const;

  /// A new tree of this commit or, with none, of the working tree as it is now, without what git ignores. It has the
  /// submodules that the user has cloned.
  Path make(const std::string& commit);

  /// Copies a file or a folder from the working tree, in place of what the tree has there.
  void carry(const Path& path, const Path& tree) const;

  /// Returns what git has against the patch, or nothing.
  [[nodiscard]] std::string apply(const std::string& patch, const Path& tree) const;

 private:
  void start_remover();
  /// Makes `tree` a checkout of a commit, with its submodules. The user has that repository checked out at `home`.
  void check_out(const Repository& source, const Path& home, const std::string& commit, const Path& tree) const;
  /// Checks out those of the commit's submodules that are still empty folders in the tree.
  void fill_submodules(const Repository& source, const Path& home, const std::string& commit, const Path& tree) const;
  /// Brings a submodule of a tree that was made here to another commit.
  void move_submodule(const Path& tree, const std::string& commit) const;
  /// The name of each submodule, by its path.
  [[nodiscard]] std::map<Path, std::string> submodule_names(const Path& tree) const;
  void copy_working_tree(const Path& home, const Path& tree) const;
  void copy_all(const Path& from, const Path& to) const;
  /// Makes `tree` a repository with the refs and the objects of `source`.
  void borrow(const Repository& source, const Path& tree) const;
  void borrow_checkout(const Path& home, const Path& tree) const;

  Path root_;
  /// Has the trees and the spool in it, and is never copied.
  Path scratch_;
  Path spool_;
  size_t made_ = 0;
  pid_t remover_ = 0;
  /// A pipe to that process, which removes the trees when this closes.
  Fd to_remover_;
};

}  // namespace miscue
