#pragma once

#include <vector>

#include "runner/commands/hunt/calls/indexed_trace.h"
#include "runner/commands/hunt/calls/plan.h"

namespace miscue {

/// Something to try, as operations of a run that was observed. It gets its selectors only when its turn comes.
struct Candidate {
  enum class Kind : uint8_t { kPair, kLatePair, kHold, kHoldOnReturn, kCut, kFault };
  static constexpr size_t kKinds = 6;

  Kind kind;
  OpIndex op;
  /// For a pair, the later operation. For a cut, the read that is to take the bytes. For a hold on return, a signal.
  OpIndex other = 0;
  /// From 0 to 100: how often its like turns out to be a bug.
  int promise = 0;
  /// For a cut: how many bytes come first.
  int32_t bytes = 0;
  bool is_of_tools = false;

  /// The same for the same candidate in any run.
  [[nodiscard]] uint64_t identity(const IndexedTrace& run) const;
  [[nodiscard]] Plan perturbations(const IndexedTrace& run) const;
};

/// The candidates that a run gives. With `faults`, errors are among them.
std::vector<Candidate> candidates_from(const IndexedTrace& run, const PassingRuns& passing, bool faults);

Party party_of(const IndexedTrace& run, OpIndex op, std::optional<OpIndex> held = {});

}  // namespace miscue
