#pragma once

#include <string>
#include <string_view>
#include <unordered_set>

#include "runner/trace/observation.h"

namespace miscue {

/// Knows which parts of names are the same from run to run, and which are process ids, ports and random letters.
class Vocabulary {
 public:
  void learn(const Observation& run);

  /// The text with each part that changes replaced by this. It takes all to last until it has learnt from two runs.
  [[nodiscard]] std::string masked(std::string_view text, std::string_view stand_in) const;

  [[nodiscard]] bool lasts(std::string_view text) const { return masked(text, {"\0", 1}) == text; }

 private:
  /// The hashes of the parts that were in every run.
  std::unordered_set<size_t> common_;
  size_t runs_ = 0;
};

}  // namespace miscue
