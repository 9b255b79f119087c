
#include <algorithm>
#include <numeric>

#include "runner/commands/hunt/calls/accesses.h"
#include "runner/commands/hunt/calls/vector_clocks.h"

namespace miscue {
namespace {

/// Enough for the whole of two or three short critical sections.
constexpr size_t kRemembered = 16;
/// Far more than any budget can try, so this only bounds the memory.
constexpr size_t kMostPairs = 200'000;

/// Tells the things that more than one actor touched. Most are not, and need no memory. Two that share a cell are only
/// looked at needlessly.
class SharedThings {
 public:
  SharedThings(const IndexedTrace& run, const Accesses& accesses) : users_(4 * run.ops().size() + 1) {
    for (OpIndex op = 0; op < run.ops().size(); ++op) {
      for (const Access touch : accesses.of(op)) {
        const Actor& actor = run.ops()[op].actor;
        // Tasks are not told apart here, so what one touches is always looked at.
        const uint32_t own = actor.task != 0 ? kMany : static_cast<uint32_t>(actor.id());
        uint32_t& user = users_[touch.thing % users_.size()];
        user = user == 0 || user == own ? own : kMany;
      }
    }
  }

  [[nodiscard]] bool has(uint64_t thing) const { return users_[thing % users_.size()] == kMany; }

 private:
  static constexpr uint32_t kMany = UINT32_MAX;

  std::vector<uint32_t> users_;
};

class PairFinder {
 public:
  explicit PairFinder(const IndexedTrace& run) : run_(run), all_(run), shared_(run, all_) {}

  std::vector<Pair> find() && {
    const std::vector<Op>& ops = run_.ops();
    std::vector<OpIndex> by_end(ops.size());
    std::iota(by_end.begin(), by_end.end(), 0);
    std::ranges::stable_sort(by_end, {}, [&ops](OpIndex op) { return ops[op].done_us(); });
    OpIndex begun = 0;
    for (const OpIndex op : by_end) {
      while (begun < ops.size() && ops[begun].began_us <= ops[op].done_us()) clocks_.begin(ops[begun++]);
      const VectorClocks::Epoch epoch = clocks_.end(ops[op]);
      for (const Access touch : all_.of(op)) {
        if (shared_.has(touch.thing)) meet({op, epoch, touch.role}, touch);
      }
    }
    return std::move(pairs_);
  }

 private:
  struct Earlier {
    OpIndex op;
    VectorClocks::Epoch epoch;
    Access::Role role;
  };

  /// The first time at a place is told from the later ones, which are all alike.
  [[nodiscard]] uint64_t kind_of(OpIndex op) const { return mix(run_.place(op), std::min(run_.ordinal(op), 1U)); }

  void meet(const Earlier& access, Access touch) {
    const ActorId actor = run_.ops()[access.op].actor.id();
    std::vector<Earlier>& earlier = accesses_[touch.thing];
    for (const Earlier& other : earlier) {
      if (run_.ops()[other.op].actor.id() == actor || !touch.clashes_with(other.role) ||
          clocks_.knows(actor, other.epoch))
        continue;
      if (pairs_.size() < kMostPairs && given_.insert(mix(kind_of(other.op), kind_of(access.op))).second)
        pairs_.push_back({other.op, access.op});
    }
    // A loop takes one seat, and a crowd of readers does not push out the one that made the file.
    auto leaving = std::ranges::find_if(earlier, [&](const Earlier& other) {
      return run_.ops()[other.op].actor.id() == actor && kind_of(other.op) == kind_of(access.op);
    });
    if (leaving == earlier.end() && earlier.size() == kRemembered) {
      const bool is_crowd = 2 * std::ranges::count(earlier, access.role, &Earlier::role) > std::ssize(earlier);
      leaving =
          std::ranges::find_if(earlier, [&](const Earlier& other) { return (other.role == access.role) == is_crowd; });
    }
    if (leaving != earlier.end()) earlier.erase(leaving);
    earlier.push_back(access);
  }

  const IndexedTrace& run_;
  Accesses all_;
  SharedThings shared_;
  VectorClocks clocks_;
  boost::unordered_flat_map<uint64_t, std::vector<Earlier>> accesses_;
  boost::unordered_flat_set<uint64_t> given_;
  std::vector<Pair> pairs_;
};

}  // namespace

std::vector<Pair> find_pairs(const IndexedTrace& run) { return PairFinder(run).find(); }

}  // namespace miscue
