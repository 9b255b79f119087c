#pragma once

#include <filesystem>
#include <string>

#include "fixture/base/posix.h"
#include "runner/commands/gate/subprocess.h"

namespace miscue {

/// Temporary trees of one git repository. The user's repository is only ever read, also by whatever runs in them.
///
/// A process of its own removes the trees once this object is gone, so that even SIGKILL leaves none.
class Checkouts {
 public:
  /// Of the repository that has this folder in it. Throws if there is none.
  explicit Checkouts(const std::string& folder);
  Checkouts(const Checkouts&) = delete;
  Checkouts& operator=(const Checkouts&) = delete;
  ~Checkouts();

  /// The commit that a name stands for. Throws, and says what to fetch, if there is none.
  [[nodiscard]] std::string commit(const std::string& name) const;

  /// Where a path of the user's tree is within any tree. Nothing if it is outside.
  [[nodiscard]] std::optional<std::filesystem::path> within(const std::string& path) const;

  /// A new tree of this commit or, with none, of the working tree as it is now, without what git ignores. It has the
  /// submodules that the user has cloned.
  std::filesystem::path make(const std::string& commit);

  /// Copies a file or a folder from the working tree, in place of what the tree has there.
  void carry(const std::filesystem::path& path, const std::filesystem::path& tree) const;

  /// Returns what git has against the patch, or nothing.
  static std::string apply(const std::string& patch, const std::filesystem::path& tree);

 private:
  void start_remover();

  std::filesystem::path root_;
  std::filesystem::path scratch_;
  size_t made_ = 0;
  pid_t remover_ = 0;
  /// A pipe to that process, which removes the trees when this closes.
  Fd to_remover_;
};

}  // namespace miscue
