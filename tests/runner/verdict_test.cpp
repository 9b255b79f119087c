// The ways to a false pass, and to a false claim. With a patience of an hour, only a proof can end a test in time.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

using Verdict = Sandbox;

const std::string kTwoFolders = R"(
cwd: ${MISCUE_TMP}
points: {first: {call: mkdir, path: first}, second: {call: mkdir, path: second}}
order: [first, second]
)";

TEST_F(Verdict, AnImpossibleOrderIsPreventedAtOnceAndNeverForced) {
  const std::string scenario = kTwoFolders + "run: mkdir second first\npatience: 1h\n";
  EXPECT_TRUE(ended(run(scenario), 0, {"(prevented: blocked)", "proves a fix only if"}));
  EXPECT_TRUE(ended(run(scenario + "expect: {order: forced}"), 1, {"expected order: forced, but it was prevented"}));
}

TEST_F(Verdict, EachKindOfWaitInsideTheRunIsProvablyBlocked) {
  for (const char* wait : {
           "lock = threading.Lock(); lock.acquire(); wake, wait = lock.release, lock.acquire",
           "r, w = os.pipe(); wake, wait = lambda: os.write(w, b'x'), lambda: os.read(r, 1)",
           "r, w = os.pipe(); wake, wait = lambda: os.write(w, b'x'), lambda: select.select([r], [], [])",
           "r, w = os.pipe(); e = select.epoll(); e.register(r); wake, wait = lambda: os.write(w, b'x'), e.poll",
           "a, b = socket.socketpair(); wake, wait = a.close, lambda: b.recv(1)",
           "a, b = open('l', 'w'), open('l', 'w'); fcntl.flock(a, 2); wake, wait = a.close, lambda: fcntl.flock(b, 2)",
           "os.mkfifo('p'); wake, wait = lambda: open('p', 'w'), lambda: open('p')",
       }) {
    write("program.py",
          cat("import fcntl, os, select, socket, threading\n", wait,
              "\nthreading.Thread(target=lambda: (os.mkdir('second'), wake())).start()\nwait()\nos.mkdir('first')\n"));
    EXPECT_TRUE(ended(run(kTwoFolders + "run: python3 \"$WORK/program.py\"\npatience: 1h"), 0, {"prevented: blocked"}))
        << wait;
  }
}

TEST_F(Verdict, AnUntracedScriptWithAnExitTrapIsProvablyBlocked) {
  EXPECT_TRUE(ended(run(R"(
run: [bash, -c, 'trap : EXIT; fake; :']
patience: 1h
agents: {fake: [hold: second, hold: first]}
order: [first, second]
)"),
                    0, {"(prevented: blocked)"}));
}

TEST_F(Verdict, ARemovedEntryInOneListDoesNotLiftAnother) {
  EXPECT_TRUE(ended(run(R"(
run: mkdir a b & mkdir c; wait
patience: 1h
points: {gone: {call: rmdir, optional: true}, a: {call: mkdir, path: a}, b: {call: mkdir, path: b}, c: {call: mkdir, path: c}}
order: [[b, c], [gone, a]]
)"),
                    0, {"(prevented: removed)"}));
}

TEST_F(Verdict, AWaitThatCanEndByItselfIsNotBlocked) {
  for (const char* slow : {
           "sleep 0.2; mkdir first",
           R"("$PROGRAMS/calls" alarmed)",
           "flock lock timeout 0.2 flock lock true; mkdir first",
           R"(python3 -c "import socket as s, struct; a, b = s.socketpair(); )"
           R"sh(a.setsockopt(1, s.SO_RCVTIMEO, struct.pack('ll', 0, 200000)); a.recv(1)"; mkdir first)sh",
       }) {
    EXPECT_TRUE(
        ended(run(cat(kTwoFolders, "patience: 1h\nrun: |\n  mkdir second & ", slow, "; wait")), 0, {"(forced)"}))
        << slow;
  }
}

TEST_F(Verdict, ALockHeldOutsideTheRunIsNotBlocked) {
  write("race.yaml", kTwoFolders + R"(patience: 300ms
run: mkdir second && echo >> "$WORK/go" & flock "$WORK/lock" mkdir first; wait)");
  // Only the first run finds the lock taken, so the next is forced.
  EXPECT_TRUE(ended(sh("mkfifo go; exec 3> lock 4<> go; flock 3; miscue run race.yaml & read <&4; flock -u 3; wait $!"),
                    0, {"(forced)"}));
}

TEST_F(Verdict, AProgramThatSpinsUntilTheHeldOperationIsPrevented) {
  EXPECT_TRUE(ended(run(kTwoFolders + "run: mkdir second & until [ -e second ]; do :; done; mkdir first"), 0,
                    {"(prevented: patience)", "first did not happen within"}));
}

TEST_F(Verdict, AMissNamesThePointAndTheClosestOperation) {
  const Outcome outcome = run(kTwoFolders + "run: mkdir frist second\npatience: 1h");
  EXPECT_TRUE(ended(outcome, 3, {"MISSED", "never matched {call: mkdir, path: first}"}));
  EXPECT_THAT(outcome.out, HasSubstr("closest:  mkdir frist second  mkdir $MISCUE_TMP/frist\n"));
}

TEST_F(Verdict, AMissAmongManyPointsShowsTheClosestOrSaysThatItDidNotLook) {
  std::string points;
  for (int number = 1; number < 40; ++number)
    points += cat("  p", number, ": {call: mkdir, path: folder", number, "}\n");
  points += "  last: {call: mkdir, path: summit}\n";
  EXPECT_TRUE(ended(run("run: cd $MISCUE_TMP; mkdir $(seq -f folder%g 39) sumit\npoints:\n" + points), 3,
                    {"mkdir $MISCUE_TMP/sumit\n"}));
  const Outcome outcome = run("run: cd $MISCUE_TMP; mkdir sumit\npoints:\n" + points);
  EXPECT_TRUE(ended(outcome, 3, {"a closer operation may have come"}));
  EXPECT_THAT(outcome.out, Not(HasSubstr("nothing like it")));
}

TEST_F(Verdict, MisspeltOptionalPointsProveNothing) {
  EXPECT_TRUE(ended(run(R"(
run: mkdir first second
points: {a: {call: mkdir, path: frist, optional: true}, b: {call: mkdir, path: secnod, optional: true}}
order: [a, b]
)"),
                    3, {"every point is optional and none matched"}));
}

TEST_F(Verdict, ARemovedOptionalPointIsPrevented) {
  EXPECT_TRUE(ended(run(R"(
run: mkdir second
points: {a: {call: mkdir, path: first, optional: true}, b: {call: mkdir, path: second}}
order: [a, b]
)"),
                    0, {"(prevented: removed)"}));
}

TEST_F(Verdict, AThreadThatDiesWhileHeldIsAMiss) {
  for (const char* order : {"[x.reached, kills, x]", "[x, kills, x.returned]", "[h.reached, kills, h]"}) {
    EXPECT_TRUE(ended(run(cat(R"(
cwd: ${MISCUE_TMP}
run: fake & kill -KILL $!; wait
agents: {fake: [write_file: {path: f}, hold: {name: h, optional: true}]}
points: {x: {call: open, path: f}, kills: {call: kill}}
order: )",
                              order),
                          "--repeat 10"),
                      3, {"10 of 10 missed", "its thread died first"}))
        << order;
  }
}

TEST_F(Verdict, ABugThatShowsWithExitZeroFails) {
  EXPECT_TRUE(ended(run("{run: echo owners 2, bug: {shows: {stdout: owners 2}}}"), 1, {"the bug shows"}));
}

TEST_F(Verdict, AFailureWithoutTheOrderSaysSo) {
  EXPECT_TRUE(ended(run(kTwoFolders + "run: mkdir second first; echo why; exit 4\nbug: {shows: {exit: 5}}"), 1,
                    {"the order was not forced", "this is not the known bug", "stdout:\n    why"}));
}

TEST_F(Verdict, AFaultThatNeverFiredIsAMiss) {
  EXPECT_TRUE(ended(run("run: 'true'\nagents: {fake: [stream_drop]}"), 3,
                    {"stream_drop in fake (race.yaml:2) never fired: the agent was never called"}));
  EXPECT_TRUE(ended(run("run: fake\nagents: {fake: [exit: 0, stream_drop: {optional: true}]}"), 0));
  EXPECT_TRUE(ended(run("run: fake | true\nagents: {fake: [partial_write: {text: abcd, at: 2}]}"), 3,
                    {"its reader did not take"}));
}

TEST_F(Verdict, AnAgentOrAServerThatIsNeverCalledIsAMissUnlessThatIsMeant) {
  for (const char* idle : {"agents: {fake: [say: hello]}", "agents: {fake: [hold: {optional: true}]}",
                           "agents: {fake: []}\nexpect: {calls: {fake: [{when: {args: x}, count: 0}]}}",
                           "servers: {fake: [message: hello]}"}) {
    EXPECT_TRUE(ended(run(cat("run: 'true'\n", idle)), 3, {"\"fake\"; if that is right"})) << idle;
  }
  for (const char* meant : {"agents: {fake: {optional: true, do: [stream_drop]}}",
                            "agents: {fake: [stream_drop]}\nexpect: {calls: {fake: 0}}",
                            "servers: {fake: {optional: true, do: [message: hello]}}",
                            "servers: {fake: [message: hello]}\nexpect: {received: {fake: 0}}"}) {
    EXPECT_TRUE(ended(run(cat("run: 'true'\n", meant)), 0)) << meant;
  }
  EXPECT_TRUE(
      ended(run("run: fake\nagents: {fake: {optional: true, do: [exit: 0, stream_drop]}}"), 3, {"never fired"}));
}

TEST_F(Verdict, ARunWithNothingToForceIsNeverCalledForced) {
  EXPECT_TRUE(ended(run("run: 'true'", "--json"), 0, {R"("order":{"forced":0,)"}));
  for (const char* claim : {"points: {a: {call: mkdir}}", "bug: {shows: {stdout: wrong}}"})
    EXPECT_TRUE(ended(run(cat("run: mkdir \"$MISCUE_TMP/a\"\n", claim)), 3, {"nothing was forced"})) << claim;
}

TEST_F(Verdict, APointsEntriesAreOfOneOperation) {
  const std::string scenario = R"(
cwd: ${MISCUE_TMP}
run: mkdir y & touch f; /usr/bin/test -e f; rm f; /usr/bin/test -e f; wait
patience: 1h
points: {x: {call: stat, path: f, process: /usr/bin/test, result: ENOENT}, y: {call: mkdir}}
)";
  EXPECT_TRUE(ended(run(scenario + "order: [x.reached, y, x]"), 3, {"ended with another result"}));
  EXPECT_TRUE(ended(run(scenario + "order: [x.reached, x, y]"), 0, {"(forced)"}));
}

TEST_F(Verdict, AServiceThatDiesUnaskedFailsTheRun) {
  const auto ending = [this](const std::string& how, const std::string& more = "") {
    return run(cat(R"(
cwd: ${MISCUE_TMP}
services: {server: {run: 'ulimit -c 0; echo $$ > pid; )",
                   how, R"(', ready: {files: {pid: "\n"}}}}
run: miscue point go; touch go; while [ -e /proc/$(cat pid) ]; do sleep 0.01; done
)",
                   more));
  };
  const std::string soon = "until [ -e go ]; do sleep 0.01; done; ";
  EXPECT_TRUE(ended(ending(soon + "kill -SEGV $$"), 1, {"the service \"server\" died of SIGSEGV"}));
  EXPECT_TRUE(ended(ending(soon + "kill -KILL $$"), 1, {"died of SIGKILL"}));
  EXPECT_TRUE(ended(ending(soon + "exit 3"), 1, {"the service \"server\" exited 3"}));
  EXPECT_TRUE(ended(ending(soon + "exit 0"), 0));
  write("daemon", "#!/bin/sh\nwhile [ -e /proc/$1 ]; do sleep 0.01; done; echo $$ > own; " + soon + "exit 4\n");
  EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
services: {server: {run: '"$WORK/daemon" $$ &', ready: {files: {own: "\n"}}}}
run: touch go; while [ -e /proc/$(cat own) ]; do sleep 0.01; done
)"),
                    1, {"the service \"server\" exited 4"}));
  EXPECT_TRUE(ended(ending(soon + "kill -TERM $$"), 0));
  EXPECT_TRUE(ended(ending("exec sleep 1000", "points: {go: {}}\norder: [go, {kill: server, signal: KILL}]"), 0));
}

TEST_F(Verdict, AnActionThatFailsIsAMiss) {
  EXPECT_TRUE(ended(run("{run: 'true', order: [{run: no-such-command}]}"), 3, {"the command exited 127"}));
  EXPECT_TRUE(ended(run("{run: 'true', order: [{kill: {process: nobody}}]}"), 3, {"no process of the run matched"}));
  EXPECT_TRUE(ended(run("{run: 'true', order: [{until: {stdout: never}}]}"), 3, {"never held"}));
}

TEST_F(Verdict, AnAgentsErrorFailsTheRunThoughTheProgramHidesIt) {
  EXPECT_TRUE(ended(run("run: fake a || true\nagents: {fake: {calls: [{when: {args: b}, do: []}]}}"), 1,
                    {"no entry of \"calls\" matches"}));
  EXPECT_TRUE(ended(run("run: env -i \"$MISCUE_BIN/fake\" a || true\nagents: {fake: [check: {args: b}]}"), 1,
                    {"args should match \"b\""}));
}

TEST_F(Verdict, AnOpenBugPassesOnlyWhileItIsForcedAndShows) {
  const std::string scenario = kTwoFolders + "bug: {open: true, shows: {exit: 7}}\n";
  EXPECT_TRUE(ended(run(scenario + "run: mkdir first second; exit 7"), 0, {"the known bug still shows"}));
  EXPECT_TRUE(ended(run(scenario + "run: mkdir first second"), 1, {"marked open, and does not show"}));
  EXPECT_TRUE(ended(run(scenario + "run: mkdir second first; exit 7"), 1));
  EXPECT_TRUE(ended(run(scenario + "run: exit 7"), 3));
}

TEST_F(Verdict, ATimeOutFailsWhateverIsExpected) {
  EXPECT_TRUE(ended(run("{run: sleep 1000, timeout: 300ms, expect: {exit: nonzero}, bug: {shows: {timed_out: true}}}"),
                    1, {"timed out after 300ms", "the bug shows"}));
}

}  // namespace
}  // namespace miscue::test
