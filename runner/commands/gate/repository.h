#pragma once

#include <filesystem>

#include "runner/commands/gate/subprocess.h"

namespace miscue {

/// One git repository, and the `git` commands that are run on it. No hook runs.
class Repository {
 public:
  /// The one that git finds from `folder`, or, if given, the one in `git_folder`, with `folder` for its working tree.
  explicit Repository(std::filesystem::path folder, std::filesystem::path git_folder = {})
      : folder_(std::move(folder)), git_folder_(std::move(git_folder)) {}

  /// The outcome has only the end of a long output, and not its last newline. `command` goes in front of `git`.
  [[nodiscard]] CommandResult attempt(const Strings& args, const Assignments& env = {}, Strings command = {}) const;
  /// Its output. Throws if it fails.
  std::string run(const Strings& args, const Assignments& env = {}) const;  // NOLINT(modernize-use-nodiscard)
  /// For output of any length, which goes by way of the file `spool`. Throws if it exits with more than `worst`.
  [[nodiscard]] std::string read(const Strings& args, const std::filesystem::path& spool, int worst = 0) const;

  /// Where a file of the git folder is, such as "objects". A linked worktree shares most of them.
  [[nodiscard]] std::filesystem::path path_of(const std::string& name) const;
  /// The commit that a name stands for, if it has one.
  [[nodiscard]] std::optional<std::string> find_commit(const std::string& name) const;

  struct Submodule {
    std::filesystem::path path;
    std::string commit;
  };
  [[nodiscard]] std::vector<Submodule> submodules_in(const std::string& commit,
                                                     const std::filesystem::path& spool) const;

  /// The keys that match the regex, with their values, in `file` or else in the repository's own configuration.
  [[nodiscard]] Assignments settings(const std::string& regex, const std::filesystem::path& spool,
                                     const std::filesystem::path& file = {}) const;

 private:
  std::filesystem::path folder_;
  std::filesystem::path git_folder_;
};

}  // namespace miscue
