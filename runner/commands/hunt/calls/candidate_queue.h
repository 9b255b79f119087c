#pragma once

#include <array>
#include <memory>
#include <optional>
#include <unordered_set>
#include <vector>

#include "runner/commands/hunt/calls/candidates.h"
#include "runner/commands/hunt/focus.h"
#include "runner/evidence/files.h"

namespace miscue {

/// Decides what to try next.
///
/// The first round is the candidates of the run that was observed, the most promising first. A trial that passes is a
/// new run to look at, and its candidates, added to its plan, go into the second round. Of those, two kinds come first:
/// a pair that was prevented alone, since the first perturbation may have broken what prevented it, and an operation
/// that only happens after that perturbation.
class CandidateQueue {
 public:
  struct Options {
    bool faults = false;
    uint64_t seed = 0;
    Shard shard;
    Focus focus;
  };

  /// One thing to try.
  struct Item {
    Plan plan;
    Candidate::Kind kind;
    uint64_t identity;
    size_t depth;
  };

  struct Count {
    size_t tried = 0;
    size_t all = 0;
  };

  CandidateQueue(const std::shared_ptr<const IndexedTrace>& run, const PassingRuns& passing, Options options);

  /// Nothing when all has been tried. With `go_deep`, the second round gets every other turn before the first is over.
  std::optional<Item> next(bool go_deep);

  /// Whether the next is the user's own work, and of a kind that is often a bug.
  [[nodiscard]] bool is_promising() const;
  /// Whether all that is left is the work of test runners and compilers.
  [[nodiscard]] bool has_only_tools() const { return !first_.empty() && first_.back().candidate.is_of_tools; }

  void note_prevented(const Item& item) { prevented_.insert(item.identity); }
  /// Takes the candidates of a run in which the item was forced and nothing failed.
  void build_on(const Item& item, const std::shared_ptr<const IndexedTrace>& run);

  /// For each kind of candidate in the first round.
  [[nodiscard]] const std::array<Count, Candidate::kKinds>& counts() const { return counts_; }
  [[nodiscard]] Count second_round() const { return {deep_tried_, deep_tried_ + deep_.size()}; }

 private:
  struct Source {
    std::shared_ptr<const IndexedTrace> run;
    Plan plan;
    size_t depth = 0;
  };

  struct Entry {
    std::shared_ptr<const Source> source;
    Candidate candidate;
    uint64_t identity;
  };

  /// Those of a run, with the user's own work and what is in focus put first.
  [[nodiscard]] std::vector<Candidate> ranked_candidates(const IndexedTrace& run, bool faults) const;
  [[nodiscard]] std::pair<int, uint64_t> rank(const Entry& entry) const;

  const PassingRuns& passing_;
  Options options_;
  /// The best last.
  std::vector<Entry> first_;
  std::vector<Entry> deep_;
  std::unordered_set<uint64_t> prevented_;
  std::unordered_set<uint64_t> outcomes_;
  std::array<Count, Candidate::kKinds> counts_{};
  size_t deep_tried_ = 0;
  size_t turns_ = 0;
  size_t ops_kept_ = 0;
};

}  // namespace miscue
