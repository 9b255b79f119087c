#include "runner/model/chain.h"

#include <algorithm>
#include <map>

namespace miscue {
namespace {

std::optional<size_t> index_of(const Chain& chain, PointId point, Stage stage) {
  const auto found = std::ranges::find(chain, std::optional(Moment{point, stage}));
  return found == chain.end() ? std::nullopt : std::optional<size_t>(found - chain.begin());
}

/// Plays the chains against a program that is ready for anything at any time. What cannot finish even so never can.
class DryRun {
 public:
  explicit DryRun(std::span<const Chain> chains) : chains_(chains), finished_(chains.size()) {
    for (bool moved = true; moved;) {
      moved = false;
      for (size_t chain = 0; chain < chains.size(); ++chain) {
        for (; finished_[chain] < chains[chain].size() && !obstacle(chain); ++finished_[chain]) moved = true;
      }
    }
  }

  /// The chain that must get further before this chain's next entry can finish.
  [[nodiscard]] std::optional<size_t> obstacle(size_t chain) const {
    if (finished_[chain] == chains_[chain].size()) return std::nullopt;
    const std::optional<Moment>& entry = chains_[chain][finished_[chain]];
    if (!entry || entry->stage == Stage::kReached) return std::nullopt;
    for (size_t other = 0; other < chains_.size(); ++other) {
      if (finished_[other] < entries_before_start(chains_[other], entry->point)) return other;
      const bool returns = entry->stage == Stage::kReturned;
      if (returns && finished_[other] < entries_before_return(chains_[other], entry->point)) return other;
    }
    return std::nullopt;
  }

  [[nodiscard]] EntryId next(size_t chain) const { return {chain, finished_[chain]}; }

 private:
  std::span<const Chain> chains_;
  std::vector<size_t> finished_;
};

/// An entry that stands after the same or a later stage of its own operation, and that stage.
std::vector<EntryId> find_reversal(const Chain& chain, size_t number) {
  std::map<PointId, size_t> latest;
  for (size_t index = 0; index < chain.size(); ++index) {
    if (!chain[index]) continue;
    const auto [before, is_first] = latest.emplace(chain[index]->point, index);
    if (!is_first && chain[before->second]->stage >= chain[index]->stage) {
      return {{number, index}, {number, before->second}};
    }
    before->second = index;
  }
  return {};
}

}  // namespace

size_t entries_before_start(const Chain& chain, PointId point) {
  if (const auto blocked = index_of(chain, point, Stage::kBlocked)) return *blocked;
  if (const auto done = index_of(chain, point, Stage::kDone)) return *done;
  if (!index_of(chain, point, Stage::kReached)) return 0;
  return index_of(chain, point, Stage::kReturned).value_or(chain.size());
}

size_t entries_before_return(const Chain& chain, PointId point) {
  if (const auto returned = index_of(chain, point, Stage::kReturned)) return *returned;
  // After "x.blocked" the kernel may finish x at any time. Its caller at least does not learn of it early.
  const auto done = index_of(chain, point, Stage::kDone);
  return done ? *done + 1 : 0;
}

std::vector<EntryId> find_contradiction(std::span<const Chain> chains) {
  for (size_t chain = 0; chain < chains.size(); ++chain) {
    if (std::vector<EntryId> pair = find_reversal(chains[chain], chain); !pair.empty()) return pair;
  }
  const DryRun dry_run(chains);
  for (size_t first = 0; first < chains.size(); ++first) {
    std::vector<EntryId> ring;
    for (std::optional<size_t> chain = dry_run.obstacle(first); chain; chain = dry_run.obstacle(*chain)) {
      const auto again = std::ranges::find(ring, dry_run.next(*chain));
      if (again != ring.end()) return {again, ring.end()};
      ring.push_back(dry_run.next(*chain));
    }
  }
  return {};
}

}  // namespace miscue
