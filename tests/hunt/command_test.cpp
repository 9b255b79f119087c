#include <csignal>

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

TEST_F(Hunting, DoesNotMixAFailureThatCameByChanceWithTheOneThatItForces) {
  write("test.sh", R"sh(#!/bin/sh
echo >>runs; [ "$(wc -l <runs)" != "$UNLUCKY" ] || { echo bad luck; exit 1; }
cd "$TMPDIR"
mkdir one & sleep 0.1; [ -e one ] || { echo folder missing; exit 1; }
)sh");
  // The first hunt tells which run finds the race. In later ones, that run fails by chance, or else the next.
  EXPECT_TRUE(ended(sh(R"(hunt() { rm -f runs race.yaml; miscue hunt -j 1 --budget 90s "$@" -- ./test.sh 2>&1; }
    finds=$(UNLUCKY=0 hunt --debug | grep -E 'debug: (passed|failed)' | grep -n -m 1 'failed: .*mkdir' | cut -d : -f 1)
    for run in "$finds" $((finds + 1)); do UNLUCKY=$run hunt >log; grep shows: race.yaml; done)"),
                    0, {"  shows: {stdout: \"folder missing\"}\n  shows: {stdout: \"folder missing\"}\n"}));
}

TEST_F(Hunting, ConfirmsAFailureOfACommandThatIsSlowToExit) {
  write("test.sh", R"(#!/bin/sh
cd "$TMPDIR"
mkdir one & sleep 0.03; [ -e one ] || { echo folder missing; sleep 0.9; exit 1; }
)");
  EXPECT_TRUE(ended(sh("miscue hunt -j 8 --budget 90s -- ./test.sh"), 0, {"in 20 of 20 runs"}));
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

/// Two tests, each of which fails if its `mkdir` is late.
constexpr const char* kTwoRaces = R"(#!/bin/sh
cd "$TMPDIR"
mkdir one & sleep 0.03; [ -e one ] || { echo "error: the apple is missing"; exit 1; }
mkdir two & sleep 0.03; [ -e two ] || { echo "error: no pear was found"; exit 1; }
)";

TEST_F(Hunting, LooksOnlyForTheFailureThatALogShows) {
  write("test.sh", kTwoRaces);
  for (const std::string_view words : {"error: the apple is missing", "error: no pear was found"}) {
    write("ci.log", cat("\xEF\xBB\xBF"
                        "2031-01-01T10:00:00Z \x1b[31m",
                        words, "\x1b[0m\r\nProcess completed with exit code 1.\r\n"));
    EXPECT_TRUE(ended(sh("miscue hunt -o race.yaml --like ci.log --budget 90s -- ./test.sh"), 0));
    EXPECT_THAT(read("race.yaml"), HasSubstr(cat("shows: {stdout: \"", words)));
  }
  write("ci.log", "error: something else altogether\n");
  EXPECT_TRUE(
      ended(sh("miscue hunt -o other.yaml --like - --budget 90s -- ./test.sh <ci.log"), 1, {"not like the one given"}));
  EXPECT_EQ(read("other.yaml"), "(no such file)");
}

TEST_F(Hunting, RefusesALogThatItCannotUse) {
  EXPECT_TRUE(ended(sh("miscue hunt --like none -- true"), 2, {"--like: cannot read none"}));
  EXPECT_TRUE(ended(sh("miscue hunt --like . -- true"), 2, {"is a folder"}));
  EXPECT_TRUE(ended(sh("echo >empty; miscue hunt --like empty -- true"), 2, {"is empty"}));
  EXPECT_TRUE(ended(sh("miscue hunt --like /dev/zero -- true"), 2, {"larger than 64 MiB"}));
}

TEST_F(Hunting, WithNoOutputOptionTakesANameThatIsFree) {
  write("test.sh", kTwoRaces);
  write("race.yaml", "mine");
  EXPECT_TRUE(ended(sh("miscue hunt --budget 90s -- ./test.sh"), 0, {"Wrote race-2.yaml"}));
  EXPECT_EQ(read("race.yaml"), "mine");
  EXPECT_EQ(read("race-3.yaml"), "(no such file)");
}

/// Once the hunt has written its file, no run of this ever ends.
constexpr const char* kStopsAtTheDraft = R"(#!/bin/sh
[ -s race.yaml ] && { echo >seen; while :; do sleep 1; done; }
cd "$TMPDIR"
mkdir one & sleep 0.03; [ -e one ] || { echo "it is missing"; exit 1; }
)";

TEST_F(Hunting, KeepsTheBestSoFarWhenItIsInterrupted) {
  write("test.sh", kStopsAtTheDraft);
  EXPECT_TRUE(ended(
      sh(R"(set -m; mkfifo seen; miscue hunt -j 1 --budget 90s -- ./test.sh & read -r _ <seen; kill -INT $!; wait $!)"),
      128 + SIGINT, {"Wrote race.yaml to go on from"}));
  EXPECT_THAT(read("race.yaml"), HasSubstr("# Not confirmed"));
  EXPECT_TRUE(ended(sh("mv race.yaml draft.yaml; miscue run draft.yaml"), 1, {"the bug shows"}));
}

TEST_F(Hunting, EndsWithItsBudgetThoughAFailureIsStillBeingShrunk) {
  write("test.sh", kStopsAtTheDraft);
  EXPECT_TRUE(
      ended(sh("miscue hunt -j 1 --budget 4s -- ./test.sh"), 1, {"Not confirmed", "it is missing", "to go on from"}));
}

TEST_F(Hunting, CallsItATimeOutOnlyIfTheCommandWaitsOutTheHold) {
  write("test.sh", R"(#!/bin/sh
cd "$TMPDIR"
mkdir one &
timeout 0.7 sh -c 'until [ -e one ]; do sleep 0.01; done' || { echo "gave up waiting"; exit 1; }
sleep 0.6
)");
  EXPECT_TRUE(ended(sh("miscue hunt --budget 25s -- ./test.sh"), 1,
                    {"Time-out, not a race", "gave up waiting", "to go on from"}));
  EXPECT_TRUE(ended(sh("miscue run race.yaml"), 1, {"the bug shows"}));
}

TEST_F(Hunting, ARaceMayShowAsAWaitThatExpires) {
  write("test.sh", R"(#!/bin/sh
cd "$TMPDIR"
mkdir one & sleep 0.03
touch one/ready 2>&-
timeout 1.5 sh -c 'until [ -e one/ready ]; do sleep 0.05; done' || { echo "gave up waiting"; exit 1; }
)");
  EXPECT_TRUE(ended(sh("miscue hunt --budget 100s -j 8 -- ./test.sh"), 0, {R"(shows: {stdout: "gave up waiting"})"}));
}

TEST_F(Hunting, NeverOverlapsRunsThatShareAFile) {
  write("test.sh", "#!/bin/sh\nmkdir busy || echo >>met\ncat /dev/null & wait\nrmdir busy\n");
  EXPECT_TRUE(ended(sh("miscue hunt --budget 90s -- ./test.sh"), 1, {"there was nothing more to try"}));
  EXPECT_EQ(read("met"), "(no such file)");
}

}  // namespace
}  // namespace miscue::test
