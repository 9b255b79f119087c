// Real programs that wait, and others that are only slow. Their sleeps are what is being tested.
#include "tests/verdicts/worker.h"

namespace miscue::test {
namespace {

using Waiting = WithWorker;

::testing::AssertionResult is_prevented(const Outcome& outcome) {
  return ended(outcome, 0, {"prevented: patience)", "the program waits for the held thread"});
}

::testing::AssertionResult is_forced_and_fails(const Outcome& outcome) {
  return ended(outcome, 1, {"forced)", "the bug shows"});
}

TEST_F(Waiting, APollWithADeadlineOfASecondIsPrevented) { EXPECT_TRUE(is_prevented(run_with("poll 0.05 1000"))); }

TEST_F(Waiting, ARetryThatBacksOffIsPrevented) {
  EXPECT_TRUE(is_prevented(run_with("for ((ms = 10; ; ms *= 2)); do [[ -e result ]] && break; sleep ${ms}e-3; done")));
}

TEST_F(Waiting, APollThatIsFollowedByLongWorkIsPrevented) {
  EXPECT_TRUE(is_prevented(run_with("poll 0.01 5000; sleep 3")));
}

TEST_F(Waiting, ARarePollWhoseDeadlineIsReachedIsPreventedAndItsDeadlineNamed) {
  EXPECT_TRUE(
      ended(run_with("sleep 1; [[ -e result ]] || sleep 0.9"), 0, {"prevented: patience)", "its deadline is at most"}));
}

TEST_F(Waiting, ASleepIsForcedAndFailsIfItFitsInTheTimeOut) {
  add_line("timeout: 6s");
  EXPECT_TRUE(is_forced_and_fails(run_with("sleep 3.3")));
}

TEST_F(Waiting, WorkIsForcedAndFails) {
  EXPECT_TRUE(is_forced_and_fails(run_with("timeout 0.8 sh -c 'while :; do :; done'")));
}

TEST_F(Waiting, AProgramThatIsSlowOnlyWithAColdCacheIsForcedAndFails) {
  EXPECT_TRUE(is_forced_and_fails(run_with("((runs == 1)) && sleep 4 || sleep 0.3")));
}

TEST_F(Waiting, AProgramThatIsSlowInJustTheFirstLongHoldsIsForcedAndFails) {
  EXPECT_TRUE(is_forced_and_fails(run_with("((runs % 2 && runs < 6)) && sleep 1 || sleep 0.1")));
}

TEST_F(Waiting, APollThatGivesUpWithinHalfASecondIsForcedAndFails) {
  EXPECT_TRUE(is_forced_and_fails(run_with("poll 0.01 250")));
}

TEST_F(Waiting, APollThatGivesUpWithinThePatienceOfTheFileIsForcedAndFails) {
  add_line("patience: 1m");
  EXPECT_TRUE(is_forced_and_fails(run_with("poll 0.01 1200")));
}

TEST_F(Waiting, OneExperimentServesAllRepeats) {
  EXPECT_TRUE(ended(run_with("sleep 0.7", "--repeat 6"), 1, {"6 of 6 failed; 6 forced"}));
  EXPECT_LT(std::stoi(read("runs")), 6 * 2);
  EXPECT_TRUE(ended(run_with("poll 0.01 60000", "--repeat 12 -j 4"), 0, {"12 of 12 passed; 12 prevented: patience"}));
}

TEST_F(Waiting, ARunThatDisagreesWithTheExperimentGetsANewOne) {
  // It stops waiting, and sleeps, once the first verdict is in.
  EXPECT_TRUE(
      ended(run_with(R"(if compgen -G "$WORK/evidence/*/0*" >/dev/null; then sleep 1.8; else poll 0.01 60000; fi)",
                     "--repeat 9 --out evidence"),
            1, {" of 9 failed; ", " of 9 passed; ", " prevented: patience", "the bug shows"}));
}

TEST_F(Waiting, AFailureInARunOfTheExperimentCounts) {
  EXPECT_TRUE(ended(run_with("poll 0.01 60000; ((runs != 3)) || exit 9"), 1, {"it exited 9"}));
}

TEST_F(Waiting, AFailureWithTheHoldsLiftedGivesWayToAForcedRunUnlessItIsTheBug) {
  EXPECT_TRUE(ended(run_with("sleep 0.6; [[ -e result ]] && exit 7; env test -e result; exit 0"), 0,
                    {"(forced)", "warning: an earlier run failed"}));
  EXPECT_TRUE(ended(run_with("sleep 0.6; [[ -e result ]] && echo no result yet >&2; env test -e result; exit 0"), 1,
                    {"the bug shows"}));
}

TEST_F(Waiting, AnOptionalEntryThatIsOnlyLateIsNotTakenForRemoved) {
  write("race.yaml", R"(
run: ./test.sh
points:
  makes: {call: mkdir, path: result}
  complains: {call: write, data: no result, optional: true}
order: [makes.reached, complains, makes]
bug: {shows: {stderr: no result yet}}
)");
  EXPECT_TRUE(is_forced_and_fails(run_with("sleep 0.8")));
  EXPECT_TRUE(ended(run_with("poll 0.01 60000"), 0, {"(prevented: removed)"}));
}

TEST_F(Waiting, ASlowEntryDoesNotLengthenTheHoldForALaterPoll) {
  write("race.yaml", R"(
run: ./test.sh
points:
  makes: {call: mkdir, path: result}
  is_up: {call: mkdir, path: up}
  reads: {call: stat, path: result, process: test -e result}
order: [makes.reached, is_up, reads, makes]
)");
  EXPECT_TRUE(is_prevented(run_with("sleep 0.8; mkdir up; poll 0.01 1500")));
}

TEST_F(Waiting, AListThatOnlyWaitsForASlowListIsForced) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: mkdir a & { mkdir b; mkdir c; } & sleep 1; mkdir d; wait
points: {a: {call: mkdir, path: a}, b: {call: mkdir, path: b}, c: {call: mkdir, path: c}, d: {call: mkdir, path: d}}
order: [[c, a], [d, b]]
)"),
                    0, {"(forced)"}));
}

TEST_F(Waiting, ListsThatWaitForEachOtherArePrevented) {
  EXPECT_TRUE(is_prevented(run(R"(
cwd: ${MISCUE_TMP}
run: mkdir a b & mkdir c d & until [ -e b ] && [ -e d ]; do sleep 0.01; done; wait
points: {a: {call: mkdir, path: a}, b: {call: mkdir, path: b}, c: {call: mkdir, path: c}, d: {call: mkdir, path: d}}
order: [[d, a], [b, c]]
)")));
}

const std::string kLocked = R"(
cwd: ${MISCUE_TMP}
points: {inside: {call: mkdir}}
)";

TEST_F(Waiting, ACommandOfTheOrderThatWaitsForAHeldLockIsPrevented) {
  const std::string order = "order: [inside.reached, {run: flock lock true}, inside]\n";
  EXPECT_TRUE(ended(run(kLocked + order + "run: flock lock mkdir d\npatience: 1h"), 0, {"(prevented: blocked)"}));
  EXPECT_TRUE(is_prevented(run(kLocked + order + "run: timeout 1h flock lock mkdir d\npatience: 300ms")));
}

TEST_F(Waiting, ACommandOfTheOrderThatIsOnlySlowIsForced) {
  EXPECT_TRUE(ended(run(kLocked + R"(
run: mkdir d
patience: 100ms
order: [inside.reached, {run: sleep 0.4; test -e d || touch seen}, inside]
expect: {files: {seen: {is: ""}}}
)"),
                    0, {"(forced)"}));
}

TEST_F(Waiting, AConditionThatFollowsTheReleaseIsPrevented) {
  write("race.yaml", R"(
run: ./test.sh
points: {makes: {call: mkdir, path: result}}
order: [makes.reached, {until: {stdout: checking}}, makes]
)");
  EXPECT_TRUE(is_prevented(run_with("poll 0.01 60000; echo checking")));
}

TEST_F(Waiting, AFixtureThatOnlyRunsOutOfPatienceIsMissedUnlessItExpectsThat) {
  write("user.py", R"(import subprocess, sys
from miscue.fixture import Fixture
with Fixture("{agents: {fake: [hold: b, hold: a]}, order: [a, b], patience: 50ms, " + sys.argv[1] + "}"):
    subprocess.run("fake")
)");
  const std::string user = "PYTHONPATH=$SOURCE/fixture/clients/python python3 -B user.py ";
  EXPECT_TRUE(ended(sh(user + "''"), 1, {"MISSED", "a fixture cannot tell waiting from being slow"}));
  EXPECT_TRUE(ended(sh(user + "'expect: {order: prevented}'"), 0));
}

}  // namespace
}  // namespace miscue::test
