#include <gtest/gtest.h>

#include <algorithm>
#include <map>
#include <random>
#include <set>

#include "fixture/base/strings.h"
#include "runner/model/order.h"

namespace miscue {
namespace {

using Kind = Move::Kind;

/// Random threads that pass through random orders, in a random schedule, as a keeper would report them.
class World {
 public:
  enum class Trouble { kNone, kGivingUp, kDeaths, kOptionalPoints, kOtherResults, kSignals };

  World(unsigned seed, Trouble trouble) : random_(seed), trouble_(trouble), threads_(1 + pick(6)) {
    do {
      draw_chains();
    } while (!find_contradiction(chains_).empty());
    std::vector<bool> optional;
    for (Step& thread : threads_) {
      optional.push_back((trouble == Trouble::kOptionalPoints || trouble == Trouble::kOtherResults) && pick(2) == 0);
      if (optional.back() && trouble == Trouble::kOptionalPoints && pick(2) == 0) thread = kRemoved;
    }
    Order order(chains_, optional);
    take(order.begin());
    do {
      while (step(order)) {
      }
    } while (trouble == Trouble::kOptionalPoints && give_up_on_a_stuck_list(order));
    take(order.close());
    while (step(order)) {
    }
    for (size_t chain = 0; chain < chains_.size(); ++chain) {
      for (size_t i = 0; i < chains_[chain].size(); ++i) fates_[{chain, i}] = order.fate({chain, i});
    }
  }

  /// That an entry which the machine calls "in turn" really began after the one before it had finished, and that the
  /// entries of a point are all of its last operation.
  void check_that_claims_are_true() const {
    for (const auto& [entry, fate] : fates_) {
      if (fate != Fate::kInTurn) continue;
      ASSERT_TRUE(finished(entry).has_value());
      for (size_t before = 0; before < entry.second; ++before) {
        const Fate earlier = fates_.at({entry.first, before});
        // An operation's result can undo an entry that others have followed. The order is then not forced.
        if (earlier == Fate::kSkipped || (earlier == Fate::kLost && trouble_ == Trouble::kOtherResults)) continue;
        ASSERT_EQ(earlier, Fate::kInTurn);
        ASSERT_TRUE(finished({entry.first, before}).has_value());
        if (const auto began = start_of(entry)) {
          ASSERT_LE(finished({entry.first, before}), began);
        }
      }
    }
  }

  [[nodiscard]] bool all_are(std::initializer_list<Fate> wanted) const {
    return std::ranges::all_of(fates_, [&](const auto& entry) { return std::ranges::count(wanted, entry.second) > 0; });
  }
  [[nodiscard]] bool nobody_is_held() const {
    return std::ranges::all_of(threads_, [](Step at) { return at >= kHome; });
  }
  [[nodiscard]] bool has(Fate wanted) const {
    return std::ranges::any_of(fates_, [wanted](const auto& entry) { return entry.second == wanted; });
  }

 private:
  enum Step { kComing, kInFront, kLetStart, kAsleep, kDone, kLeaving, kLetReturn, kHome, kDead, kRemoved };
  using Key = std::pair<size_t, size_t>;

  size_t pick(size_t count) { return random_() % count; }

  void draw_chains() {
    chains_.assign(1 + pick(3), {});
    for (Chain& chain : chains_) {
      for (size_t length = 1 + pick(6); length > 0; --length) {
        chain.push_back(pick(6) == 0 ? std::nullopt
                                     : std::optional(Moment{pick(threads_.size()), static_cast<Stage>(pick(4))}));
      }
    }
  }

  void take(const Moves& moves) {
    for (const Move move : moves) {
      if (move.kind == Kind::kAct) {
        acting_.push_back(move.id);
        acts_begun_[move.id].push_back(now_);
        continue;
      }
      const bool starts = move.kind == Kind::kStart;
      ASSERT_EQ(threads_[move.id], starts ? kInFront : kLeaving);
      threads_[move.id] = starts ? kLetStart : kLetReturn;
      times_[{move.id, threads_[move.id]}] = now_;
    }
  }

  bool step(Order& order) {
    ++now_;
    std::vector<PointId> free;
    for (PointId id = 0; id < threads_.size(); ++id) {
      if (threads_[id] != kInFront && threads_[id] != kLeaving && threads_[id] < kHome) free.push_back(id);
    }
    if (free.empty() && acting_.empty()) return false;
    if (trouble_ != Trouble::kNone && pick(trouble_ == Trouble::kOtherResults ? 4 : 12) == 0)
      return make_trouble(order);
    const size_t choice = pick(free.size() + acting_.size());
    if (choice >= free.size()) {
      const size_t chain = acting_[choice - free.size()];
      std::erase(acting_, chain);
      acts_done_[{chain, order.cursor(chain)}] = {acts_begun_[chain].back(), now_};
      take(order.finish_action(chain, true));
      return true;
    }
    const PointId id = free[choice];
    const Step next = threads_[id] = static_cast<Step>(threads_[id] + 1);
    times_[{id, next}] = now_;
    const std::map<Step, Moves (Order::*)(PointId)> events = {{kInFront, &Order::arrive},
                                                              {kAsleep, &Order::block},
                                                              {kDone, &Order::finish},
                                                              {kLeaving, &Order::leave},
                                                              {kHome, &Order::returned}};
    take((order.*events.at(next))(id));
    return true;
  }

  /// As the runner does when every thread is blocked.
  bool give_up_on_a_stuck_list(Order& order) {
    for (size_t chain = 0; chain < chains_.size(); ++chain) {
      if (!order.holds(chain)) continue;
      take(order.give_up(chain));
      return true;
    }
    return false;
  }

  bool make_trouble(Order& order) {
    const PointId id = pick(threads_.size());
    if (trouble_ == Trouble::kGivingUp || trouble_ == Trouble::kOptionalPoints) {
      take(order.give_up(pick(chains_.size())));
    } else if (trouble_ == Trouble::kSignals) {
      if (threads_[id] == kInFront || threads_[id] == kLeaving) take(order.let_go(id));
    } else if (trouble_ == Trouble::kOtherResults) {
      if (threads_[id] != kLetStart && threads_[id] != kAsleep) return true;
      threads_[id] = kComing;
      std::erase_if(times_, [id](const auto& time) { return time.first.first == id; });
      take(order.rearm(id));
    } else if (threads_[id] != kComing && threads_[id] < kHome) {
      threads_[id] = kDead;
      take(order.die(id));
    }
    return true;
  }

  [[nodiscard]] std::optional<int> time_of(PointId id, Step step) const {
    return times_.contains({id, step}) ? std::optional(times_.at({id, step})) : std::nullopt;
  }

  [[nodiscard]] std::optional<int> finished(Key key) const {
    const std::optional<Moment>& entry = chains_[key.first][key.second];
    if (!entry) return acts_done_.contains(key) ? std::optional(acts_done_.at(key).second) : std::nullopt;
    return time_of(entry->point, std::array{kInFront, kAsleep, kDone, kHome}[static_cast<size_t>(entry->stage)]);
  }

  /// Nothing for an entry that may have begun earlier: "x.reached", and "x" after "x.blocked".
  [[nodiscard]] std::optional<int> start_of(Key key) const {
    const Chain& chain = chains_[key.first];
    const std::optional<Moment>& entry = chain[key.second];
    if (!entry) return acts_done_.at(key).first;
    const bool was_blocked = std::ranges::count(chain, std::optional(Moment{entry->point, Stage::kBlocked})) > 0;
    if (entry->stage == Stage::kReached || (entry->stage == Stage::kDone && was_blocked)) return std::nullopt;
    return time_of(entry->point, entry->stage == Stage::kReturned ? kLetReturn : kLetStart);
  }

  std::mt19937 random_;
  Trouble trouble_;
  std::vector<Step> threads_;
  std::vector<Chain> chains_;
  std::vector<size_t> acting_;
  int now_ = 0;
  std::map<std::pair<PointId, Step>, int> times_;
  std::map<size_t, std::vector<int>> acts_begun_;
  std::map<Key, std::pair<int, int>> acts_done_;
  std::map<Key, Fate> fates_;
};

void for_each_world(World::Trouble trouble, std::initializer_list<Fate> fates) {
  std::set<Fate> unseen = fates;
  for (unsigned seed = 0; seed < 4000 && !::testing::Test::HasFailure(); ++seed) {
    SCOPED_TRACE(cat("seed ", seed));
    const World world(seed, trouble);
    world.check_that_claims_are_true();
    EXPECT_TRUE(world.all_are(fates));
    EXPECT_TRUE(world.nobody_is_held());
    std::erase_if(unseen, [&world](Fate fate) { return world.has(fate); });
  }
  EXPECT_TRUE(unseen.empty());
}

TEST(OrderProperty, AnyOrderThatTheLoaderAcceptsIsForcedUnderAnySchedule) {
  for_each_world(World::Trouble::kNone, {Fate::kInTurn});
}

TEST(OrderProperty, GivingUpAtAnyMomentNeverMakesAFalseClaim) {
  for_each_world(World::Trouble::kGivingUp, {Fate::kInTurn, Fate::kLate});
}

TEST(OrderProperty, DeathsNeverMakeAFalseClaimOrLeaveAThreadHeld) {
  for_each_world(World::Trouble::kDeaths, {Fate::kInTurn, Fate::kLate, Fate::kLost});
}

TEST(OrderProperty, OptionalPointsThatComeLateOrNeverLeaveNoThreadHeld) {
  for_each_world(World::Trouble::kOptionalPoints, {Fate::kInTurn, Fate::kLate, Fate::kSkipped});
}

TEST(OrderProperty, AnOperationWithAnotherResultLeavesNoEntryToItsName) {
  for_each_world(World::Trouble::kOtherResults, {Fate::kInTurn, Fate::kLate, Fate::kSkipped, Fate::kLost});
}

TEST(OrderProperty, AThreadThatIsLetGoForASignalNeverMakesAFalseClaim) {
  for_each_world(World::Trouble::kSignals, {Fate::kInTurn, Fate::kLate, Fate::kLost});
}

}  // namespace
}  // namespace miscue
