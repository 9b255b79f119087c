#include "runner/model/order.h"

#include <gtest/gtest.h>

#include "runner/points/match_counter.h"

namespace miscue {
namespace {

using Kind = Move::Kind;
constexpr PointId kX = 0;
constexpr PointId kY = 1;

TEST(Order, HoldsAThreadThatComesEarly) {
  Order order(std::vector<Chain>{{Moment{kX}, Moment{kY}}}, {false, false});
  EXPECT_EQ(order.arrive(kY), Moves());
  EXPECT_TRUE(order.holds(0));
  EXPECT_EQ(order.arrive(kX), (Moves{{Kind::kStart, kX}}));
  EXPECT_EQ(order.finish(kX), (Moves{{Kind::kStart, kY}}));
  EXPECT_FALSE(order.holds(0));
}

TEST(Order, KeepsAThreadThatIsOnlyReachedUntilTheListEnds) {
  Order order(std::vector<Chain>{{Moment{kX, Stage::kReached}, std::nullopt}}, {false});
  EXPECT_EQ(order.arrive(kX), (Moves{{Kind::kAct, 0}}));
  EXPECT_EQ(order.finish_action(0, true), (Moves{{Kind::kStart, kX}}));
}

TEST(Order, SkipsAnOptionalEntryAndEnforcesTheRest) {
  Order order(std::vector<Chain>{{Moment{kX}, Moment{kY}, Moment{2}}}, {true, false, false});
  EXPECT_EQ(order.arrive(2), Moves());
  EXPECT_EQ(order.give_up(0), Moves());
  EXPECT_EQ(order.fate({0, 0}), Fate::kSkipped);
  EXPECT_EQ(order.arrive(kY), (Moves{{Kind::kStart, kY}}));
  EXPECT_EQ(order.finish(kY), (Moves{{Kind::kStart, 2}}));
}

TEST(Order, LosesAnEntryWhoseThreadDiedEvenIfItIsOptional) {
  Order order(std::vector<Chain>{{Moment{kY}, Moment{kX, Stage::kReached}}}, {true, false});
  EXPECT_EQ(order.arrive(kX), Moves());
  EXPECT_EQ(order.die(kX), Moves());
  EXPECT_EQ(order.fate({0, 1}), Fate::kLost);
}

TEST(Order, TakesBackWhatAnOperationWithAnotherResultHasPassed) {
  Order order(std::vector<Chain>{{Moment{kX, Stage::kReached}, Moment{kX}, Moment{kY}}}, {false, false});
  EXPECT_EQ(order.arrive(kX), (Moves{{Kind::kStart, kX}}));
  EXPECT_EQ(order.rearm(kX), Moves());
  EXPECT_EQ(order.cursor(0), 0);
  EXPECT_EQ(order.fate({0, 0}), Fate::kPending);
}

TEST(MatchCounter, TakesAllThreadsAndTasksOfAProcessForThatProcess) {
  const std::vector<Point> points = {{}, {.same_as = 0}, {.other_than = 0}};
  MatchCounter counter(points);
  EXPECT_STREQ(counter.refusal(1, {7}), "same_as");
  EXPECT_STREQ(counter.refusal(2, {7}), "other_than");
  EXPECT_EQ(counter.arrive(std::vector<PointId>{0}, {7, 8, 1}), 0U);
  for (const Actor actor : {Actor{7}, Actor{7, 9}, Actor{7, 8, 2}}) {
    EXPECT_EQ(counter.refusal(1, actor), nullptr);
    EXPECT_STREQ(counter.refusal(2, actor), "other_than");
  }
  EXPECT_STREQ(counter.refusal(1, {9, 9, 1}), "same_as");
  EXPECT_EQ(counter.refusal(2, {9, 9, 1}), nullptr);
}

TEST(MatchCounter, CountsAnOperationForEveryPointAndGivesItToTheFirstThatIsDue) {
  const std::vector<Point> points = {{.nth = 2}, {.nth = 1}, {.nth = 3}};
  MatchCounter counter(points);
  EXPECT_EQ(counter.arrive(std::vector<PointId>{0, 1, 2}, {7}), 1U);
  EXPECT_EQ(counter.arrive(std::vector<PointId>{0, 2}, {7}), 0U);
  EXPECT_EQ(counter.arrive(std::vector<PointId>{2}, {7}), 2U);
}

}  // namespace
}  // namespace miscue
