// The kinds of entry in `order`, against real processes.
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Entries = Sandbox;

TEST_F(Entries, OneOrderMixesCallsHoldsPointsAndActions) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: echo call >> log & fake >> log & { miscue point script; echo point >> log; } & wait
agents: {fake: [hold: go, say: agent, mark: said]}
points:
  script: {}
  after_point: {call: write, data: point}
  call: {call: write, data: call}
order: [go.reached, script, after_point, {run: echo action >> log}, go, said, call]
expect: {files: {log: {is: "point\naction\nagent\ncall\n"}}}
)",
                        "--repeat 20 -j 2"),
                    0, {"20 of 20 passed; 20 forced"}));
}

TEST_F(Entries, ReturnedKeepsTheCallerBackAfterItsOperationTookEffect) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: mkdir a && cat a/note
points: {made: {call: mkdir}}
order: [made, {run: echo inside > a/note}, made.returned]
)",
                        "--repeat 10"),
                    0, {"10 forced"}));
}

TEST_F(Entries, BlockedWaitsUntilTheCallSleepsInTheKernel) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: exec 3> lock; flock 3; flock lock true 3>&- & echo $! > pid; flock -u 3; wait
points: {waits: {call: lock, process: flock lock}, frees: {call: unlock}}
order: [frees.reached, waits.blocked, {run: grep sleeping /proc/$(cat pid)/status}, frees, waits]
)",
                        "--repeat 10"),
                    0, {"10 forced"}));
}

TEST_F(Entries, ListsAreIndependent) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: echo a >> one & echo b >> one & echo c >> two & echo d >> two & wait
points: {a: {call: write, data: a}, b: {call: write, data: b}, c: {call: write, data: c}, d: {call: write, data: d}}
order: [[b, a], [d, c]]
expect: {files: {one: "b\na\n", two: "d\nc\n"}}
)",
                        "--repeat 10"),
                    0, {"10 forced"}));
}

TEST_F(Entries, AKillAfterAPointComesBeforeItsThreadGoesOn) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: mkdir a b
points: {made: {call: mkdir}}
order: [made, {kill: made}]
expect: {exit: 137, files: {a: "", b: {absent: true}}}
)",
                        "--repeat 20"),
                    0, {"20 forced"}));
}

TEST_F(Entries, APointInAScriptStandsForTheScriptAlsoInItsOwnPidNamespace) {
  write("worker", "#!/bin/sh\nmiscue point middle\necho survived\n");
  const std::string scenario = R"(
points: {middle: {process: worker}}
order: [middle.reached, {kill: middle}]
expect: {stdout: {is: "137\n"}}
)";
  EXPECT_TRUE(ended(run(scenario + "run: ./worker; echo $?"), 0, {"(forced)"}));
  if (sh("unshare -Urpf true").status != 0) GTEST_SKIP() << "namespaces are not allowed";
  EXPECT_TRUE(ended(run(scenario + "run: unshare -Urpf sh -c './worker; echo $?'"), 0, {"(forced)"}));
}

TEST_F(Entries, AHeldTargetIsLetGoToTakeItsSignal) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: mkdir a b; echo $?
points: {making: {call: mkdir}, told: {call: write, data: "143"}}
order: [making.reached, {kill: making, signal: TERM}, told]
expect: {order: forced, files: {b: {absent: true}}}
)",
                        "--repeat 10"),
                    0, {"10 forced"}));
}

TEST_F(Entries, AKillByCommandLineMatchesOnlyTheRunsOwnProcesses) {
  write("race.yaml", R"(
run: sleep 98765; echo $?
order: [{kill: {process: sleep 98765}}]
expect: {stdout: "137"}
)");
  EXPECT_TRUE(ended(sh("sleep 98765 & miscue run race.yaml; kill $!; wait $!; echo bystander $?"), 0,
                    {"(forced)", "bystander 143"}));
}

TEST_F(Entries, ARestartEndsTheWholeServiceAndWaitsUntilItIsReadyAgain) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
services:
  daemon:
    run: exec 3> lock; flock -n 3 || exit 9; setsid -f sleep 1000; echo start >> starts; echo up; exec sleep 1000
    ready: {stdout: up}
run: miscue point middle; cat starts
points: {middle: {}}
order: [middle.reached, {restart: daemon}, middle]
expect: {stdout: {is: "start\nstart\n"}, leaks: 0}
)",
                        "--repeat 5"),
                    0, {"5 forced"}));
}

TEST_F(Entries, AHoldInNoOrderWaitsForARelease) {
  EXPECT_TRUE(ended(run(R"(
run: fake
agents: {fake: [say: before, hold: go, say: after]}
order: [{run: miscue wait go}, {until: {stdout: {is: "before\n"}, calls: {fake: 1}}}, {run: miscue release go}]
expect: {stdout: after}
)"),
                    0, {"(forced)"}));
}

TEST_F(Entries, PatienceStandsStillDuringTheRunnersOwnEntries) {
  EXPECT_TRUE(ended(run(R"(
run: mkdir a
patience: 1ms
points: {x: {call: mkdir}}
order: [x.reached, {sleep: 100ms}, x]
)"),
                    0, {"(forced)"}));
}

TEST_F(Entries, ALastActionIsCarriedOutThoughTheProgramHasEnded) {
  EXPECT_TRUE(ended(run(R"(
run: [echo, bye]
points: {gone: {call: exit}}
order: [gone, {run: echo late > "$MISCUE_TMP/f"}]
expect: {files: {f: late}}
)"),
                    0, {"(forced)"}));
}

}  // namespace
}  // namespace miscue::test
