// What a run says when a point in the source does not match, and how a scenario lasts.
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

/// One program in each language. It prints "a" in `first` and "b" in `second`, and never calls `unused`.
struct Program {
  const char* name;
  const char* file;
  const char* command;
  const char* text;
};

class EachLanguage : public Runtime, public ::testing::WithParamInterface<Program> {
 protected:
  EachLanguage() {
    write(GetParam().file, GetParam().text);
    write("go.mod", "module shop\n");
  }

  /// In `points`, FILE stands for the program's.
  [[nodiscard]] static std::string with(const std::string& points) {
    return cat(GetParam().command, "\npoints: ", replace_all(points, "FILE", GetParam().file), "\n");
  }
  static constexpr const char* kBoth = R"({a: {line: FILE, code: '"a "'}, b: {line: FILE, code: '"b "'}})";
};

const Program kInC = {"c", "main.c",
                      "setup: cc -g -pthread main.c -o \"$MISCUE_TMP/main\"\nrun: '\"$MISCUE_TMP/main\"'",
                      R"(#include <pthread.h>
#include <stdio.h>
void* first(void* none) {
  printf("a ");
  return none;
}
void second(void) {
  printf("b ");
}
void unused(void) {
  printf("never");
}
int main(void) {
  pthread_t thread;
  pthread_create(&thread, NULL, first, NULL);
  second();
  return pthread_join(thread, NULL);
}
)"};

const Program kInJavaScript = {"javascript", "main.js", "run: node main.js", R"(const { writeSync } = require("fs");
const { Worker, isMainThread } = require("worker_threads");
function first() {
  writeSync(1, "a ");
}
function second() {
  writeSync(1, "b ");
}
function unused() {
  writeSync(1, "never");
}
if (isMainThread) second(new Worker(__filename));
else first();
)"};

const Program kInPython = {"python", "main.py", "run: ['${PYTHON}', main.py]", R"(import os, threading
def first():
    os.write(1, b"a ")
def second():
    os.write(1, b"b ")
def unused():
    os.write(1, b"never")
threading.Thread(target=first).start()
second()
)"};

const Program kInJava = {"java", "Main.java", "run: java -XX:TieredStopAtLevel=1 Main.java", R"(public class Main {
  static void first() {
    System.out.print("a ");
  }
  static void second() {
    System.out.print("b ");
  }
  static void unused() {
    System.out.print("never");
  }
  public static void main(String[] args) {
    new Thread(Main::first).start();
    second();
  }
}
)"};

const Program kInGo = {"go", "main.go", "run: go run main.go", R"(package main
import "os"
func first(done chan bool) {
	os.Stdout.WriteString("a ")
	close(done)
}
func second() {
	os.Stdout.WriteString("b ")
}
func unused() {
	os.Stdout.WriteString("never")
}
func main() {
	done := make(chan bool)
	go first(done)
	second()
	<-done
}
)"};

INSTANTIATE_TEST_SUITE_P(Languages, EachLanguage, ::testing::Values(kInC, kInJavaScript, kInPython, kInJava, kInGo),
                         [](const auto& program) { return program.param.name; });

TEST_P(EachLanguage, AScenarioOutlivesAddedLinesAndWorksInAnotherCheckout) {
  EXPECT_TRUE(goes_either_way(with(kBoth)));
  write(GetParam().file, cat("\n\n\n", GetParam().text));
  EXPECT_TRUE(ended(sh(R"(mkdir ../other && mv ./* ../other && cd / && miscue run "$WORK/../other/race.yaml")"), 0,
                    {"(forced)"}));
}

TEST_P(EachLanguage, ThreadFiltersTellThePointsApart) {
  EXPECT_TRUE(prints(with(R"({b: {function: second}, a: {line: FILE, code: '"b "', same_thread: b}})"), "[a]", "b "));
  EXPECT_TRUE(
      ended(run(with(R"({b: {function: second}, a: {line: FILE, code: '"b "', other_thread: b}})") + "order: [a]"), 3,
            {"a  never matched"}));
}

TEST_P(EachLanguage, ALineThatNeverRanIsAMissThatSaysSo) {
  EXPECT_TRUE(ended(run(with("{a: {line: FILE, code: never}}") + "order: [a]"), 3, {"never ran"}));
}

TEST_P(EachLanguage, CodeThatDoesNotExistIsAnErrorWithTheNearest) {
  EXPECT_TRUE(ended(run(with("{a: {line: FILE, code: nevver}}") + "order: [a]"), 2,
                    {"does not exist", "the nearest", "never"}));
}

TEST_P(EachLanguage, AFileThatDoesNotExistIsAnErrorWithTheNearest) {
  EXPECT_TRUE(
      ended(run(with("{a: {line: xFILE, code: never}}") + "order: [a]"), 2, {"no file", cat("  ", GetParam().file)}));
}

TEST_P(EachLanguage, SeveralFitsAreAnErrorThatListsThemAndInNarrowsThem) {
  EXPECT_TRUE(ended(run(with(R"({a: {line: FILE, code: ' "'}})") + "order: [a]"), 2, {"is ambiguous", "write one of"}));
  EXPECT_TRUE(
      goes_either_way(with(R"({a: {line: FILE, code: ' "', in: first}, b: {line: FILE, code: ' "', in: second}})")));
}

TEST_P(EachLanguage, AnOptionalLineThatIsGoneIsRemovedOnlyBesideOneThatMatched) {
  const std::string gone = "{a: {line: FILE, code: gone, optional: true}, b: {line: FILE, optional: true, code: ";
  EXPECT_TRUE(ended(run(with(gone + R"('"b "'}})") + "order: [a, b]"), 0, {"prevented: removed"}));
  EXPECT_TRUE(ended(run(with(gone + "also gone}}") + "order: [a, b]"), 3, {"nothing was proved"}));
}

TEST_P(EachLanguage, EachRowOfATraceCanBePasted) {
  write("race.yaml", GetParam().command);
  const Outcome trace = sh(cat("miscue trace --lines ", GetParam().file, " --call line --scenario race.yaml"));
  const auto point_with = [&trace](std::string_view word) {
    for (const std::string_view row : split(trace.out, '\n')) {
      if (contains(row, word) && contains(row, "{line: ")) return std::string(row.substr(row.find("{line: ")));
    }
    return std::string("none");
  };
  EXPECT_TRUE(goes_either_way(with(cat("\n  a: ", point_with("\"a "), "\n  b: ", point_with("\"b "))))) << trace;
  EXPECT_THAT(trace.out, Not(HasSubstr("never")));
}

class Sources : public Runtime {};

TEST_F(Sources, AFunctionThatDoesNotExistIsAnErrorWithTheNearest) {
  write("main.py", "class Cache:\n    def put(self):\n        pass\nCache().put()\n");
  EXPECT_TRUE(ended(run("run: ['${PYTHON}', main.py]\npoints: {a: {function: Cache.putt}}\norder: [a]"), 2,
                    {"no function \"Cache.putt\"", "main.py:Cache.put"}));
}

TEST_F(Sources, AnAdapterThatDidNotLoadIsAnErrorAndNeverRemoved) {
  write("main.py", "print(1)\n");
  write("main.js", "console.log(2);\n");
  const std::string points =
      "\npoints: {a: {line: 'main.py:1', optional: true}, b: {line: 'main.js:1', optional: true}}\norder: [a, b]";
  EXPECT_TRUE(
      ended(run("run: python3 -I main.py; node main.js" + points), 2, {"Python adapter", "without -I, -E or -S"}));
  EXPECT_TRUE(ended(run("run: python3 main.py; env -u NODE_OPTIONS node main.js" + points), 2, {"Node adapter"}));
  EXPECT_TRUE(ended(run("run: python3 -c 0; python3 -E main.py; node main.js" + points), 2, {"cannot be seen"}));
}

TEST_F(Sources, OneOrderMixesAnAwaitALineASystemCallAndAHold) {
  write("main.ts", R"(import { appendFileSync, promises } from "node:fs";
const log: string = process.argv[2];
promises.stat(".").then(() => appendFileSync(log, "node "));
)");
  write("main.py",
        "import sys\nwith open(sys.argv[1], 'a', buffering=1) as log:\n    print('python', end=' ', file=log, "
        "flush=True)\n");
  const std::string yaml = R"(run: |
  log=$MISCUE_TMP/log
  "$SOURCE/tests/runtimes/node_modules/.bin/tsx" main.ts "$log" &
  "$PYTHON" main.py "$log" &
  printf 'shell ' >>"$log" &
  helper >>"$log" &
  wait
  cat "$log"
agents:
  helper: {do: [{hold: ready}, {write: "agent "}]}
points:
  node: {await: main.ts, code: promises.stat}
  python: {line: main.py, code: print}
  shell: {call: write, data: "shell "}
  agent: {call: write, data: "agent "})";
  EXPECT_TRUE(prints(yaml, "[node, python, shell, ready, agent]", "node python shell agent"));
  EXPECT_TRUE(prints(yaml, "[ready, agent, shell, python, node]", "agent shell python node"));
}

TEST_F(Sources, ReportsShowTheSourceOfEachStepInItsThreadsLane) {
  write("main.py", R"(import threading
def work():
    assert 1 < 2, "<b>bold</b>"
threading.Thread(target=work, name="helper").start()
raise SystemExit(1)
)");
  const Outcome outcome =
      run("run: ['${PYTHON}', main.py]\npoints: {a: {line: 'main.py:3'}, b: {line: 'main.py:5'}}\norder: [a, b]",
          "--html report.html");
  EXPECT_TRUE(ended(outcome, 1, {"main.py:3", "assert 1 < 2", "helper"}));
  EXPECT_THAT(read("report.html"), HasSubstr("assert 1 &lt; 2"));
  EXPECT_THAT(read("report.html"), HasSubstr("helper"));
  EXPECT_THAT(read("report.html"), Not(HasSubstr("<b>bold")));
}

TEST_F(Sources, SelectorsThatCannotWorkAreRefusedWithTheirPlace) {
  for (const auto& [point, message] : std::initializer_list<std::pair<const char*, const char*>>{
           {"{line: a.py}", R"(or a file with "code" beside it)"},
           {"{line: 'a.py:3', code: x}", R"(a line number or "code", not both)"},
           {"{line: 'a.py:3', in: f}", R"("in" narrows "code")"},
           {"{function: f, code: x}", R"("code" is for "line" and "await")"},
           {"{await: 'a.go:3'}", R"("await" is for JavaScript, TypeScript and Python)"},
           {"{line: 'a.py:3', inject: {case: 1}}", R"("case" is for the "line" of a select in Go)"},
           {"{function: 'a.py:f', inject: {return: 1}}", R"("return" is for C, C++ and Rust)"},
           {"{line: 'a.py:3', same_thread: b}", "\"b\""}})
    EXPECT_TRUE(ended(run(cat("run: 'true'\npoints:\n  a: ", point, "\norder: [a]")), 2, {"race.yaml:3", message}));
}

}  // namespace
}  // namespace miscue::test
