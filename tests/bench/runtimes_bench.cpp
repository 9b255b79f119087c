// What an adapter costs a test run in which its point comes once.
#include "tests/bench/timing.h"

namespace miscue::bench {
namespace {

/// Each of the programs has a function `last`, which its tests call when they are done.
void beside_the_plain_command(benchmark::State& state, const std::string& command, const std::string& point) {
  Scratch::write("run.yaml", cat("run: ", command, "\ntimeout: 5m\npoints: {p: ", point, "}\norder: [p]\n"));
  const Contender ours = program({MISCUE_PROGRAM, "run", "run.yaml"});
  const Contender plain = shell(command + " 2>&1");
  // The caches are warm for both.
  ours();
  plain();
  race(state, ours, plain);
}

void node_tests(benchmark::State& state, const char* runner, const char* point) {
  const Scratch scratch;
  run({"sh", "-c", "mkdir node_modules && ln -s \"$0\"/* \"$0\"/.bin node_modules/",
       MISCUE_SOURCE_DIR "/tests/runtimes/node_modules"});
  Scratch::write("package.json", "{}");
  Scratch::write("work.test.js", R"(const { stat } = require("node:fs/promises");
async function last() {
  await stat("package.json");
}
for (let n = 0; n < 200; ++n) test(`sorts ${n}`, async () => {
  await stat(".");
  Array.from({ length: 5000 }, Math.random).sort();
});
test("ends", last);
)");
  beside_the_plain_command(state, cat("node_modules/.bin/", runner), point);
}
BENCHMARK_CAPTURE(node_tests, vitest_line, "vitest run --globals", "{function: last}")->Iterations(11);
BENCHMARK_CAPTURE(node_tests, jest_await, "jest", "{await: work.test.js, code: package.json}")->Iterations(11);

void python_tests(benchmark::State& state) {
  const Scratch scratch;
  Scratch::write("test_work.py", R"(import pytest
def last():
    return 1
@pytest.mark.parametrize("n", range(200))
def test_sums(n):
    assert sum(k * k for k in range(20000)) > n
def test_ends():
    last()
)");
  beside_the_plain_command(state, "/usr/bin/python3 -m pytest -q", "{line: test_work.py, code: return 1}");
}
BENCHMARK(python_tests)->Iterations(11);

void java_program(benchmark::State& state) {
  const Scratch scratch;
  Scratch::write("Work.java", R"(public class Work {
  static void last() {}
  public static void main(String[] args) {
    for (int n = 0; n < 200; ++n) new java.util.Random(n).ints(20000).boxed().sorted().toList();
    last();
  }
}
)");
  run({"javac", "Work.java"});
  beside_the_plain_command(state, "java Work", "{function: Work.last}");
}
BENCHMARK(java_program)->Iterations(11);

void go_tests(benchmark::State& state) {
  const Scratch scratch;
  Scratch::write("go.mod", "module work\n");
  Scratch::write("work_test.go", R"(package work
import ("math/rand"; "sort"; "testing")
func last() {}
func TestSorts(t *testing.T) {
	for n := 0; n < 200; n++ {
		sort.Ints(rand.Perm(5000))
	}
	last()
}
)");
  beside_the_plain_command(state, "go test -count=1 .", "{function: work_test.go:last}");
}
BENCHMARK(go_tests)->Iterations(11);

}  // namespace
}  // namespace miscue::bench
