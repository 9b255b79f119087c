#pragma once

#include <filesystem>
#include <functional>
#include <map>
#include <memory>
#include <optional>

#include "runner/points/code/source_file.h"

namespace miscue {

/// Whether `path` is `ending`, or ends in it after a slash.
bool path_ends_in(std::string_view path, std::string_view ending);

/// The user's own source files: those in the run's folders, without the libraries that they have installed there.
class Project {
 public:
  /// `scratch` is `$MISCUE_TMP`.
  Project(const std::string& cwd, const std::string& scratch);

  [[nodiscard]] const std::string& cwd() const { return cwd_; }

  /// Looks in the working folder and the scratch folder. If no file there is wanted, it looks in the whole repository.
  Strings find(const std::function<bool(const std::string& path)>& is_wanted);
  /// All that `find` has looked at.
  [[nodiscard]] Strings known_paths() const;

  /// Null if it cannot be read, or is too long to be anything but generated. What it returns stays valid.
  const SourceFile* read(const std::string& path);
  /// The same for a path that a program was built with. If nothing is there, it is the project's file that ends most
  /// like it. For Java that path is only a package and a name.
  const SourceFile* read_as_built(const std::string& path);

  /// As a scenario should name it: from the working folder, or else by the shortest ending that tells it from the rest.
  std::string short_name(const std::string& path);

 private:
  std::string cwd_;
  std::string scratch_;
  /// The near files, and then all in the repository. Each list is made when it is first needed.
  std::array<std::optional<Strings>, 2> listings_;
  std::map<std::pair<std::string, std::filesystem::file_time_type>, std::unique_ptr<SourceFile>> files_;
};

}  // namespace miscue
