// Which step of a schedule goes next.
#include "runner/model/turn_picker.h"

#include <gmock/gmock.h>

namespace miscue::test {
namespace {

using enum Schedule::Policy;
using Waiting = TurnPicker::Waiting;

/// Step 1 of the eldest party, and so on. The last two stand at one place.
constexpr Waiting kFirst{.step = 1, .place = 10, .pass = 11, .party = 100, .rank = 1};
constexpr Waiting kSecond{.step = 2, .place = 20, .pass = 21, .party = 200, .rank = 2};
constexpr Waiting kThird{.step = 3, .place = 20, .pass = 21, .party = 300, .rank = 3};

/// The steps in the order in which they go, each with the time at which it does.
std::string turns_of(const Schedule& schedule, std::vector<Waiting> waiting = {kFirst, kSecond, kThird}) {
  TurnPicker picker(schedule);
  Strings turns;
  for (int64_t now_us = 0; !waiting.empty();) {
    const TurnPicker::Pick pick = picker.pick(waiting, now_us);
    if (!pick.index) {
      EXPECT_GT(pick.wake_us, now_us);
      now_us = pick.wake_us;
      continue;
    }
    turns.push_back(cat(waiting[*pick.index].step, now_us > 0 ? cat("@", now_us) : ""));
    waiting.erase(waiting.begin() + static_cast<ptrdiff_t>(*pick.index));
  }
  return join(turns, " ");
}

TEST(TurnPicker, GoesByItsPolicyAfterItsLeaders) {
  EXPECT_EQ(turns_of({kEldest}), "1 2 3");
  EXPECT_EQ(turns_of({kYoungest}), "3 2 1");
  EXPECT_EQ(turns_of({.policy = kEldest, .leaders = {200}}), "2 1 3");
}

TEST(TurnPicker, FindsEveryOrderWithSomeSeed) {
  std::set<std::string> orders;
  for (uint64_t seed = 0; seed < 64; ++seed) orders.insert(turns_of({kByStep, seed}));
  EXPECT_EQ(orders.size(), 6);
}

TEST(TurnPicker, FollowsTheStartOfACourseAndThenGoesAgainstIt) {
  const std::vector<Schedule::Turn> course = {{2, 200}, {1, 100}, {3, 300}};
  EXPECT_EQ(turns_of({kAgainstCourse, 0, course, 3}), "2 1 3");
  EXPECT_EQ(turns_of({kAgainstCourse, 0, course, 1}), "2 3 1");
  EXPECT_EQ(turns_of({kAgainstCourse, 0, course, 0}), "3 1 2");
}

TEST(TurnPicker, WaitsForATurnOfItsCourseOnlyForAWhile) {
  EXPECT_EQ(turns_of({kEldest, 0, {{9, 900, 0, 1000}, {3, 300}}, 2}), "3@42000 1@42000 2@42000");
}

TEST(TurnPicker, HoldsAStepUntilNothingElseHasMovedButNoLongerThanItsLimit) {
  EXPECT_EQ(turns_of({.policy = kEldest, .holds = {{1, 50, 400}}}), "2 3 1@50");
  EXPECT_EQ(turns_of({.policy = kEldest, .holds = {{1, 500, 400}}}), "2 3 1@400");
  EXPECT_EQ(turns_of({.policy = kYoungest, .holds = {{21, 50, 400}}}), "1 3@50 2@50");
}

TEST(TurnPicker, KeepsToItsPinsAndGivesUpOnOneThatCannotBeKept) {
  EXPECT_EQ(turns_of({.policy = kEldest, .pins = {{1, 3, 400}}}), "2 3 1");
  EXPECT_EQ(turns_of({.policy = kYoungest, .pins = {{20, 1, 400}}}), "1 3 2");
  EXPECT_EQ(turns_of({.policy = kEldest, .pins = {{1, 9, 400}}}), "2 3 1@400");
  EXPECT_EQ(turns_of({.policy = kEldest, .pins = {{9, 1, 400}}}), "2 3 1@400");
}

TEST(TurnPicker, TakesAnotherCaseThanItsCourseUnlessOneIsGiven) {
  const std::vector<Waiting> select = {{.step = 1, .cases = 2}};
  EXPECT_EQ(TurnPicker({kEldest, 0, {{1, 0, 2}}, 1}).pick(select, 0).choice, 2);
  EXPECT_EQ(TurnPicker({kEldest, 0, {{1, 0, 2}}, 0}).pick(select, 0).choice, 1);
  EXPECT_EQ(TurnPicker({.policy = kEldest, .course = {{1, 0, 2}}, .choices = {{1, 2}}}).pick(select, 0).choice, 2);
}

}  // namespace
}  // namespace miscue::test
