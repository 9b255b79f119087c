// What proves that a run, or one thread at its point, is blocked, and what does not.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Blocked : public Sandbox {
 protected:
  /// An untraced run in which "second" is held until `wait` has ended.
  void write_race(const std::string& wait) const {
    write("race.yaml", cat("run: |\n  miscue point second & ", wait, "; miscue point first; wait\n",
                           "points: {first: {}, second: {}}\norder: [first, second]\npatience: 1h"));
  }

  /// The program waits on a socket pair, in a way that only its child, which is held, will end.
  void write_socket_race(const std::string& wait, const std::string& more) const {
    write("pair.py", cat(R"(import miscue, os, select, socket
here, there = socket.socketpair()
if os.fork() == 0:
    miscue.point("second")
    there.send(b"!")
    os._exit(0)
)",
                         wait, "\nmiscue.point('first')\nos.wait()\n"));
    write("race.yaml", cat(kPythonClient, "run: [python3, -B, pair.py]\n",
                           "points: {first: {}, second: {}}\norder: [first, second]\n", more));
  }

  static constexpr const char* kPythonClient = "env: {PYTHONPATH: '${SOURCE}/fixture/clients/python'}\n";
};

TEST_F(Blocked, NotWhileTheKernelWorksForTheProgram) {
  for (const char* kind : {"ring", "aio"}) {
    const std::string wait = cat(R"("$PROGRAMS/kernel" )", kind);
    if (sh(wait).status == 77) GTEST_SKIP() << "this kernel has no " << kind;
    write_race(wait);
    EXPECT_TRUE(ended(sh("miscue run race.yaml"), 0, {"(forced)"})) << kind;
  }
}

TEST_F(Blocked, NotWhileAnUntracedProgramWaitsForItsAlarm) {
  write("alarm.py", R"(from signal import *
pthread_sigmask(SIG_BLOCK, [SIGALRM])
setitimer(ITIMER_REAL, 0.2)
sigwait([SIGALRM])
)");
  write_race("python3 alarm.py");
  EXPECT_TRUE(ended(sh("miscue run race.yaml"), 0, {"(forced)"}));
}

TEST_F(Blocked, AnAlarmThatWasCancelledIsNoObstacle) {
  for (const char* cancel : {"alarm(0)", "setitimer(ITIMER_REAL, 0)"}) {
    write("alarm.py", cat("import os; from signal import *\nalarm(1000); ", cancel,
                          "\nos.system('mkdir second'); os.mkdir('first')"));
    EXPECT_TRUE(ended(run(R"(
cwd: ${MISCUE_TMP}
run: [python3, "${WORK}/alarm.py"]
points: {first: {call: mkdir, path: first}, second: {call: mkdir, path: second}}
order: [first, second]
patience: 1h
timeout: 10s
)"),
                      0, {"prevented: blocked"}))
        << cancel;
  }
}

TEST_F(Blocked, NotOnASocketWhoseOtherEndHasLeftTheRun) {
  write("outside.py", R"(import os, socket, subprocess
door = socket.create_server("door", family=socket.AF_UNIX)
runner = subprocess.Popen(["miscue", "run", "race.yaml"])
end = socket.socket(fileno=socket.recv_fds(door.accept()[0], 1, 1)[1][0])
end.recv(1)
open("released").read()
os.remove("released")
os.remove("door")
end.close()
runner.wait()
)");
  write("inside.py", R"(import socket
here, there = socket.socketpair()
(door := socket.socket(socket.AF_UNIX)).connect("door")
socket.send_fds(door, [b"!"], [there.fileno()])
there.close()
here.send(b"!")
here.recv(1)
)");
  write("race.yaml", R"(
run: miscue point second && echo > released & { [ ! -e door ] || python3 inside.py; }; miscue point first; wait
patience: 500ms
points: {first: {}, second: {}}
order: [first, second]
)");
  // Only the first run waits for the outside, so a later one is forced unless that was taken for blocked.
  EXPECT_TRUE(ended(sh("mkfifo released; python3 outside.py"), 0, {"(forced)"}));
}

TEST_F(Blocked, NotOnALockThatIsSharedWithAProcessOutside) {
  write("race.yaml", R"(
run: ([ -p released ] && flock -s 3; miscue point shares; miscue point second && echo > released) 3< lock & miscue wait shares; flock lock miscue point first; wait
patience: 500ms
points: {first: {}, second: {}}
order: [first, second]
)");
  write("outside.py", R"(import fcntl, os
fcntl.flock(lock := open("lock", "w"), fcntl.LOCK_SH)
open("locked", "w").close()
open("released").read()
os.remove("released")
)");
  EXPECT_TRUE(
      ended(sh("mkfifo locked released; python3 outside.py & read < locked; miscue run race.yaml"), 0, {"(forced)"}));
}

TEST_F(Blocked, WithoutPidfdGetfdAPollIsStillProofAndAReadSaysWhyItIsNot) {
  const std::string refused = R"("$PROGRAMS/kernel" no-pidfd-getfd miscue run race.yaml -v)";
  write_socket_race("select.select([here], [], [])", "patience: 1h");
  EXPECT_TRUE(ended(sh(refused), 0, {"prevented: blocked"}));
  write_socket_race("here.recv(1)", "patience: 1h");
  EXPECT_TRUE(ended(sh("miscue run race.yaml"), 0, {"prevented: blocked"}));
  write_socket_race("here.recv(1)", "patience: 1s");
  EXPECT_TRUE(ended(sh(refused), 0, {"prevented: patience", "pidfd_getfd: Operation not permitted"}));
}

constexpr const char* kLooksInside = R"(
cwd: ${MISCUE_TMP}
run: [python3, -B, "${WORK}/block.py"]
setup: mkfifo gate
patience: 1h
points: {x: {}}
order: [x.blocked, {run: test -e entered && echo > gate}, x]
)";

TEST_F(Blocked, APythonThreadIsNotWhileItWaitsForTheInterpreter) {
  write("block.py", R"(import miscue, os, sys, threading
sys.setswitchinterval(0.03)
def spin():
    while True: pass
threading.Thread(target=spin, daemon=True).start()
with miscue.around("x"):
    for _ in range(3): os.stat(".")
    open("entered", "w")
    open("gate").read()
)");
  EXPECT_TRUE(ended(run(cat(kPythonClient, kLooksInside)), 0, {"(forced)"}));
}

TEST_F(Blocked, APythonThreadIsWhenItWaitsForALockOfItsOwn) {
  write("block.py", R"(import miscue, threading
(lock := threading.Lock()).acquire()
threading.Thread(target=lambda: (open("gate").read(), lock.release())).start()
with miscue.around("x"):
    open("entered", "w")
    lock.acquire(timeout=1000)
)");
  EXPECT_TRUE(ended(run(cat(kPythonClient, kLooksInside)), 0, {"(forced)"}));
}

TEST_F(Blocked, AClientIsNotBeforeItHasReadThatItsTurnHasCome) {
  write("block.py", R"(import json, os, select, socket
(keeper := socket.socket(socket.AF_UNIX)).connect(f"/proc/self/fd/{os.open(os.environ['MISCUE_DIR'], 0)}/keeper.socket")
keeper.send(json.dumps({"point": "x", "kind": "mark", "thread": os.getpid()}).encode() + b"\n")
select.select([], [], [], 0.2)
while keeper.recv(1) != b"g": pass
open("entered", "w")
open("gate").read()
keeper.send(b"d")
keeper.recv(1)
)");
  EXPECT_TRUE(ended(run(kLooksInside), 0, {"(forced)"}));
}

}  // namespace
}  // namespace miscue::test
