#pragma once

#include <initializer_list>
#include <string_view>
#include <vector>

#include "runner/points/code/language.h"

namespace miscue {

/// A word, a literal or a symbol of a source text. Comments have none.
struct Token {
  enum class Kind : uint8_t { kWord, kLiteral, kSymbol, kEnd };

  Kind kind = Kind::kEnd;
  std::string_view text;
  /// Counting from 1. They differ for a string of several lines.
  int line = 0;
  int last_line = 0;
  /// For a bracket, the index of the other of its pair. For any other token, its own.
  size_t partner = 0;
  /// Whether some bracket was open before it.
  bool is_enclosed = false;

  [[nodiscard]] bool is(std::string_view wanted) const { return text == wanted; }
  [[nodiscard]] bool is_any(std::initializer_list<std::string_view> wanted) const;
  [[nodiscard]] bool is_word() const { return kind == Kind::kWord; }
  [[nodiscard]] bool opens() const { return is_any({"(", "[", "{"}); }
  [[nodiscard]] bool closes() const { return is_any({")", "]", "}"}); }
};

/// The tokens of a text, which must outlive them. Any text will do: a bracket that is never closed ends at the end.
class Tokens {
 public:
  /// For Go, it has an empty ";" wherever the compiler would insert one.
  Tokens(std::string_view text, Language language);

  /// An index before the first or past the last gives `kEnd`.
  const Token& operator[](size_t index) const { return index < list_.size() ? list_[index] : end_; }
  [[nodiscard]] size_t size() const { return list_.size(); }
  [[nodiscard]] auto begin() const { return list_.begin(); }
  [[nodiscard]] auto end() const { return list_.end(); }

  /// The index after this token, or after all that it encloses.
  [[nodiscard]] size_t after(size_t index) const { return ((*this)[index].opens() ? list_[index].partner : index) + 1; }
  [[nodiscard]] bool starts_line(size_t index) const { return (*this)[index].line > (*this)[index - 1].last_line; }

 private:
  std::vector<Token> list_;
  Token end_;
};

}  // namespace miscue
