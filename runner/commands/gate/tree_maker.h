#pragma once

#include <filesystem>
#include <map>

#include "runner/commands/gate/repository.h"

namespace miscue {

/// Makes trees in which git works, and from which nothing leads back to the user's repository.
///
/// `git worktree` would share the user's configuration, hooks, refs and stash. So each tree, and each submodule in it,
/// is a new repository with a copy of the refs. It reads the user's objects as alternates, to which git never writes.
class TreeMaker {
 public:
  /// It keeps files of its own in `scratch`, and never copies that folder.
  explicit TreeMaker(const std::filesystem::path& scratch) : scratch_(scratch), spool_(scratch / "spool") {}

  /// Makes `tree` a checkout of a commit, with its submodules. `home` is where the user has that repository checked
  /// out.
  void check_out(const Repository& source, const std::filesystem::path& home, const std::string& commit,
                 const std::filesystem::path& tree) const;

  /// Makes `tree` a copy of the working tree at `home`, without what git ignores.
  void copy_working_tree(const std::filesystem::path& home, const std::filesystem::path& tree) const;

  /// Copies `home / path` to `tree / path`, in place of what is there.
  void carry(const std::filesystem::path& home, const std::filesystem::path& path,
             const std::filesystem::path& tree) const;

  /// Brings a submodule of a tree that was made here to another commit.
  void move_submodule(const std::filesystem::path& tree, const std::string& commit) const;

 private:
  /// Checks out those of the commit's submodules that are still empty folders in the tree.
  void fill_submodules(const Repository& source, const std::filesystem::path& home, const std::string& commit,
                       const std::filesystem::path& tree) const;
  void borrow(const Repository& source, const std::filesystem::path& tree) const;
  void borrow_checkout(const std::filesystem::path& home, const std::filesystem::path& tree) const;
  void copy_all(const std::filesystem::path& from, const std::filesystem::path& to) const;
  /// The name of each submodule, by its path.
  [[nodiscard]] std::map<std::filesystem::path, std::string> submodule_names(const std::filesystem::path& tree) const;

  std::filesystem::path scratch_;
  std::filesystem::path spool_;
};

}  // namespace miscue
