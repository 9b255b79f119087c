// Each row is the runs of one phase, and the start of what the gate holds against them.
#include "runner/commands/gate/objections.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

namespace miscue {
namespace {

using enum OrderOutcome;

const Verdict kReproduced{
    .result = Result::kFail, .order = kForced, .bug_shows = true, .fails = true, .is_told_by_expect = true};
const Verdict kOnlyAText{.result = Result::kFail, .order = kForced, .bug_shows = true, .fails = true};
const Verdict kShowsUnforced{.result = Result::kFail, .order = kMissed, .bug_shows = true, .fails = true};
const Verdict kFailsOtherwise{.result = Result::kFail, .order = kForced, .fails = true};
const Verdict kPasses{.result = Result::kPass, .order = kForced};
const Verdict kWaits{.result = Result::kPass, .order = kPrevented, .ground = Ground::kPatience};
const Verdict kRemoved{.result = Result::kPass, .order = kPrevented, .ground = Ground::kRemoved, .lacks_points = true};
const Verdict kStale{.result = Result::kMissed,
                     .order = kMissed,
                     .doubts = {Doubt::kUnmatched, Doubt::kUnfinished},
                     .lacks_points = true};
const Verdict kUnproved{.result = Result::kMissed, .order = kMissed, .doubts = {Doubt::kOnlyPatience}};
const Verdict kStaleAndUncalled{
    .result = Result::kMissed, .order = kMissed, .doubts = {Doubt::kUnmatched, Doubt::kUncalledAgent}};
const Verdict kNotSetUp{.result = Result::kError};

Summary runs_of(const std::vector<Verdict>& verdicts, const std::string& phase = "after") {
  Summary summary{{.phase = phase}};
  for (const Verdict& verdict : verdicts) summary.add({.verdict = verdict});
  return summary;
}

/// An empty `start` stands for no objection.
void expect_objection(const std::string& objection, const std::string& start) {
  EXPECT_EQ(start.empty() ? objection : objection.substr(0, start.size()), start);
}

using Rows = std::vector<std::pair<std::vector<Verdict>, std::string>>;

TEST(Objections, Before) {
  const std::string none = "no reproduction before the fix: ";
  for (const auto& [verdicts, start] : Rows{
           {{kReproduced, kReproduced}, ""},
           {{kOnlyAText, kOnlyAText}, R"(before the fix, only "bug.shows" or an unwanted text tells)"},
           {{kReproduced, kPasses}, none + "the bug does not show in 1 of 2 runs"},
           {{kWaits}, none + "the bug does not show in 1 of 1 run, as the order is prevented"},
           {{kReproduced, kShowsUnforced}, none + "the bug shows without the order being forced"},
           {{kFailsOtherwise}, none + "it fails for another reason"},
           {{kStale}, none + "the scenario is missed"},
           {{kNotSetUp}, none + "the run could not be set up"},
       }) {
    expect_objection(objection_before(runs_of(verdicts, "before")), start);
  }
}

TEST(Objections, After) {
  for (const auto& [verdicts, start] : Rows{
           {{kPasses, kWaits, kRemoved}, ""},
           {{kStale, kPasses}, ""},
           {{kPasses, kReproduced, kPasses}, "not fixed: the bug still shows in 1 of 3 runs"},
           {{kStale, kShowsUnforced}, "not fixed: the bug still shows in 1 of 2 runs"},
           {{kWaits, kFailsOtherwise}, "after the fix, the scenario's expectations fail in 1 of 2 runs"},
           {{kPasses, kUnproved}, "after the fix, the scenario is missed in 1 of 2 runs"},
           {{kStale, kUnproved}, "after the fix, the scenario is missed"},
           {{kStaleAndUncalled}, "after the fix, the scenario is missed"},
           {{kPasses, kNotSetUp}, "after the fix, the run could not be set up"},
       }) {
    expect_objection(objection_after(runs_of(verdicts)), start);
  }
}

TEST(Objections, AHuntDecidesWherePointsAreMissing) {
  EXPECT_FALSE(needs_hunt(runs_of({kPasses, kWaits})));
  for (const auto& [verdict, found, start] : std::vector<std::tuple<Verdict, Found, std::string>>{
           {kRemoved, Found::kAfter, "not fixed"},
           {kStale, Found::kAfter, "not fixed"},
           {kRemoved, Found::kOnlyBefore, ""},
           {kStale, Found::kOnlyBefore, ""},
           {kRemoved, Found::kNowhere, ""},
           {kStale, Found::kNowhere, "after the fix, the scenario is missed"},
       }) {
    const Summary runs = runs_of({kPasses, verdict});
    EXPECT_TRUE(needs_hunt(runs));
    expect_objection(objection_after_hunt(runs, found), start);
  }
  EXPECT_THAT(note_after_hunt(runs_of({kStale}), Found::kOnlyBefore), ::testing::HasSubstr("can be deleted"));
  EXPECT_THAT(note_after_hunt(runs_of({kRemoved}), Found::kOnlyBefore),
              ::testing::Not(::testing::HasSubstr("deleted")));
}

TEST(Objections, ALongerHold) {
  for (const auto& [verdict, got_there, start] : std::vector<std::tuple<Verdict, bool, std::string>>{
           {kPasses, true, ""},
           {kUnproved, true, ""},
           {kReproduced, true, "not fixed, only delayed: the bug shows when it is longer"},
           {kFailsOtherwise, true, "after the fix, it fails when it is longer"},
           {kUnproved, false, "after the fix, the order that passed could not be forced again"},
           {kNotSetUp, false, "after the fix, the run could not be set up"},
       }) {
    expect_objection(objection_to_longer_hold(verdict, got_there, "it is longer"), start);
  }
}

TEST(Objections, AMutant) {
  expect_objection(objection_to_mutant(runs_of({kReproduced}, "mutant a")), "");
  expect_objection(objection_to_mutant(runs_of({kReproduced, kPasses}, "mutant a")), "the mutant a survives");
}

}  // namespace
}  // namespace miscue
