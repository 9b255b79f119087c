#include <gmock/gmock.h>

#include <cerrno>

#include "runner/commands/hunt/calls/accesses.h"
#include "runner/commands/hunt/calls/candidate_queue.h"
#include "runner/commands/hunt/calls/plan_steps.h"
#include "runner/commands/hunt/calls/window.h"
#include "runner/commands/hunt/symptom.h"
#include "runner/scenario/write.h"

namespace miscue::test {
namespace {

using enum Family;
using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// A run that is made up, one operation after another.
class Story {
 public:
  Story() { record_->folders = {{"/run/tmp", "TMPDIR"}, {"/work", "PWD"}}; }

  OpIndex add(pid_t pid, Family family, const std::string& path = "", int value = 0, uint32_t channel = 0) {
    Trace& seen = record_->trace;
    now_us += 10;
    seen.ops.push_back({.actor = {pid, pid, task},
                        .process = word(cat("worker ", pid % 10)),
                        .path = word(path),
                        .value = value,
                        .channel = channel,
                        .began_us = now_us,
                        .ended_us = now_us + 5,
                        .family = family,
                        .takes_any = family == kWait});
    return seen.ops.size() - 1;
  }

  [[nodiscard]] std::shared_ptr<IndexedTrace> study() const {
    return std::make_shared<IndexedTrace>(record_, vocabulary);
  }
  [[nodiscard]] const Trace& trace() const { return record_->trace; }

  [[nodiscard]] std::vector<std::pair<OpIndex, OpIndex>> pairs() const {
    std::vector<std::pair<OpIndex, OpIndex>> found;
    for (const auto [first, second] : find_pairs(*study())) found.emplace_back(first, second);
    return found;
  }

  Vocabulary vocabulary;
  uint32_t now_us = 0;
  /// The task that makes the next operations.
  uint32_t task = 0;

 private:
  Trace::Word word(const std::string& text) {
    Strings& words = record_->trace.words;
    const size_t index = std::ranges::find(words, text) - words.begin();
    if (index == words.size()) words.push_back(text);
    return index;
  }

  std::shared_ptr<RunRecord> record_ = std::make_shared<RunRecord>();
};

TEST(HuntPairs, NeedOneThingAndAChange) {
  Story story;
  const OpIndex checks = story.add(1, kStat, "/work/a");
  story.add(2, kStat, "/work/b");
  story.add(2, kStat, "/work/a");
  const OpIndex removes = story.add(2, kUnlink, "/work/a");
  EXPECT_THAT(story.pairs(), ElementsAre(std::pair(checks, removes)));
}

TEST(HuntPairs, AreMadeByTwoTasksOfOneThreadButNotByOne) {
  Story story;
  story.task = 1;
  story.add(1, kMkdir, "/work/a");
  story.add(1, kRmdir, "/work/a");
  const OpIndex checks = story.add(1, kStat, "/work/b");
  story.task = 2;
  const OpIndex removes = story.add(1, kUnlink, "/work/b");
  EXPECT_THAT(story.pairs(), ElementsAre(std::pair(checks, removes)));
}

TEST(HuntPairs, JoinAFolderWithItsEntriesButNotOneEntryWithAnother) {
  Story story;
  const OpIndex folder = story.add(1, kMkdir, "/work/out");
  const OpIndex entry = story.add(2, kMkdir, "/work/out/x");
  story.add(1, kMkdir, "/work/out/y");
  EXPECT_THAT(story.pairs(), ElementsAre(std::pair(folder, entry)));
}

TEST(HuntPairs, LeaveOutWhatASpawnAWaitOrAPipeHasOrdered) {
  Story story;
  story.add(1, kMkdir, "/work/by-spawn");
  story.add(1, kSpawn, "", 2);
  story.add(2, kRmdir, "/work/by-spawn");
  story.add(2, kMkdir, "/work/by-pipe");
  story.add(2, kWrite, "", 3, 77);
  story.add(2, kMkdir, "/work/by-wait");
  story.add(1, kRead, "", 3, 77);
  story.add(1, kStat, "/work/by-pipe");
  story.add(1, kWait, "", 2);
  story.add(1, kStat, "/work/by-wait");
  EXPECT_THAT(story.pairs(), IsEmpty());
}

TEST(HuntPairs, AreNotOrderedByAWaitThatWasForAnotherChild) {
  Story story;
  story.add(1, kSpawn, "", 2);
  story.add(1, kSpawn, "", 3);
  const OpIndex in_background = story.add(2, kMkdir, "/work/a");
  story.add(3, kMkdir, "/work/b");
  story.add(1, kWait, "", 2);
  story.add(1, kWait, "", 3);
  const OpIndex checks = story.add(1, kStat, "/work/a");
  story.add(1, kStat, "/work/b");
  EXPECT_THAT(story.pairs(), ElementsAre(std::pair(in_background, checks)));
}

TEST(HuntPairs, AreOrderedOnlyByTheBytesThatWereRead) {
  Story story;
  story.add(2, kWrite, "", 3, 77);
  const OpIndex makes = story.add(2, kMkdir, "/work/a");
  story.add(2, kWrite, "", 3, 77);
  story.add(1, kRead, "", 3, 77);
  const OpIndex checks = story.add(1, kStat, "/work/a");
  EXPECT_THAT(story.pairs(), ElementsAre(std::pair(makes, checks)));
}

TEST(HuntPairs, StayRightAfterThousandsOfPrograms) {
  Story story;
  story.add(1, kSpawn, "", 2);
  const OpIndex stray = story.add(2, kUnlink, "/work/a");
  for (pid_t child = 13; child < 50'000; child += 10) {
    story.add(1, kSpawn, "", child);
    story.add(child, kUnlink, "/work/b");
    story.add(1, kWait, "", child);
  }
  const OpIndex checks = story.add(1, kStat, "/work/a");
  EXPECT_THAT(story.pairs(), ElementsAre(std::pair(stray, checks)));
}

TEST(HuntCourse, IsOneListOfTheTurnsUpToWhatWentWrong) {
  Story story;
  for (const Family family : {kOpen, kStat, kMkdir}) story.add(1, family, "/work/a");
  story.add(2, kMkdir, "/work/a", -EEXIST);
  story.add(1, kRmdir, "/work/a");
  story.add(2, kUnlink, "/work/a");
  Scenario scenario;
  ASSERT_TRUE(add_plan(course_of(*story.study(), {}), scenario));
  EXPECT_EQ(flow(*write_tree(scenario).find("order")),
            "[worker_1_opens_a, worker_1_makes_a, worker_2_makes_a, worker_1_removes_a]");
}

TEST(HuntNames, LeaveOutWhatChangesFromRunToRun) {
  Story one;
  Story other;
  one.add(1, kUnlink, "/work/out2/data.4711.Xa9fQ2.tmp");
  other.add(1, kUnlink, "/work/out2/data.4988.b7LmmZ.tmp");
  for (const Story* story : {&one, &other}) one.vocabulary.learn(story->trace());
  EXPECT_EQ(flow(write_point(one.study()->describe(0).point())),
            "{call: unlink, path: out2/data.*.*.tmp, process: worker 1}");
}

TEST(HuntShards, ShareOutTheIdeasWithNoneTwice) {
  Story story;
  for (int file = 0; file < 40; ++file) story.add(1 + file % 2, kUnlink, cat("/work/", file / 2));
  PassingRuns passing;
  passing.add(*story.study());
  const auto ideas_of = [&](Shard shard, std::multiset<uint64_t>& candidates) {
    CandidateQueue queue(story.study(), passing, {.shard = shard});
    while (const auto item = queue.next(false)) candidates.insert(item->identity);
    return candidates.size();
  };
  std::multiset<uint64_t> whole;
  std::multiset<uint64_t> parts;
  EXPECT_LT(ideas_of({1, 2}, parts), ideas_of({1, 1}, whole));
  ideas_of({2, 2}, parts);
  EXPECT_EQ(parts, whole);
}

class HuntWindow : public ::testing::Test {
 protected:
  HuntWindow() {
    Story usual;
    usual.add(1, kMkdir, "/work/ready");
    usual.add(2, kStat, "/work/ready");
    passing_.add(*usual.study());
    story_.add(1, kMkdir, "/work/ready");
  }

  Window window() { return *Window::of(*story_.study(), {.at_us = 11, .holds = {{16, story_.now_us + 10}}}, passing_); }

  PassingRuns passing_;
  Story story_;
};

TEST_F(HuntWindow, HasALookThatFailsAtOnce) {
  const OpIndex looks = story_.add(2, kStat, "/work/ready", -ENOENT);
  EXPECT_THAT(window().suspects(*story_.study(), passing_), ElementsAre(looks));
  EXPECT_FALSE(window().ends_in_waiting);
}

TEST_F(HuntWindow, EndsWhereAThreadWaitsOutATimer) {
  story_.now_us += 200'000;
  story_.add(2, kUnlink, "/work/ready", -ENOENT);
  EXPECT_THAT(window().others, IsEmpty());
  EXPECT_TRUE(window().ends_in_waiting);
}

TEST_F(HuntWindow, EndsWhereAThreadPollsInVain) {
  for (int polls = 0; polls < 20; ++polls) story_.add(2, kStat, "/work/ready", -ENOENT);
  EXPECT_EQ(window().others.size(), 5);
  EXPECT_TRUE(window().ends_in_waiting);
}

TEST(HuntSymptom, IsTheErrorWithoutWhatWillDifferNextTime) {
  const auto printing = [](const std::string& text) {
    return RunRecord{.exit = 1, .outputs = {{"stderr", text, text.size()}}};
  };
  const Symptom symptom(
      printing("starting up\n  at save (/src/a.js:10:3)\nError: ENOENT: no file /tmp/x81/a after 31 ms\n"),
      "starting up\n");
  EXPECT_EQ(symptom.checks(), R"({stderr: "Error: ENOENT: no file"})");
  EXPECT_FALSE(symptom.is_in(printing("Error: EEXIST\n")));
  EXPECT_EQ(Symptom(printing("starting up\n"), "starting up\n").checks(), "{exit: 1}");
}

TEST(HuntSymptom, IsTheSameWhateverItsNumbersAndKeepsOnlyWhatAllRunsShow) {
  const auto printing = [](const std::string& text) {
    return RunRecord{.exit = 1, .outputs = {{"stderr", text, text.size()}}};
  };
  Symptom symptom(printing("error: too few keys: 3\n"), "");
  EXPECT_TRUE(symptom.is_in(printing("error: too few keys: 5\n")));
  EXPECT_TRUE(symptom.narrow(printing("error: too few keys: 5\n")));
  EXPECT_EQ(symptom.checks(), R"({stderr: "error: too few keys"})");
}

TEST(HuntFocus, TakesLinesFromTheStacksOfEveryLanguage) {
  const Focus focus = Focus::of_output(
      "at run (/ci/src/a.ts:12:5)\n\tat A.run(A.java:30)\n  File \"/ci/b.py\", line 7, in f\n  c_test.go:9: no");
  for (const auto& [file, line] : {std::pair("src/a.ts", 12), {"A.java", 30}, {"b.py", 7}, {"c_test.go", 9}})
    EXPECT_EQ(focus.interest_in({.file = file, .line = line}), 3) << file;
  EXPECT_EQ(focus.interest_in({.file = "b.py", .line = 10}), 2);
  EXPECT_EQ(focus.interest_in({.file = "b.py", .line = 100}), 1);
  EXPECT_EQ(focus.interest_in({.file = "d.py", .line = 7}), 0);
}

}  // namespace
}  // namespace miscue::test
