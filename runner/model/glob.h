#pragma once

#include <string>
#include <string_view>

#include "fixture/base/strings.h"
#include "fixture/script/text.h"

namespace miscue {

/// A pattern for paths. `*`, `?` and `[]` stay within a component, and `**` stands for any number of components.
/// Without a leading `/` it matches the last components.
class Glob {
 public:
  /// What a variable expands to is taken literally.
  Glob(const Text& pattern, const Lookup& lookup);

  [[nodiscard]] bool matches(std::string_view path) const;

  /// Whether a path that ends in this name could match.
  [[nodiscard]] bool may_end_in(std::string_view name) const;
  [[nodiscard]] const std::string& last_component() const { return parts_.back().pattern; }

  bool operator==(const Glob&) const = default;

  /// The pattern that matches only this text.
  static std::string escape(std::string_view text);

 private:
  struct Part {
    explicit Part(std::string_view text);
    [[nodiscard]] bool matches(std::string_view name) const;
    bool operator==(const Part&) const = default;

    std::string pattern;
    bool is_literal;
  };

  std::vector<Part> parts_;
};

}  // namespace miscue
