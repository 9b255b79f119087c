#pragma once

#include <unordered_set>

#include "runner/model/trace.h"
#include "runner/secrets/secrets.h"

namespace miscue {

/// Knows which parts of names are the same from run to run, and which are process ids, ports and random letters.
class Vocabulary {
 public:
  Vocabulary() = default;
  /// These, and any others that a run gives away, are taken to change too, so that no name has a part of one.
  explicit Vocabulary(Secrets secrets) : secrets_(std::move(secrets)) {}

  void learn(const Trace& run);

  [[nodiscard]] const Secrets& secrets() const { return secrets_; }

  /// The text with each part that changes replaced by this. It takes all to last until it has learnt from two runs.
  [[nodiscard]] std::string masked(std::string_view text, std::string_view stand_in) const;

  [[nodiscard]] bool lasts(std::string_view text) const { return masked(text, {"\0", 1}) == text; }

 private:
  /// The hashes of the parts that were in every run.
  std::unordered_set<size_t> common_;
  size_t runs_ = 0;
  Secrets secrets_;
};

}  // namespace miscue
