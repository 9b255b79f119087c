// Which operation becomes a point, and what `inject` does to it.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Points = Sandbox;
using Inject = Sandbox;

TEST_F(Points, EveryFamilyIsFoundInAStaticProgram) {
  const Outcome outcome = run(R"(
run: ["${PROGRAMS}/calls", families]
points:
  mkdir: {call: mkdir, path: folder}
  open: {call: open, path: folder/one, mode: create}
  stat: {call: stat, path: one}
  write: {call: write, path: one, data: {is: abc}}
  read: {call: read, path: one}
  truncate: {call: truncate, path: one}
  chmod: {call: chmod, path: one}
  sync: {call: sync, path: one}
  lock: {call: lock, path: one}
  unlock: {call: unlock, path: one}
  close: {call: close, path: one}
  list: {call: list, path: folder}
  rename: {call: rename, path: folder/two}
  link: {call: link, path: three}
  unlink: {call: unlink, path: two}
  rmdir: {call: rmdir, path: folder}
  bind: {call: bind, path: socket}
  listen: {call: listen, path: socket}
  connect: {call: connect, path: socket}
  accept: {call: accept, path: socket}
  thread: {call: thread}
  spawn: {call: spawn}
  exec: {call: exec, path: "true"}
  exit: {call: exit, exe: "true"}
  wait: {call: wait}
  kill: {call: kill}
  sleep: {call: sleep}
order: [mkdir, open, stat, write, read, truncate, chmod, sync, lock, unlock, close, list, rename, link, unlink, rmdir,
        bind, listen, connect, accept, thread, spawn, exec, exit, wait, kill, sleep]
)",
                              "-v");
  EXPECT_TRUE(ended(outcome, 0, {"(forced)", "write $WORK/folder/one \"abc\" = 3"}));
  EXPECT_THAT(outcome.out, Not(HasSubstr("ENOENT"))) << "exec took a step of the search of PATH";
}

TEST_F(Points, StatIsAboutAPathAndNotADescriptor) {
  EXPECT_TRUE(ended(run(R"({run: '"$PROGRAMS/calls" families', points: {x: {call: stat, path: one, nth: 2}}})"), 3,
                    {"1 operation fitted, and nth is 2"}));
  EXPECT_TRUE(ended(
      run(R"({run: 'rm socket; "$PROGRAMS/calls" families', points: {x: {syscall: pread64, path: one}}, order: [x]})"),
      0, {"(forced)"}));
}

class Language : public Sandbox, public ::testing::WithParamInterface<std::array<const char*, 3>> {};

TEST_P(Language, HasItsRaceForced) {
  const auto& [name, build, command] = GetParam();
  ASSERT_TRUE(ended(sh(cat("cp \"$SOURCE\"/tests/runner/programs/* . && ", build)), 0));
  const Outcome outcome = run(cat("run: ", command, R"(
cwd: ${MISCUE_TMP}
patience: 60s
points:
  one_checks: {call: stat, path: claimed}
  other_checks: {call: stat, path: claimed, nth: 2}
  one_claims: {call: open, path: claimed, mode: create}
order: [one_checks, other_checks, one_claims]
bug: {shows: {files: {a: "", b: ""}}}
)"),
                              "--repeat 10");
  EXPECT_TRUE(ended(outcome, 1, {"(10 of 10 failed; 10 forced)", "the bug shows"}));
}

INSTANTIATE_TEST_SUITE_P(Each, Language,
                         ::testing::ValuesIn(std::vector<std::array<const char*, 3>>{
                             {"C", "cp \"$PROGRAMS/claim\" .", R"(["${WORK}/claim"])"},
                             {"Rust", "rustc claim.rs", R"(["${WORK}/claim"])"},
                             {"Go", "GOCACHE=$TMPDIR/go go build claim.go", R"(["${WORK}/claim"])"},
                             {"Java", "javac Claim.java", R"([java, -cp, "${WORK}", Claim])"},
                             {"Node", "true", R"([node, "${WORK}/claim.js"])"},
                             {"Python", "true", R"([python3, "${WORK}/claim.py"])"},
                             {"Shell", "true", R"(["${WORK}/claim.sh"])"},
                         }),
                         [](const auto& test) { return std::string(test.param[0]); });

TEST_F(Points, APathMatchesAsTypedResolvedOrByTheNameItWasOpenedBy) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
setup: [mkdir real, ln -s real alias, ln -s real/log shortcut]
run: exec 3> alias/draft; mv real/draft real/log; echo other > unrelated; echo one >&3; echo two >&3; cat shortcut; rm shortcut
points:
  resolved: {call: open, path: real/draft}
  opened_by: {call: write, path: alias/draft}
  renamed: {call: write, path: real/log, data: two}
  through_link: {call: open, path: "${MISCUE_TMP}/real/log", mode: read}
  link_itself: {call: unlink, path: real/log, optional: true}
order: [resolved, opened_by, renamed, through_link]
)",
                        "-v"),
                    0, {"(forced)", R"(alias/draft "one\n")", "skip  link_itself"}));
}

TEST_F(Points, ANewFileWithAnOldInodeIsNotTakenForTheOldFile) {
  EXPECT_TRUE(ended(run(R"({run: ": > old; rm old; echo text > new", points: {x: {call: write, path: old}}})"), 3));
}

TEST_F(Points, ACopyIsBothAReadAndAWriteOfItsBytes) {
  write("from", "the needle");
  write("copy.py",
        "import os\nfor _ in 'ab': os.sendfile(os.open('to', os.O_WRONLY | os.O_CREAT), os.open('from', 0), 4, 6)\n");
  EXPECT_TRUE(ended(run(R"(
run: python3 copy.py
points: {w: {call: write, path: to, data: {is: needle}}, r: {call: read, path: from, nth: 2}}
order: [w, r]
)"),
                    0, {"(forced)"}));
}

TEST_F(Points, APortIsKnownFromBindToRead) {
  if (sh("unshare -Urn true").status != 0) GTEST_SKIP() << "a fixed port needs a network namespace";
  write("race.yaml", R"(
run: ["${PROGRAMS}/calls", port]
points:
  bind: {call: bind, port: 4242}
  listen: {call: listen, port: 4242}
  connect: {call: connect, port: 4242}
  accept: {call: accept, port: 4242}
  write: {call: write, port: 4242}
  read: {call: read, port: 4242}
  elsewhere: {call: bind, port: 4243, optional: true}
order: [bind, listen, connect, accept, write, read]
)");
  write("up.py",
        "import fcntl, socket, struct\nfcntl.ioctl(socket.socket(), 0x8914, struct.pack('16sH22x', b'lo', 1))\n");
  EXPECT_TRUE(
      ended(sh("unshare -Urn sh -c 'python3 up.py && miscue run -v race.yaml'"), 0, {"(forced)", "skip  elsewhere"}));
}

TEST_F(Points, ProcessNeverMatchesTheRunnersOwnShell) {
  EXPECT_TRUE(ended(run(R"({run: "echo worker > f", points: {x: {call: open, path: f, process: worker}}})"), 3));
  EXPECT_TRUE(
      ended(run(R"({run: "echo worker > f", points: {x: {call: open, path: f}}, order: [x]})"), 0, {"(forced)"}));
}

TEST_F(Points, SameAsAndOtherThanTellIdenticalWorkersApart) {
  write("worker", "#!/bin/sh\n[ -e flag ]; echo $$ >> checked; echo $$ >> log\n");
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: '"$WORK/worker" & "$WORK/worker"; wait'
points:
  a_notes: {call: write, path: checked}
  b_notes: {call: write, path: checked, other_than: a_notes}
  b_logs: {call: write, path: log, same_as: b_notes}
  a_logs: {call: write, path: log, same_as: a_notes}
order: [a_notes, b_notes, b_logs, a_logs]
expect: {command: tac checked | cmp - log}
)",
                        "--repeat 20 -v"),
                    0, {"20 forced", "worker (pid "}));
}

TEST_F(Points, AnotherResultArmsThePointAgain) {
  EXPECT_TRUE(ended(run(R"(
run: "[ -e f ]; [ -e f ]; : > f; [ -e f ]; echo between; [ -e f ]; echo after"
points: {found: {call: stat, path: f, result: ok, nth: 2}}
order: [found, {run: echo seen > "$MISCUE_TMP/f"}, {until: {stdout: [between, {not: after}]}}, found.returned]
)"),
                    0, {"(forced)"}));
  EXPECT_TRUE(ended(run(R"({run: "[ -e g ] || true", points: {x: {call: stat, path: g, result: ok}}})"), 3,
                    {"another result: ENOENT"}));
}

TEST_F(Points, MiscuesOwnFilesNeverMatch) {
  EXPECT_TRUE(ended(run(R"(
run: fake
agents: {fake: [mark: here, say: hello]}
points: {first_write: {call: write, process: fake, data: e, inject: {short: 2}}}
order: [here, first_write]
)",
                        "-v"),
                    0, {R"(write fd 1 "hello\n" = 2)"}));
}

TEST_F(Points, TheKernelLetsCallsOnOtherDescriptorsAndPlainOpensPassWithoutAStop) {
  // Each stop is a context switch.
  write("busy.py", R"(import os, resource
null = os.open("/dev/null", os.O_WRONLY)
before = resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw
for _ in range(2000): os.write(null, b"x"); os.close(os.open("/dev/null", os.O_RDONLY))
print("few" if resource.getrusage(resource.RUSAGE_SELF).ru_nvcsw - before < 2000 else "many")
os.open("made", os.O_RDONLY | os.O_CREAT)
)");
  EXPECT_TRUE(ended(run(R"(
run: python3 busy.py
points: {prints: {call: write, fd: 1}, makes: {call: open, mode: create, path: made}}
order: [[prints], [makes]]
expect: {stdout: few}
)"),
                    0));
}

TEST_F(Points, AMissStillShowsTheOtherStandardOutput) {
  EXPECT_TRUE(ended(run("{run: ls /nowhere || true, points: {x: {call: write, fd: 1}}}"), 3, {"closest:", "ls: "}));
}

TEST_F(Points, BusyProcessesDoNotKeepAnOlderOneStopped) {
  EXPECT_TRUE(ended(run(R"(
run: |
  (for i in $(seq 40); do (while :; do [ -e nothing ]; done) & done
   for i in $(seq 50); do [ -e mine ]; done; [ -e last ]); true
points: {x: {call: stat, path: last}}
order: [x]
)"),
                    0));
}

TEST_F(Points, ARestartedCallCountsOnce) {
  const std::string scenario = R"(
cwd: ${MISCUE_TMP}
setup: mkfifo in
points:
  first: {call: read, fd: 0, process: calls}
  handler: {call: write, fd: 2, process: calls}
  second: {call: read, fd: 0, process: calls, nth: 2, inject: {error: EIO}}
order: [first.blocked, {kill: first, signal: USR1}, handler, {run: printf a 1<> in}, first, second]
)";
  EXPECT_TRUE(ended(run(scenario + R"(run: '"$PROGRAMS/calls" restart <> in'
expect: {stdout: {is: "a\n-EIO\n"}})",
                        "--repeat 10"),
                    0, {"10 forced"}));
  EXPECT_TRUE(ended(run(scenario + R"(run: '"$PROGRAMS/calls" no-restart <> in'
expect: {stdout: {is: "-EINTR\n-EIO\n"}})",
                        "--repeat 10"),
                    0, {"10 forced"}));
}

TEST_F(Points, AnExecFromAThreadThatIsNotTheLeaderIsFollowed) {
  EXPECT_TRUE(ended(run(R"(
run: ["${PROGRAMS}/calls", exec-from-thread]
points: {execs: {call: exec, path: echo}, prints: {call: write, process: echo from a thread}}
order: [execs, execs.returned, prints]
)",
                        "--repeat 20"),
                    0, {"20 forced"}));
}

TEST_F(Points, AStoppedProcessStaysStoppedUntilItIsContinued) {
  EXPECT_TRUE(ended(run(R"(
run: [bash, -c, 'set -m; sh -c "kill -STOP \$\$; echo second" & wait $!; echo first $?; kill -CONT $!; wait -f $!; :']
points: {x: {call: write, data: second}}
order: [x]
expect: {stdout: first 147}
)"),
                    0, {"(forced)"}));
}

TEST_F(Points, RingsAreRefusedWhereTheyCouldHideAFilePoint) {
  EXPECT_TRUE(ended(
      run(R"({run: ["${PROGRAMS}/calls", ring], points: {x: {call: write}}, order: [x], expect: {stdout: ENOSYS}})"),
      0));
}

TEST_F(Inject, AnErrorTakesThePlaceOfTheOperation) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: mkdir a b c d
points: {full: {call: mkdir, nth: 2, inject: {error: ENOSPC}}}
expect: {exit: 1, stderr: No space left, files: {a: "", b: {absent: true}, c: ""}}
)"),
                    0, {"(forced)"}));
}

TEST_F(Inject, ShortCutsAVectorAndLeavesItAsItWas) {
  EXPECT_TRUE(ended(run(R"(
run: ["${PROGRAMS}/calls", vectors]
points: {cut: {call: write, data: abcdefghi, nth: every, inject: {short: 5}}}
expect: {stdout: "5 5 abcdeabcde, still 4 and 3"}
)"),
                    0, {"(forced)"}));
}

TEST_F(Inject, ShortThatCutsNothingHasNotFired) {
  EXPECT_TRUE(ended(run("{run: echo hi, points: {x: {call: write, inject: {short: 5}}}}"), 3, {"cut nothing"}));
}

TEST_F(Inject, KillStopsTheOperationAndFinishesItsEntry) {
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: mkdir a; echo $?
points: {crash: {call: mkdir, inject: {signal: KILL}}, told: {call: write, data: "137"}}
order: [crash, told]
expect: {files: {a: {absent: true}}}
)",
                        "--repeat 10"),
                    0, {"10 forced"}));
}

TEST_F(Inject, ADelayKeepsTheOperationBackAndCostsNoPatience) {
  EXPECT_TRUE(ended(run(R"(
run: mkdir a
timeout: 500ms
points: {slow: {call: mkdir, inject: {delay: 1h}}}
)"),
                    1, {"timed out"}));
  EXPECT_EQ(sh("test -e a").status, 1);
  EXPECT_TRUE(ended(run(R"(
run: mkdir b & mkdir c; wait
patience: 1s
points: {slow: {call: mkdir, path: b, inject: {delay: 1.5s}}, next: {call: mkdir, path: c}}
order: [slow, next]
)"),
                    0, {"(forced)"}));
}

}  // namespace
}  // namespace miscue::test
