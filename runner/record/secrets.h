#pragma once

#include "runner/record/recording.h"

namespace miscue {

/// The values in a recording that look like keys, tokens or passwords.
class Secrets {
 public:
  static constexpr std::string_view kStandIn = "REDACTED";

  explicit Secrets(const Recording& recording);

  [[nodiscard]] std::string mask(std::string text) const;

  /// Whether a cut at this offset would leave part of one on each side.
  [[nodiscard]] bool spans(std::string_view text, size_t offset) const;

 private:
  void find_in(const std::string& text);

  /// The longest first, since one may hold another.
  Strings values_;
};

}  // namespace miscue
