// Lines, functions and results in Python, under each test runner.
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

/// A project whose cache loads a key twice if two threads both find it missing.
class PythonRunner : public Runtime, public ::testing::WithParamInterface<TestRunner> {
 protected:
  PythonRunner() {
    write("cache.py", R"(import contextlib
import os
import threading


class Cache:
    def __init__(self):
        self.loads = []
        self.lock = threading.Lock() if os.environ.get("FIXED") else contextlib.nullcontext()

    def get(self, key):
        with self.lock:
            if key not in self.loads:
                self.put(key)

    def put(self, key):
        self.loads.append(key)

    def unused(self):
        return 7
)");
    write("test_cache.py", R"(import os
import threading
import unittest

from cache import Cache


class Loads(unittest.TestCase):
    def test_once(self):
        cache = Cache()
        threads = [threading.Thread(target=cache.get, args=["key"]) for _ in range(1 if "CALM" in os.environ else 2)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        assert len(cache.loads) == 1, "loaded " + "twice"
)");
  }
};

INSTANTIATE_TEST_SUITE_P(
    Runners, PythonRunner,
    ::testing::Values(TestRunner{"unittest", "unittest"}, TestRunner{"pytest", "pytest"},
                      TestRunner{"xdist", "pytest -n 2"},
                      TestRunner{"pytest_cov", "pytest --cov=. --cov-branch --cov-report=term-missing"},
                      TestRunner{"coverage", "coverage run -m unittest", "; \"$PYTHON\" -m coverage report -m"}),
    name_of_runner);

TEST_P(PythonRunner, ForcesADoubleLoadAndAcceptsALock) {
  EXPECT_TRUE(fails_until_fixed(cat(R"(run: |
  "$PYTHON" -m )",
                                    GetParam().command, R"( 2>&1
points:
  checks: {line: cache.py, code: if key not in}
  stores: {function: Cache.put, same_thread: checks}
  other: {line: cache.py, code: if key not in, other_thread: checks}
  asserts: {line: test_cache.py, code: assert len}
order: [stores.reached, other, stores, asserts]
bug: {shows: {stdout: loaded twice}}
)")));
}

TEST_P(PythonRunner, APointThatNeverComesChangesNeitherOutputNorFiles) {
  write("test.sh", cat(R"({ "$PYTHON" -m )", GetParam().command, GetParam().extra, R"(; } 2>&1 |
    sed -E 's/ in [0-9.]+s.*|^(=|gw|created|2 workers|bringing).*//' | grep . >"$1")"));
  write("race.yaml", R"(run: sh test.sh "$OUTPUT"
points: {line: {line: cache.py, code: return 7}, call: {function: Cache.unused}, result: {await: cache.py, code: return 7}}
order: [line, call, result]
)");
  const Outcome forced = sh(R"(CALM=1 OUTPUT=$TMPDIR/output miscue run race.yaml >&2; cat "$TMPDIR/output")");
  EXPECT_THAT(forced.err, HasSubstr("cache.py:20 was loaded, but never ran"));
  const std::string files = tree("! -name .coverage");
  sh("rm -rf __pycache__ .pytest_cache .coverage");
  EXPECT_EQ(forced.out, sh(R"(CALM=1 sh test.sh "$TMPDIR/output"; cat "$TMPDIR/output")").out);
  EXPECT_EQ(files, tree("! -name .coverage"));
}

/// `command` is a statement of a coroutine that waits for one result.
class PythonResult : public Runtime, public ::testing::WithParamInterface<TestRunner> {};

INSTANTIATE_TEST_SUITE_P(Kinds, PythonResult,
                         ::testing::Values(TestRunner{"timer", "await asyncio.sleep(0.001)"},
                                           TestRunner{"thread", "await asyncio.to_thread(int)"},
                                           TestRunner{"task", "await asyncio.create_task(asyncio.sleep(0.001))"},
                                           TestRunner{"socket", "await asyncio.get_running_loop().sock_recv(near, 1)"},
                                           TestRunner{"stream", "await reader.read(1)"},
                                           TestRunner{"child", "await child.wait()"}),
                         name_of_runner);

TEST_P(PythonResult, ComesBeforeOrAfterAnother) {
  write("main.py", cat(R"(import asyncio, socket, subprocess
seen = []
near, far = socket.socketpair()
near.setblocking(False)
async def deep(reader, child):
    asyncio.get_running_loop().call_soon(far.send, b"x")
    child.stdin.close()
    )",
                       GetParam().command, R"(
async def a(*args):
    await deep(*args)
    seen.append("a")
async def b():
    await asyncio.to_thread(str)
    seen.append("b")
async def main():
    reader, writer = await asyncio.open_connection(sock=near) if )",
                       contains(GetParam().command, "reader") ? "True" : "False", R"( else (None, None)
    child = await asyncio.create_subprocess_exec("cat", stdin=subprocess.PIPE)
    await asyncio.gather(a(reader, child), b())
    await child.wait()
    print(*seen)
asyncio.run(main())
)"));
  EXPECT_TRUE(goes_either_way(R"(run: ["${PYTHON}", main.py]
points: {a: {await: main.py, code: await deep}, b: {await: main.py, code: to_thread(str)}})"));
}

class Python : public Runtime {};

TEST_F(Python, TasksAreToldApartLikeThreads) {
  write("main.py", R"(import asyncio
async def work(word):
    started = word
    await asyncio.to_thread(int)
    print(word, end=" ")
async def main():
    await asyncio.gather(asyncio.create_task(work("a"), name="one"), work("b"))
asyncio.run(main())
)");
  EXPECT_TRUE(goes_either_way(R"(run: ["${PYTHON}", main.py]
points:
  starts: {line: main.py, code: started =, thread: one}
  a: {await: main.py, code: to_thread, same_thread: starts}
  b: {await: main.py, code: to_thread, other_thread: starts})"));
}

TEST_F(Python, TimersKeepTheirOrder) {
  write("main.py", R"(import asyncio
async def first():
    await asyncio.sleep(0.001)
    print("first")
async def second():
    await asyncio.sleep(0.002)
    print("second")
async def main():
    await asyncio.gather(first(), second())
asyncio.run(main())
)");
  EXPECT_TRUE(ended(run(R"(run: ["${PYTHON}", main.py]
points: {a: {await: "main.py:3"}, b: {await: "main.py:6"}}
order: [b, a]
expect: {stdout: "first\nsecond"}
)"),
                    0, {"prevented"}));
}

TEST_F(Python, ReachesChildrenTheTopLevelAndACommandThatSetsThePath) {
  write("lib/gap.py", "GAP = ' '\n");
  write("say.py", "import os, sys, gap\nos.write(1, (sys.argv[1] + gap.GAP).encode())\n");
  EXPECT_TRUE(goes_either_way(R"(run: export PYTHONPATH=lib; python3 say.py a & python3 say.py b; wait
points: {a: {line: "say.py:2", process: say.py a}, b: {line: "say.py:2", process: say.py b}})"));
}

TEST_F(Python, ReachesAForkedProcess) {
  write("main.py", R"(import multiprocessing, os
def a():
    os.write(1, b"a ")
def b():
    os.write(1, b"b ")
for target in a, b:
    multiprocessing.get_context("fork").Process(target=target).start()
)");
  EXPECT_TRUE(goes_either_way("run: ['${PYTHON}', main.py]\npoints: {a: {function: a}, b: {function: b}}"));
}

TEST_F(Python, TheUsersSitecustomizeStillRunsAndThePathIsAsItWas) {
  write("lib/sitecustomize.py", "print('theirs')\n");
  write("main.py", "import sys\nprint([one for one in sys.path if 'adapters' in one])\n");
  EXPECT_TRUE(prints("run: ['${PYTHON}', main.py]\nenv: {PYTHONPATH: lib}\npoints: {a: {line: 'main.py:2'}}", "[a]",
                     "theirs\n[]"));
}

TEST_F(Python, EveryKindOfStatementCountsOncePerPassAndBehavesAsBefore) {
  write("main.py", R"(import contextlib
def numbers():
    for n in range(3):
        yield n
def work():
    total = 0
    for n in numbers():
        try:
            with contextlib.suppress(KeyError):
                total += sum(k for k in
                             [n, n])
                {}[n]
            if n == 1:
                raise ValueError
        except ValueError:
            continue
        finally:
            total *= 2
    return total
print(work())
)");
  for (const char* code : {"yield n", "with contextlib", "total += sum", "'{}[n]'", "if n == 1", "total *= 2"}) {
    EXPECT_TRUE(ended(run(cat(R"(run: ["${PYTHON}", main.py]
points: {third: {line: main.py, code: )",
                              code, ", nth: 3}, fourth: {line: main.py, code: ", code, R"(, nth: 4}}
order: [third]
expect: {stdout: "16"}
)")),
                      3, {"3 operations fitted, and nth is 4"}));
  }
}

TEST_F(Python, AThreadThatWaitsInsideALineIsBlocked) {
  write("main.py", R"(import threading
ready = threading.Event()
def wait():
    ready.wait()
threading.Thread(target=wait).start()
print("waiters", len(ready._cond._waiters))
ready.set()
)");
  EXPECT_TRUE(prints("run: ['${PYTHON}', main.py]\npoints: {waits: {line: 'main.py:4'}, looks: {line: 'main.py:6'}}",
                     "[waits.blocked, looks]", "waiters 1"));
}

}  // namespace
}  // namespace miscue::test
