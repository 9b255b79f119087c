#include "runner/director/logbook.h"

#include <gtest/gtest.h>

#include "fixture/scenario/load.h"

namespace miscue {
namespace {

TEST(Logbook, TellsWhatCameFirstWithinAMicrosecond) {
  const ScenarioFile file = load_scenario("race.yaml", "{run: a, points: {x: {call: mkdir}}, order: [x]}");
  Logbook logbook(file.scenario, Clock::now());
  for (int round = 0; round < 1000; ++round) {
    logbook.begin_hold(0);
    logbook.end_hold(0);
  }
  RunRecord record;
  logbook.conclude(record, {});
  int64_t last = -1;
  for (const Span& hold : record.points[0].holds) {
    ASSERT_LT(last, hold.from_us);
    ASSERT_LT(hold.from_us, hold.to_us);
    last = hold.to_us;
  }
}

}  // namespace
}  // namespace miscue
