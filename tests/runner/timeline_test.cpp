#include "runner/evidence/timeline.h"

#include <gmock/gmock.h>

namespace miscue {
namespace {

/// The names of the lanes of a run in which each of these actors took one point.
Strings lanes_for(const std::vector<Actor>& actors) {
  ScenarioFile file;
  RunRecord record;
  for (const Actor& actor : actors) {
    file.scenario.points.push_back({.name = cat("point", record.points.size())});
    record.points.push_back({.matched = true, .operation = {actor, "app", "worker", "point"}});
  }
  return names_of(timeline_of(file, Spelling(file.scenario), record).lanes);
}

TEST(Timeline, HasALaneForEachProcessAndTaskAndOneForAPoolOfThreads) {
  using ::testing::ElementsAre;
  EXPECT_THAT(lanes_for({{7, 8}, {7, 9}}), ElementsAre("app [worker]"));
  EXPECT_THAT(lanes_for({{7, 8}, {9, 10}}), ElementsAre("app [worker] (pid 7)", "app [worker] (pid 9)"));
  EXPECT_THAT(lanes_for({{7, 7, 1}, {7, 7, 2}, {7, 7, 1}}),
              ElementsAre("app [worker] (pid 7, task 1)", "app [worker] (pid 7, task 2)"));
}

}  // namespace
}  // namespace miscue
