// Tracing does not change what a signal does to a call that waits.
#include "fixture/base/strings.h"
#include "runner/linux/tracer/syscall_table.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

/// What the C library's `epoll_wait` and `poll` come to. arm64 has only the newer calls.
const std::string epoll_call = syscall_number("epoll_wait") < 0 ? "epoll_pwait" : "epoll_wait";
const std::string poll_call = syscall_number("poll") < 0 ? "ppoll" : "poll";

class Interruptions : public Sandbox {
 protected:
  /// Starts one wait of programs/kernel.c, and runs `steps` once it sleeps. There `hit` sends a signal and waits until
  /// that has been taken, and `feed` ends the wait.
  [[nodiscard]] Outcome disturb(const std::string& wait, const std::string& steps, const std::string& yaml) const {
    write("program", cat(R"(#!/bin/bash
cd "$MISCUE_TMP"; mkfifo in out
"$PROGRAMS/kernel" )",
                         wait, R"( <> in > out &
exec < out; read -r pid
is() { [[ ! -e /proc/$pid || $(< /proc/$pid/status) =~ $1 ]]; } 2> /dev/null
settle() { until is 'ShdPnd:.0{16}' && is 'State:.[SZ]'; do :; done; }
hit() { kill -"$1" $pid 2> /dev/null; settle; }
pause() { kill -STOP $pid; until is 'State:.[tT]' && is 'ShdPnd:.0{16}'; do :; done; hit CONT; }
feed() { echo 1<> in; kill -USR2 $pid 2> /dev/null; }
settle
)",
                         steps, "\ncat; wait; mkdir done\n"));
    return run(cat("run: [./program]\ntimeout: 30s\n", contains(yaml, "order:") ? "" : "order: [x]\n", yaml));
  }

  static Strings traced_or_a_point(const std::string& more) {
    return {"points: {x: {call: mkdir}}\n", cat("points: {x: {syscall: ", epoll_call, more, "}}\n")};
  }

  static std::string expecting(const std::string& end) { return cat("expect: {stdout: ended with ", end, "}\n"); }
};

TEST_F(Interruptions, AnIgnoredSignalDoesNotEndAWait) {
  for (const auto& [wait, call] :
       {std::pair("epoll", epoll_call), {"epoll 1000000", epoll_call}, {"sigwait", "rt_sigtimedwait"}}) {
    // The wait is only traced, or it is a point too.
    for (const std::string& point : {cat("call: mkdir"), cat("syscall: ", call, ", result: ok")}) {
      EXPECT_TRUE(ended(
          disturb(wait, "hit CHLD; hit HUP; hit WINCH; feed", cat("points: {x: {", point, "}}\n", expecting("news"))),
          0))
          << wait << ", " << point;
    }
  }
}

TEST_F(Interruptions, IgnoredSignalsDoNotPutOffATimeOut) {
  for (const std::string& points : traced_or_a_point("")) {
    EXPECT_TRUE(
        ended(disturb("epoll 300", "until is 'State:.Z'; do hit CHLD; done", points + expecting("a time-out")), 0));
  }
}

TEST_F(Interruptions, AHandlerOrAStopStillEndsOne) {
  for (const char* steps : {"hit CHLD; hit USR1", "hit PWR", "pause"}) {
    for (const std::string& points : traced_or_a_point(", result: EINTR"))
      EXPECT_TRUE(ended(disturb("epoll 1000000", steps, points + expecting("EINTR")), 0)) << steps << points;
  }
}

TEST_F(Interruptions, AHandlerEndsOneThoughAnIgnoredSignalIsTakenFirst) {
  EXPECT_TRUE(ended(disturb("both 1000", "", "points: {x: {call: mkdir}}\n" + expecting("EINTR")), 0));
}

TEST_F(Interruptions, AnInjectedEintrIsNotTakenForThatOfAnIgnoredSignal) {
  const std::string point = cat("points: {x: {syscall: ", epoll_call, ", inject: {error: EINTR, signal: HUP}}}\n");
  EXPECT_TRUE(ended(disturb("epoll 1000", "", point + expecting("EINTR")), 0));
}

TEST_F(Interruptions, ACallThatGoesOnAsRestartSyscallIsOneOperation) {
  EXPECT_TRUE(
      ended(disturb("poll", "hit CHLD; pause; mkdir disturbed; feed",
                    "points: {x: {syscall: " + poll_call + R"(, exe: kernel, result: ok}, disturbed: {call: mkdir}}
order: [x.blocked, disturbed, x]
)" + expecting("news")),
            0, {"(forced)"}));
}

TEST_F(Interruptions, ARestartedPollIsStillStuckButARestartedSleepIsNot) {
  const std::string order = R"(
patience: 1h
points: {held: {call: mkdir, path: held}, prints: {call: write, data: ended with}}
order: [prints, held]
)";
  EXPECT_TRUE(ended(disturb("poll", "pause; mkdir held; feed", order), 0, {"prevented: blocked"}));
  EXPECT_TRUE(ended(disturb("poll 300", "pause; mkdir held", order), 0, {"(forced)"}));
}

}  // namespace
}  // namespace miscue::test
