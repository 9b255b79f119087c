#pragma once

#include <map>
#include <string>

#include "runner/points/code/outline.h"

namespace miscue {

/// A file of source code, as the user wrote it.
class SourceFile {
 public:
  SourceFile(std::string path, std::string text);
  SourceFile(const SourceFile&) = delete;
  SourceFile& operator=(const SourceFile&) = delete;
  ~SourceFile() = default;

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] Language language() const { return language_; }
  [[nodiscard]] const Tokens& tokens() const { return tokens_; }
  [[nodiscard]] const std::vector<Function>& functions() const { return functions_; }

  /// Whether a tool wrote it from another source, which its map or its line markers name.
  [[nodiscard]] bool is_generated() const;

  /// The lines that are neither blank nor comments, each with its first token. In Go, only those inside a function
  /// at which a statement or a block begins.
  [[nodiscard]] const std::map<int, size_t>& code_lines() const { return code_lines_; }
  /// Without the white space around it. Empty if there is no such line.
  [[nodiscard]] std::string_view line(int number) const;
  /// How many characters stand before the token on its line.
  [[nodiscard]] int column_of(size_t token) const;
  [[nodiscard]] LineRange lines_of(const Function& function) const;
  /// What the `package` clause of Java or Go says, or else the file's name without its ending.
  [[nodiscard]] std::string package() const;

 private:
  std::string path_;
  std::string text_;
  Language language_;
  Tokens tokens_;
  std::vector<Function> functions_;
  std::map<int, size_t> code_lines_;
  std::vector<std::string_view> lines_;
};

}  // namespace miscue
