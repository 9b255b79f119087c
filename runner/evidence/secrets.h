#pragma once

#include <set>

#include "fixture/base/strings.h"

namespace miscue {

/// Values that look like keys, tokens or passwords. One that is found anywhere is masked everywhere.
class Secrets {
 public:
  static constexpr std::string_view kStandIn = "REDACTED";

  void find_in(const std::string& text);
  void find_in_variable(const std::string& name, const std::string& value);

  [[nodiscard]] std::string mask(std::string text) const;

  /// Whether a cut at this offset would leave part of one on each side.
  [[nodiscard]] bool spans(std::string_view text, size_t offset) const;

 private:
  /// One may hold another.
  struct LongestFirst {
    bool operator()(const std::string& one, const std::string& other) const {
      return one.size() != other.size() ? one.size() > other.size() : one < other;
    }
  };

  using Values = std::set<std::string, LongestFirst>;

  void add_lines(std::string_view value) const;
  [[nodiscard]] const Values& values() const;

  /// Looked at only when something is to be masked, which a run that passes has not.
  mutable std::vector<std::pair<std::string, std::string>> variables_;
  mutable Values values_;
};

}  // namespace miscue
