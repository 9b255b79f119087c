#include "runner/run/scheduler/order_log.h"

#include <gtest/gtest.h>

#include "runner/scenario/load.h"

namespace miscue {
namespace {

TEST(OrderLog, TellsWhatCameFirstWithinAMicrosecond) {
  const ScenarioFile file = load_scenario("race.yaml", "{run: a, points: {x: {call: mkdir}}, order: [x]}");
  OrderLog order_log(file.scenario, Clock::now());
  for (int round = 0; round < 1000; ++round) {
    order_log.begin_hold(0);
    order_log.end_hold(0);
  }
  RunRecord record;
  order_log.conclude(record, {});
  int64_t last = -1;
  for (const Span& hold : record.points[0].holds) {
    ASSERT_LT(last, hold.from_us);
    ASSERT_LT(hold.from_us, hold.to_us);
    last = hold.to_us;
  }
}

}  // namespace
}  // namespace miscue
