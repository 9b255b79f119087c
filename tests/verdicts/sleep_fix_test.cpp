// What the gate makes of a fix that waits, of one that only sleeps, and of changes that fix nothing.
#include "tests/verdicts/worker.h"

namespace miscue::test {
namespace {

class Fixes : public WithWorker {
 protected:
  /// The order lets the worker go before the test's own pause begins.
  void let_go_early() {
    write("race.yaml", R"(
run: ./test.sh
points:
  makes: {call: mkdir, path: result}
  asks: {call: mkdir, path: asked}
order: [makes.reached, asks, {until: {files: {go: {is: ""}}}}, makes]
bug: {shows: {stderr: no result yet}}
)");
  }

  /// Before, the worker is let go only when the test has looked.
  Outcome gate_after_order(const std::string& then, const std::string& flags = "") {
    let_go_early();
    write("then", "mkdir asked; touch go; " + then);
    return sh(
        R"(miscue gate race.yaml --repeat 1 --hunt 2s --before-env 'THEN=mkdir asked' --before-env 'AT_END=touch go; wait' )"
        R"(--after-env "THEN=`cat then`" )" +
        flags);
  }
};

TEST_F(Fixes, APollWithADeadlineIsAccepted) {
  EXPECT_TRUE(ended(gate_with("poll 0.01 5000"), 0, {"prevented: patience", "ACCEPTED"}));
}

TEST_F(Fixes, ASleepIsRefused) { EXPECT_TRUE(ended(gate_with("sleep 1"), 1, {"REFUSED: not fixed"})); }

TEST_F(Fixes, AFailureInAnyRunOfTheAfterSideRefuses) {
  EXPECT_TRUE(ended(gate_with("sleep 0.7; ((runs == 2)) && exit 5; exit 0"), 1, {"it exited 5", "REFUSED"}));
}

TEST_F(Fixes, ASleepThatBeginsWhereTheOrderEndsIsRefused) {
  EXPECT_TRUE(ended(gate_after_order("sleep 0.5"), 1, {"only delayed: the bug shows when the hold before makes"}));
}

TEST_F(Fixes, AWaitThatBeginsWhereTheOrderEndsIsAccepted) {
  EXPECT_TRUE(ended(gate_after_order("wait"), 0, {"after, with longer holds", "ACCEPTED"}));
}

TEST_F(Fixes, ADeadlineThatOnlyTheGatesOwnHoldReachesIsAccepted) {
  EXPECT_TRUE(ended(gate_after_order("poll 0.01 1500 && sleep 1"), 0, {"its deadline is at most", "ACCEPTED"}));
}

TEST_F(Fixes, ASleepIsRefusedThoughTheTestWaitsForItsWorkerInTheEnd) {
  EXPECT_TRUE(ended(gate_after_order("sleep 0.9",
                                     "--after-env 'WORKER=exec python3 -c \"import os, time; "
                                     "os.mkdir(\\\"result\\\"); time.sleep(0.9)\"' --after-env AT_END=wait"),
                    1, {"only delayed"}));
}

TEST_F(Fixes, ASleepThatOutlastsAnInjectedDelayIsRefused) {
  for (const char* nth : {"1", "every"}) {
    write("race.yaml", cat("run: ./test.sh\npoints: {makes: {call: mkdir, nth: ", nth,
                           ", inject: {delay: 500ms}}}\nenv: {WORKER: mkdir first result}\n"
                           "bug: {shows: {stderr: no result yet}}"));
    const std::string before = "--before-env 'AT_END=wait'";
    EXPECT_TRUE(ended(gate_with("sleep 2", before), 1, {"the bug shows when the delay of makes"})) << nth;
    EXPECT_TRUE(ended(gate_with("poll 0.01 60000", before), 0, {"ACCEPTED"})) << nth;
  }
}

TEST_F(Fixes, ASleepThatOutlastsADelayedOwnershipIsRefused) {
  write("race.yaml", R"(
run: ./test.sh
env: {WORKER: daemon, AT_END: wait}
agents: {daemon: [delayed_ownership: {delay: 500ms, claim: {pidfile: result}}]}
bug: {shows: {stderr: no result yet}}
)");
  EXPECT_TRUE(ended(gate_with("sleep 1.5"), 1, {"the bug shows when the delayed ownership of daemon"}));
  EXPECT_TRUE(ended(gate_with("wait"), 0, {"ACCEPTED"}));
}

TEST_F(Fixes, AChangeOfWordingIsRefused) {
  for (const char* expect : {"{}", "{stdout: {not: twice}}", "{stdout: [ran, {not: twice}]}"}) {
    write("race.yaml", cat(R"(
run: mkdir "$MISCUE_TMP/a"; echo "ran $WORD"
points: {a: {call: mkdir}}
order: [a]
bug: {shows: {stdout: twice}}
expect: )",
                           expect));
    EXPECT_TRUE(ended(sh("miscue gate race.yaml --before-env WORD=twice --after-env WORD=Twice"), 1,
                      {"a change of wording would pass"}))
        << expect;
  }
}

TEST_F(Fixes, ABugThatEndsItsRunsEarlyIsStillToldByItsExit) {
  EXPECT_TRUE(ended(gate_with("wait", "--before-env 'AT_END=sleep 1.2'"), 0, {"ended early", "ACCEPTED"}));
}

class Renames : public Sandbox {
 protected:
  Renames() {
    write("test.sh", R"sh(#!/bin/sh
cd "$MISCUE_TMP"
mkdir "$NAME" &
eval "${THEN:-sleep 0.2}"
[ -e "$NAME" ] || { echo "no $NAME" >&2; exit 1; }
)sh");
  }

  Outcome gate(const std::string& after) {
    write("race.yaml", R"(
run: ./test.sh
points: {makes: {call: mkdir, path: cache}, looks: {call: stat, path: cache}}
order: [makes.reached, looks, makes]
bug: {shows: {stderr: no cache}}
)");
    return sh("miscue gate race.yaml --repeat 1 --hunt 2s --before-env NAME=cache " + after);
  }
};

TEST_F(Renames, ARenameIsRefusedThoughItChangesTheBugsWordsToo) {
  EXPECT_TRUE(ended(gate("--after-env NAME=store"), 1, {"no store", "a hunt can still force the failure"}));
}

TEST_F(Renames, AFixThatLeavesTheScenarioStaleIsAccepted) {
  EXPECT_TRUE(ended(gate("--after-env NAME=store --after-env THEN=wait"), 0, {"can be deleted", "ACCEPTED"}));
}

TEST_F(Renames, AHuntedScenarioDoesNotPassAfterARename) {
  ASSERT_TRUE(ended(sh("NAME=cache miscue hunt -o race.yaml -- ./test.sh"), 0));
  EXPECT_THAT(read("race.yaml"), Not(HasSubstr("patience")));
  EXPECT_TRUE(ended(sh("NAME=store miscue run race.yaml"), 3));
  EXPECT_TRUE(ended(sh("NAME=cache THEN=wait miscue run race.yaml"), 0));
  EXPECT_TRUE(ended(sh("grep '{call' race.yaml | grep -v optional"), 0));
}

}  // namespace
}  // namespace miscue::test
