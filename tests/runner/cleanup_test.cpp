// Nothing outlives a run, however it ends. Every process of the run inherits a lock, so once the lock can be taken,
// they are all gone.
#include "fixture/base/strings.h"
#include "tests/support/sandbox.h"

namespace miscue::test {
namespace {

class Cleanup : public Sandbox, public ::testing::WithParamInterface<bool> {
 protected:
  /// A program that leaves the worst kinds of descendant, says so on a pipe, and then does `last`.
  void write_scenario(const std::string& last, const std::string& more = "") {
    write("program", cat(R"(#!/bin/bash
exec 9> "$WORK/lock"; flock -s 9
trap '' TERM INT HUP
setsid -f sleep 1000
(sh -c 'kill -STOP $$' &)
(while :; do /bin/true; done) &
fake &
miscue wait forever
mkdir -p "$TMPDIR/closed/inner"; ln -s "$WORK" "$TMPDIR/link"; chmod 0 "$TMPDIR/closed"
dirname "$TMPDIR" > "$WORK/folder"
echo $PPID > "$WORK/started"
)",
                         last, "\n"));
    write("race.yaml", cat("run: [./program]\nagents: {fake: [hold: forever]}\n",
                           GetParam() ? "points: {x: {call: mkdir}}\n" : "", more));
  }

  /// The keeper shares the runner's stderr, so a lock on that lasts until it has cleared up.
  [[nodiscard]] Outcome after(const std::string& script) const {
    return sh(cat("exec 8> runner; flock -s 8; set -m\n", script, R"sh(
echo "status $?"; exec 8>&-
flock -w 60 runner true && flock -n lock true && test -e race.yaml && rmdir "$TMPDIR" && test ! -e "$(cat folder)")sh"));
  }

  /// Starts the runner, and does `action` once the program is under way.
  [[nodiscard]] Outcome after_disturbing(const std::string& action) {
    write_scenario("exec sleep 1000");
    return after(
        cat("mkfifo started; miscue run race.yaml --load 1 2>&8 & read keeper < started; ", action, "; wait $!"));
  }
};

TEST_P(Cleanup, AfterAPass) {
  write_scenario("exit 0");
  EXPECT_TRUE(ended(after("miscue run race.yaml"), 0, {"status 0", "leak: left behind, and ended: fake"}));
}

TEST_P(Cleanup, AfterAFailure) {
  write_scenario("exit 0", "expect: {leaks: 0}");
  EXPECT_TRUE(ended(after("miscue run race.yaml"), 0, {"status 1", "expected leaks: 0"}));
}

TEST_P(Cleanup, AfterATimeOut) {
  write_scenario("exec sleep 1000", "timeout: 1s");
  EXPECT_TRUE(ended(after("miscue run race.yaml"), 0, {"status 1", "timed out"}));
}

TEST_P(Cleanup, AfterCtrlC) { EXPECT_TRUE(ended(after_disturbing("kill -INT -- -$!"), 0, {"status 130"})); }

TEST_P(Cleanup, AfterTheRunnersWholeGroupIsKilled) {
  EXPECT_TRUE(ended(after_disturbing("kill -KILL -- -$!"), 0, {"status 137"}));
}

TEST_P(Cleanup, AfterTheKeeperIsKilled) {
  EXPECT_TRUE(ended(after_disturbing("kill -KILL $keeper"), 0, {"status 2", "keeper ended with status 137"}));
}

TEST_P(Cleanup, AfterTheProgramKillsItsOwnGroup) {
  write_scenario("kill -KILL 0", "expect: {exit: 137}");
  EXPECT_TRUE(ended(after("miscue run race.yaml"), 0, {"status 0"}));
}

INSTANTIATE_TEST_SUITE_P(Run, Cleanup, ::testing::Bool(),
                         [](const auto& test) { return test.param ? "Traced" : "Untraced"; });

using Leaks = Sandbox;

TEST_F(Leaks, AProcessThatWasJustKilledIsNotOne) {
  EXPECT_TRUE(ended(run("{run: 'sleep 1000 & kill -KILL $!', expect: {leaks: 0}}", "--repeat 50"), 0));
}

}  // namespace
}  // namespace miscue::test
