// What surrounds a run: its folders, set-up, services, checks, flags and reports.
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Runs = Sandbox;

TEST_F(Runs, APlainPassIsOneLine) {
  EXPECT_EQ(run("{name: all is well, run: echo hello}").out, "PASS    all is well\n");
}

TEST_F(Runs, EachGetsFreshFoldersWithItsFilesExactlyAsGiven) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
home: private
env: {NOTE: "${MISCUE_TMP}/deep/note", PATH: "/usr/bin:/bin"}
files: {deep/note: "${NOT_EXPANDED}", tool: "#!/bin/sh\necho tool"}
agents: {fake: [say: fake]}
setup: ['! command -v fake', mkdir once "$TMPDIR/once"]
run: cat "$NOTE"; ./tool; fake; ls -A "$HOME"
expect: {stdout: {is: "$${NOT_EXPANDED}tool\nfake\n"}, command: '! command -v fake'}
)",
                        "--repeat 3"),
                    0, {"3 of 3 passed"}));
}

TEST_F(Runs, WhatCannotBeSetUpIsStatusTwoWithTheCause) {
  EXPECT_TRUE(ended(run("{run: 'true', setup: 'echo oops >&2; exit 3'}"), 2, {"exited 3", "oops"}));
  EXPECT_TRUE(ended(run("run: [no-such-program]"), 2, {"\"no-such-program\": it is not on PATH"}));
  EXPECT_TRUE(ended(run("{run: [./race.yaml], points: {x: {call: write}}}"), 2, {"Permission denied"}));
  EXPECT_TRUE(ended(run("{run: 'true', cwd: nowhere}"), 2, {"cannot work in $WORK/nowhere"}));
  EXPECT_TRUE(ended(run("{run: 'true', env: {A: '${UNSET_NAME}'}}"), 2, {"${UNSET_NAME} is not set"}));
  EXPECT_TRUE(ended(run("{run: 'true', services: {db: {run: 'echo no; exit 5', ready: {stdout: up}}}}"), 2,
                    {"exited 5 before it was ready"}));
  EXPECT_TRUE(ended(run("{run: 'true', timeout: 300ms, services: {db: {run: sleep 1000, ready: 'false'}}}"), 2,
                    {"is not ready"}));
}

TEST_F(Runs, TracingThatIsRefusedNamesTheCause) {
  write("race.yaml", "{run: echo hi, points: {x: {call: write}}}");
  write("outer.yaml",
        "{run: miscue run race.yaml, points: {x: {call: exit}}, order: [x], expect: {exit: 2, stdout: already traces "
        "it}}");
  EXPECT_TRUE(ended(sh("miscue run outer.yaml"), 0));
}

TEST_F(Runs, NothingIsTracedWithoutASystemCallPoint) {
  EXPECT_TRUE(ended(run(R"({run: cat /proc/self/status, expect: {stdout: {regex: '^TracerPid:\s0$'}}})"), 0));
}

TEST_F(Runs, AServiceIsReadyFirstTracedAndStillThereForTheChecks) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
services:
  echo: {run: 'mkfifo in out; while read line < in; do echo "got $line" > out; done', ready: test -p out}
run: echo one > in; cat out
points: {answers: {call: write, data: got one}}
order: [answers]
expect: {stdout: got one, leaks: 0, command: 'test -p in && grep -qs "service echo" /proc/[0-9]*/environ'}
)",
                        "--repeat 10"),
                    0, {"10 forced"}));
}

TEST_F(Runs, CallsAndMessagesAreCounted) {
  const std::string scenario = R"(
run: echo one | KEY=a fake x; echo two | fake y; printf 'ping\nping\n{"method":"stop"}\n' | talker
agents: {fake: [], talker: [await: stop]}
)";
  EXPECT_TRUE(ended(run(scenario + R"(expect:
  calls: {talker: 1, fake: [{when: {args: x, env: {KEY: a}, stdin: one}, count: 1}, {when: {stdin: three}, count: 0}]}
  received: {talker: [{when: ping, count: 2}, {when: {method: stop}, count: 1}]})",
                        "--repeat 10"),
                    0));
  EXPECT_TRUE(ended(run(scenario + "expect: {calls: {fake: 3}}"), 1, {"expected 3 calls of fake, but there were 2"}));
}

TEST_F(Runs, UnforcedLeavesOutTheOrderAndInjections) {
  EXPECT_TRUE(ended(run(R"(
run: fake && mkdir "$MISCUE_TMP/a"
agents: {fake: [hold: go]}
points: {x: {call: mkdir, inject: {error: EIO}}}
order: [{sleep: 1h}, go]
)",
                        "--unforced --repeat 3"),
                    0, {"3 of 3 passed; unforced"}));
}

TEST_F(Runs, JobsRunSideBySideAndLoadKeepsBusyProcessesBesideThem) {
  EXPECT_TRUE(
      ended(run("run: mkfifo meet; if mkdir first; then cat meet; else echo > meet; fi", "--repeat 2 -j 2"), 0));
  EXPECT_TRUE(ended(run(R"(
run: runner=$(awk '/^PPid/ {print $2}' /proc/$PPID/status); wc -w < /proc/$runner/task/$runner/children
expect: {stdout: {is: "4\n"}}
)",
                        "--load 3"),
                    0));
}

TEST_F(Runs, OverSeveralScenariosAnErrorOutranksAFailureWhichOutranksAMiss) {
  write("all/pass.yaml", "run: 'true'");
  write("all/agent.yaml", "- say: not a scenario");
  write("all/compose.yml", "version: '3'");
  write("all/sub/miss.yml", "{run: 'true', points: {x: {}}}");
  EXPECT_TRUE(
      ended(sh("miscue run all"), 3, {"2 scenarios: 1 passed, 0 failed, 1 missed", "passing over all/compose.yml"}));
  write("all/fail.yaml", "run: 'false'");
  EXPECT_TRUE(ended(sh("miscue run all -j 3"), 1));
  write("all/bad.yaml", "run: [");
  EXPECT_TRUE(ended(sh("miscue run all"), 2, {"all/bad.yaml:", "1 passed, 1 failed, 1 missed, 1 error"}));
  EXPECT_TRUE(ended(sh("mkdir empty; miscue run empty"), 2, {"there is no scenario in this folder"}));
  EXPECT_TRUE(ended(sh("miscue run all/pass.yaml --repeat 0"), 2));
}

TEST_F(Runs, JsonIsOneDocumentWhateverTheProgramPrints) {
  write("race.yaml", R"({name: 'a "b"', run: 'printf "\377\033[2J"; exit 1', points: {x: {call: write}}, order: [x]})");
  EXPECT_TRUE(ended(sh(R"(miscue run race.yaml --repeat 2 --json | python3 -c '
import json, sys
d = json.load(sys.stdin); s = d["scenarios"][0]
print(d["miscue"], *(s[k] for k in "file name verdict runs passed failed missed order".split()))')"),
                    0, {R"(1 race.yaml a "b" fail 2 0 2 0 {'forced': 2, 'prevented': 0, 'missed': 0})"}));
  EXPECT_THAT(sh("miscue run race.yaml").out, ::testing::AllOf(HasSubstr("\\x1b[2J"), Not(HasSubstr("\033"))));
}

TEST_F(Runs, TheStartOfAVeryLongOutputIsStillChecked) {
  EXPECT_TRUE(ended(run("{run: 'echo needle; yes | head -c 30000000', bug: {shows: {stdout: needle}}}"), 1,
                    {"the bug shows", "of 30000007 bytes"}));
}

}  // namespace
}  // namespace miscue::test
