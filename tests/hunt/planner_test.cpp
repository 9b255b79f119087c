#include "runner/commands/hunt/code/planner.h"

#include <gtest/gtest.h>

namespace miscue {
namespace {

/// A run in which an event loop got this many results, all from one line.
Course course_of_results(StepKey count) {
  const auto record = std::make_shared<RunRecord>();
  record->steps.places.push_back({.is_result = true, .file = "main.js"});
  record->steps.actors.emplace_back();
  for (StepKey key = 1; key <= count; ++key) {
    const auto at_us = static_cast<int64_t>(key);
    record->steps.steps.push_back({.at = {{}}, .party = key, .key = key, .came_us = at_us, .started_us = at_us});
  }
  return Course(record);
}

TEST(Planner, MakesEachResultLateButNeverAllAtOnceWhichWouldKeepTheirOrder) {
  using namespace std::chrono_literals;
  const Hunt hunt;
  for (const Duration duration : {100ms, 5000ms}) {
    for (StepKey count = 1; count <= 5; ++count) {
      SCOPED_TRACE(cat(count, " results in a run of ", duration.count(), " microseconds"));
      const Observation seen{course_of_results(count), {}, duration};
      Planner planner(seen, hunt);
      std::set<StepKey> held;
      while (const std::optional<Planner::Idea> idea = planner.next()) {
        EXPECT_TRUE(count == 1 || idea->schedule.holds.size() < count);
        for (const Schedule::Hold& hold : idea->schedule.holds) held.insert(hold.held);
      }
      EXPECT_EQ(held.size(), count);
    }
  }
}

}  // namespace
}  // namespace miscue
