// Races inside a process, found from the command alone.
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

/// A program that nearly always passes, and that `$FIXED` mends.
struct Flaky {
  const char* name;
  const char* file;
  const char* build;
  const char* command;
  /// What the scenario must have.
  const char* telling;
  const char* text;
};

const Flaky kLateResult = {"late_result",   "main.mjs",        "",
                           "node main.mjs", "await: main.mjs", R"(import { stat } from "node:fs/promises";
import { setTimeout as sleep } from "node:timers/promises";
let size;
const loading = stat(".").then((about) => { size = about.size; });
await (process.env.FIXED ? loading : sleep(30));
if (size === undefined) throw new Error("not loaded yet");
)"};

const Flaky kStalledLoop = {"stalled_loop", "main.mjs", "", "node main.mjs", "inject: {delay", R"(let painted = false;
const painting = new Promise((done) => setImmediate(() => {
  const colour = true;
  setImmediate(() => done(painted = colour));
}));
await (process.env.FIXED ? painting : new Promise((done) => setTimeout(done, 40)));
if (!painted) throw new Error("not painted yet");
)"};

const Flaky kLostUpdate = {"lost_update",         "main.py", "",
                           "\"$PYTHON\" main.py", "total",   R"(import contextlib, os, threading
lock = threading.Lock() if "FIXED" in os.environ else contextlib.nullcontext()
total = 0
def add():
    global total
    with lock:
        seen = total
        total = seen + 1
threads = [threading.Thread(target=add) for _ in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert total == 2, "an update was lost"
)"};

const Flaky kInLibrary = {
    "in_library",
    "main.py",
    R"(mkdir site-packages; printf 'total = 0\ndef add():\n    global total\n    seen = total\n    total = seen + 1\n' >site-packages/tally.py)",
    "\"$PYTHON\" -B main.py",
    "tally.py",
    R"(import os, sys, threading
sys.path.append("site-packages")
import tally
threads = [threading.Thread(target=tally.add) for _ in range(2)]
for thread in threads:
    thread.start()
    if "FIXED" in os.environ:
        thread.join()
for thread in threads:
    thread.join()
assert tally.total == 2, "an update was lost"
)"};

const Flaky kLateField = {"late_field", "Main.java",           "javac Main.java", "java -XX:TieredStopAtLevel=1 Main",
                          "Main.java",  R"(public class Main {
  static volatile String state;
  public static void main(String[] args) throws Exception {
    Thread worker = new Thread(() -> {
      state = "ready";
    });
    worker.start();
    if (System.getenv("FIXED") != null) worker.join();
    Thread.sleep(50);
    if (state == null) throw new AssertionError("not ready");
  }
}
)"};

const Flaky kOtherCase = {"other_case", "main.go", "", "go run main.go", "inject: {case: 2}", R"(package main

import "os"

func main() {
	jobs, stop, start := make(chan int, 1), make(chan int), make(chan int)
	go func() {
		jobs <- 1
		for i := 0; i < 3; i++ {
			os.ReadDir("/usr/bin")
		}
		close(stop)
		close(start)
	}()
	select {
	case <-jobs:
	case <-stop:
		if os.Getenv("FIXED") == "" || len(jobs) == 0 {
			panic("a job was dropped")
		}
	}
	<-start
}
)"};

const Flaky kCrowd = {"crowd",  "main.c",     "cc -g -pthread main.c -o main",
                      "./main", "nth: every", R"(#include <assert.h>
#include <pthread.h>
#include <stdlib.h>
static int is_ready;
static int value;
static void* publish(void* fixed) {
  if (fixed) value = 1;
  is_ready = 1;
  value = 1;
  return NULL;
}
static void* use(void* unused) {
  assert(!is_ready || value == 1);
  return unused;
}
int main(void) {
  pthread_t threads[12];
  for (int i = 0; i < 12; ++i)
    pthread_create(&threads[i], NULL, i < 11 ? publish : use, getenv("FIXED"));
  for (int i = 0; i < 12; ++i)
    pthread_join(threads[i], NULL);
}
)"};

const Flaky kDeadlock = {"deadlock", "main.rs",         "rustc -g main.rs",
                         "./main",   "timed_out: true", R"(use std::sync::Mutex;
static LEFT: Mutex<()> = Mutex::new(());
static RIGHT: Mutex<()> = Mutex::new(());
fn main() {
    let other = std::thread::spawn(|| {
        let (one, two) = if std::env::var("FIXED").is_ok() { (&LEFT, &RIGHT) } else { (&RIGHT, &LEFT) };
        let _first = one.lock();
        let _second = two.lock();
    });
    {
        let _left = LEFT.lock();
        let _right = RIGHT.lock();
    }
    other.join().unwrap();
}
)"};

class HuntedInside : public Runtime, public ::testing::WithParamInterface<Flaky> {
 protected:
  void SetUp() override {
    write(GetParam().file, GetParam().text);
    ASSERT_TRUE(ended(sh(GetParam().build), 0));
  }
};

INSTANTIATE_TEST_SUITE_P(Each, HuntedInside,
                         ::testing::Values(kLateResult, kStalledLoop, kLostUpdate, kInLibrary, kLateField, kOtherCase,
                                           kCrowd, kDeadlock),
                         [](const auto& flaky) { return flaky.param.name; });

TEST_P(HuntedInside, BecomesAScenarioThatTheGateAccepts) {
  ASSERT_TRUE(ended(sh(cat("miscue hunt --budget 100s -- ", GetParam().command)), 0, {"# The command fails when "}));
  EXPECT_THAT(read("race.yaml"), HasSubstr(GetParam().telling));
  EXPECT_TRUE(ended(sh("miscue gate race.yaml --repeat 2 --hunt 2s --after-env FIXED=1"), 0)) << read("race.yaml");
}

class HuntingInside : public Runtime {};

TEST_F(HuntingInside, SaysWhichLinesItCoveredWhenThereIsNoRace) {
  write("main.mjs", kLateResult.text);
  EXPECT_TRUE(ended(sh("FIXED=1 miscue hunt --budget 100s -- node main.mjs"), 1,
                    {"No race was found", "late results", "1 of 1 tried", "lines of main.mjs"}));
  EXPECT_EQ(read("race.yaml"), "(no such file)");
}

TEST_F(HuntingInside, NeverLetsIoOvertakeAnImmediateThatARealLoopWouldRunFirst) {
  write("main.mjs", R"(import { stat } from "node:fs/promises";
let ran = false;
setImmediate(() => { ran = true; });
await stat(".");
await stat(".");
await stat(".");
if (!ran) throw new Error("impossible");
)");
  EXPECT_TRUE(ended(sh("miscue hunt --budget 100s -- node main.mjs"), 1, {"No race was found", "nothing more to try"}));
}

TEST_F(HuntingInside, SaysSoWhenItSeesNoSource) {
  write("main.c", kCrowd.text);
  EXPECT_TRUE(ended(sh("cc -pthread main.c -o main && FIXED=1 miscue hunt --budget 3s -- ./main"), 1,
                    {"native code built with -g"}));
}

TEST_F(HuntingInside, DoesNotTakeADistributionsRustLibraryForTheUsersSource) {
  write("main.c", kCrowd.text);
  const auto hunt_as_built_in = [this](const char* folder) {
    return sh(cat(R"(cc -g -fdebug-prefix-map="$PWD"=)", folder,
                  " -pthread main.c -o main && FIXED=1 miscue hunt --budget 3s -- ./main"));
  };
  EXPECT_TRUE(ended(hunt_as_built_in("/usr/src/rustc-1.63.0/library/std"), 1, {"No line of your own source"}));
  const Outcome own = hunt_as_built_in("/usr/src/app");
  EXPECT_TRUE(ended(own, 1, {"No race was found"}));
  EXPECT_THAT(own.out, Not(HasSubstr("No line of your own source")));
}

TEST_F(HuntingInside, KeepsASecretInTheSourceOutOfTheFile) {
  write("main.mjs",
        replace_all(kLateResult.text, "size = about.size;", "size = 'sk-ant-api03-abcdefghijklmnopqrstuvwxyz';"));
  EXPECT_TRUE(ended(sh("miscue hunt --budget 100s -- node main.mjs"), 0, {"main.mjs:4"}));
  EXPECT_THAT(read("race.yaml"), Not(HasSubstr("sk-ant")));
}

TEST_F(HuntingInside, TheGateRefusesAFixThatOnlyMovesTheWindow) {
  write("main.py", R"(import os, threading
owners = []
def claim():
    if not owners:
        name = threading.current_thread().name
        if "MOVED" not in os.environ or not owners:
            owners.append(name)
threads = [threading.Thread(target=claim) for _ in range(2)]
for thread in threads:
    thread.start()
for thread in threads:
    thread.join()
assert len(owners) == 1, "two" + " owners"
)");
  write("race.yaml", R"(run: ["${PYTHON}", main.py]
points:
  names: {line: main.py, code: name =, thread: Thread-1*}
  other: {function: claim, thread: Thread-2*}
order: [names.reached, other, names]
bug: {shows: {stderr: two owners}}
)");
  EXPECT_TRUE(ended(sh("miscue gate race.yaml --repeat 2 --after-env MOVED=1 --hunt 0s"), 0));
  EXPECT_TRUE(
      ended(sh("miscue gate race.yaml --repeat 2 --after-env MOVED=1 --hunt 100s"), 1, {"not fixed, only moved"}));
}

TEST_F(HuntingInside, APointForEveryArrivalHoldsThemAllUntilItsListEnds) {
  write("main.c", kCrowd.text);
  ASSERT_TRUE(ended(sh(kCrowd.build), 0));
  const std::string yaml =
      "run: ./main\npoints: {all: {line: 'main.c:9', nth: every}, uses: {line: main.c, code: assert(}}\norder: ";
  EXPECT_TRUE(ended(run(yaml + "[all.reached, uses.blocked]", "--repeat 10"), 1, {"10 of 10 failed; 10 forced"}));
  EXPECT_TRUE(ended(run(yaml + "[all, uses]"), 2, {"write all.reached"}));
  EXPECT_TRUE(ended(run(yaml + "[uses]"), 2, {"or is in the order"}));
}

TEST_F(HuntingInside, DoesNotReportARunThatWasOnlySlow) {
  // The third run is the first with a schedule. It polls for ever, as a run on a very busy machine seems to.
  write("main.py", cat(R"(import os, time
with open("runs", "a") as runs:
    runs.write("x")
    while runs.tell() == 3: time.sleep(100)
)",
                       kLostUpdate.text));
  EXPECT_TRUE(ended(sh(R"(FIXED=1 miscue hunt --budget 6s -j 1 -- "$PYTHON" main.py)"), 1, {"No race was found"}));
  EXPECT_GT(read("runs").size(), 4);
  EXPECT_EQ(read("race.yaml"), "(no such file)");
}

TEST_F(HuntingInside, ADeadlockEndsItsRunThoughAFarTimerIsSet) {
  const auto with_timer = [this](int seconds, const std::string& timeout) {
    write("main.py", cat("import threading\nthreading.Event().wait(", seconds, ")"));
    return run("timeout: " + timeout + R"(
run: ["${PYTHON}", main.py]
points: {waits: {line: "main.py:2"}}
order: [waits.blocked]
bug: {shows: {timed_out: true}})");
  };
  EXPECT_TRUE(ended(with_timer(600, "100s"), 1, {"no thread could move again in time"}));
  EXPECT_TRUE(ended(with_timer(8, "2s"), 1, {"  timed out after 2s"}));
}

}  // namespace
}  // namespace miscue::test
