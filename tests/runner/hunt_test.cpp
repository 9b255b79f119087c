#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class HuntedCase : public Sandbox, public ::testing::WithParamInterface<std::string> {};

INSTANTIATE_TEST_SUITE_P(Each, HuntedCase,
                         ::testing::Values("check-then-act", "create-then-use", "open-then-write", "remove-in-use",
                                           "split-line", "connect-before-listen"),
                         [](const auto& test) { return replace_all(test.param, "-", "_"); });

TEST_P(HuntedCase, BecomesAScenarioThatFailsElsewhereAndPassesWithTheFix) {
  ASSERT_TRUE(ended(sh(cat("cp -r \"$SOURCE/tests/hunt/cases/", GetParam(),
                           "\" here; cd here; miscue hunt -o race.yaml --budget 90s -- \"$PWD/test.sh\"")),
                    0, {"in 20 of 20 runs", "# The command fails when "}));
  EXPECT_THAT(read("here/race.yaml"), Not(HasSubstr("sandbox-")));
  EXPECT_THAT(read("here/race.yaml"), Not(HasSubstr("nothing_else_moves")));
  EXPECT_TRUE(ended(sh("mv here there; miscue run there/race.yaml --repeat 3"), 1,
                    {"3 of 3 failed; 3 forced", "the bug shows"}));
  EXPECT_TRUE(ended(sh("VARIANT=fixed miscue run there/race.yaml"), 0));
}

using Hunting = Sandbox;

TEST_F(Hunting, SaysWhatItCoveredWhenThereIsNoRace) {
  EXPECT_TRUE(ended(
      sh("VARIANT=fixed miscue hunt -o race.yaml --budget 90s -- \"$SOURCE/tests/hunt/cases/create-then-use/test.sh\""),
      1, {"No race was found", "there was nothing more to try", "long holds"}));
  EXPECT_EQ(read("race.yaml"), "(no such file)");
}

TEST_F(Hunting, ReportsACommandThatFailsWithNoHelp) {
  write("race.yaml", "old");
  EXPECT_TRUE(ended(sh("miscue hunt --force -o race.yaml -- sh -c 'echo broken; exit 4'"), 1,
                    {"fails with no help", "broken", "it exited 4"}));
  EXPECT_EQ(read("race.yaml"), "old");
}

TEST_F(Hunting, RefusesWhatItCannotRunOrSave) {
  EXPECT_TRUE(ended(sh("miscue hunt -o race.yaml -- no-such-program"), 2, {"not on PATH"}));
  EXPECT_TRUE(ended(sh("miscue hunt -o . -- touch ran; test -e ran"), 1, {"directory"}));
  EXPECT_TRUE(ended(sh("miscue hunt -o race.yaml --budget soon -- true"), 2, {"--budget needs a duration"}));
  EXPECT_TRUE(ended(sh("miscue hunt -o race.yaml"), 2, {"needs -- COMMAND"}));
}

TEST_F(Hunting, StartsFromAScenarioAndHoldsItsAgentsMarks) {
  write("base.yaml", R"(
cwd: ${MISCUE_TMP}
run: fake & miscue wait announced; sleep 0.05; cat session
agents: {fake: [mark: announced, write_file: {path: session, text: id}]}
)");
  EXPECT_TRUE(ended(sh("miscue hunt -o out/race.yaml --budget 90s base.yaml"), 0, {"agents:", "No such file"}));
  EXPECT_TRUE(ended(sh("miscue run out/race.yaml"), 1, {"(forced)", "the bug shows"}));
}

TEST_F(Hunting, KeepsDifferentFailuresApart) {
  write("test.sh", R"(#!/bin/sh
cd "$TMPDIR"
mkdir one & sleep 0.03; [ -e one ] || { echo first folder missing; exit 1; }
mkdir two & sleep 0.03; [ -e two ] || { echo second folder missing; exit 1; }
)");
  EXPECT_TRUE(ended(
      sh("miscue hunt -o race.yaml --keep-going --budget 90s -- ./test.sh >log; grep -h shows: race*.yaml | sort"), 0,
      {"  shows: {stdout: \"first folder missing\"}\n  shows: {stdout: \"second folder missing\"}\n"}));
  EXPECT_EQ(read("race-3.yaml"), "(no such file)");
}

TEST_F(Hunting, CountsAHangAsAFailure) {
  write("test.sh", R"(#!/bin/sh
cd "$TMPDIR"
mkfifo bell
mkdir done & sleep 0.05
[ -e done ] || read -r _ < bell
)");
  EXPECT_TRUE(ended(sh("miscue hunt -o race.yaml --budget 90s -- ./test.sh"), 0, {"shows: {timed_out: true}"}));
}

TEST_F(Hunting, InjectsErrorsOnlyWhenAsked) {
  write("test.sh", "#!/bin/sh\necho saved > \"$TMPDIR/state\"\n");
  EXPECT_TRUE(ended(sh("miscue hunt -o race.yaml -- ./test.sh"), 1, {"No race was found"}));
  EXPECT_TRUE(ended(sh("miscue hunt -o race.yaml --faults -- ./test.sh"), 0, {"inject: {error: ENOSPC}"}));
}

}  // namespace
}  // namespace miscue::test
