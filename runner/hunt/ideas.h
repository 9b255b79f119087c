#pragma once

#include <memory>
#include <vector>

#include "runner/hunt/plan.h"
#include "runner/hunt/study.h"

namespace miscue {

/// Something to try, as operations of a run that was observed. It gets its selectors only when its turn comes.
struct Idea {
  enum class Kind : uint8_t { kPair, kLatePair, kHold, kHoldOnReturn, kCut, kFault };
  static constexpr size_t kKinds = 6;

  Kind kind;
  OpIndex op;
  /// For a pair, the later operation. For a cut, the read that took the bytes.
  OpIndex other = 0;
  /// From 0 to 100: how often its like turns out to be a bug.
  int promise = 0;
  /// For a cut: how many bytes come first.
  int32_t bytes = 0;

  /// The same for the same idea in any run.
  [[nodiscard]] uint64_t identity(const Study& run) const;
  [[nodiscard]] Plan twists(const Study& run) const;
};

/// The ideas that a run gives. With `faults`, errors are among them.
std::vector<Idea> ideas_from(const Study& run, const Norm& norm, bool faults);

Party party_of(const Study& run, OpIndex op, std::optional<OpIndex> held = {});

}  // namespace miscue
