#include "runner/commands/hunt/code/cues.h"

#include <gtest/gtest.h>

namespace miscue {
namespace {

/// `events` has "+a1" where the first step of the party `a` comes, and "a1" where it goes.
Course course_of(std::string_view events) {
  const auto record = std::make_shared<RunRecord>();
  record->steps.places.emplace_back();
  std::vector<CodeStep>& steps = record->steps.steps;
  int64_t now_us = 0;
  for (const std::string_view event : split(events, ' ')) {
    const StepKey party = static_cast<unsigned char>(event[event.size() - 2]);
    const StepKey key = party * 10 + (event.back() - '0');
    if (event.starts_with('+')) steps.push_back({.at = {{}}, .party = party, .key = key, .came_us = ++now_us});
    if (!event.starts_with('+')) std::ranges::find(steps, key, &CodeStep::key)->started_us = ++now_us;
  }
  return Course(record);
}

std::string spelt(const std::vector<Cue>& cues) {
  Strings words;
  for (const auto& [step, stage] : cues)
    words.push_back(
        cat(stage == Stage::kReached ? "+" : "", std::string(1, static_cast<char>(step->party)), step->key % 10));
  return join(words, " ");
}

TEST(Cues, HaveEachSwitchAndEachWakingButNoStepInsideAStretch) {
  const Course failed = course_of("+a1 a1 +a2 +b1 a2 +a3 a3 +a4 a4 +a5 b1 +b2 b2 +b3 b3 a5");
  EXPECT_EQ(spelt(cues_of(failed)), "+b1 a2 +a5 b1 b3 a5");
  EXPECT_TRUE(cues_of(course_of("+a1 a1 +a2 a2")).empty());
}

TEST(Cues, AreKeptOnlyByARunInTheSameOrder) {
  const Course failed = course_of("+a1 +b1 a1 +a2 b1 a2");
  const std::vector<Cue> cues = cues_of(failed);
  EXPECT_TRUE(keeps_to(failed, cues));
  EXPECT_TRUE(keeps_to(course_of("+b1 +a1 a1 +a2 b1 a2"), cues));
  EXPECT_FALSE(keeps_to(course_of("+a1 +b1 a1 +a2 a2 b1"), cues));
  EXPECT_FALSE(keeps_to(course_of("+a1 a1 +a2 +b1 b1 a2"), cues));
  EXPECT_FALSE(keeps_to(course_of("+a1 a1 +a2 a2"), cues));
}

}  // namespace
}  // namespace miscue
