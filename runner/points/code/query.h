#pragma once

#include "runner/points/code/project.h"
#include "runner/points/code/selector.h"

namespace miscue {

/// One place in a source file that fits a selector.
struct Spot {
  CodeSelector::Kind kind = CodeSelector::Kind::kLine;
  /// Null for a line of a Java class whose source is not at hand.
  const SourceFile* file = nullptr;
  /// For a function, the first line of its declaration.
  int line = 0;
  const Function* function = nullptr;

  /// Whether the two are the same code, though one may lie in a copy of the file or be an overload.
  [[nodiscard]] bool is_like(const Spot& other) const;
};

/// Fills in the shortest name that fits only this line, and that still does when lines are added above it.
void name_place(const Spot& spot, Project& project, SourcePlace& place);
/// The same as a selector, also for a function.
CodeSelector selector_for(const Spot& spot, Project& project);

/// A selector with its variables filled in, which looks for its place in source files.
class PlaceQuery {
 public:
  PlaceQuery(const CodeSelector& selector, bool is_native_only, const Lookup& lookup, Project& project);

  /// The file that the selector names. Empty for a function that it names alone.
  [[nodiscard]] const std::string& file() const { return file_; }
  [[nodiscard]] const std::string& function() const { return function_; }
  /// The project's files that it may be in. None if it is in a library, in native code, or nowhere.
  [[nodiscard]] const Strings& own_files() const { return own_files_; }
  [[nodiscard]] bool may_be_in(Language language) const;

  /// Whether a program that has loaded `loaded` from this path has loaded a file that the selector means.
  [[nodiscard]] bool means(const std::string& path, const SourceFile* loaded) const;
  [[nodiscard]] std::vector<Spot> find_in(const SourceFile& file) const;
  [[nodiscard]] std::vector<Spot> find_in_own_files() const;

  /// Says that none of these files, nor of its own, has the place, and what comes nearest.
  [[nodiscard]] std::string explain_absence(std::vector<const SourceFile*> loaded) const;
  /// Says that the selector fits all these, and how to name each.
  [[nodiscard]] std::string explain_ambiguity(const std::vector<Spot>& spots) const;

 private:
  void find_own_files();
  void find_own_functions();
  [[nodiscard]] std::string explain_missing_file() const;
  [[nodiscard]] std::string explain_missing_function(const std::string& name,
                                                     const std::vector<const SourceFile*>& files) const;
  [[nodiscard]] std::string explain_missing_line(const std::vector<const SourceFile*>& files) const;

  const CodeSelector& selector_;
  Project& project_;
  std::string file_;
  std::string function_;
  std::optional<Matcher> code_;
  bool may_be_native_ = false;
  Strings own_files_;
};

/// The functions of the file that `name` means. Those whose whole name it is are preferred to those that end in it.
std::vector<const Function*> functions_named(const SourceFile& file, std::string_view name);

}  // namespace miscue
