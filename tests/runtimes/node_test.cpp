// Lines and functions in JavaScript and TypeScript, under each test runner.
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

/// A project whose store loses an update if both calls read before either writes.
class NodeRunner : public Runtime, public ::testing::WithParamInterface<TestRunner> {
 protected:
  NodeRunner() {
    write("src/store.ts", R"(import { readFile, writeFile } from "node:fs/promises";

export interface Counts {
  total: number;
}

export class Store {
  private queue: Promise<void> = Promise.resolve();
  constructor(private readonly path: string) {}

  add(): Promise<void> {
    if (process.env.FIXED) return (this.queue = this.queue.then(() => this.update()));
    return this.update();
  }

  private async update(): Promise<void> {
    const counts: Counts = JSON.parse(await readFile(this.path, "utf8"));
    await writeFile(this.path, JSON.stringify({ total: counts.total + 1 }));
  }

  unused(): number {
    return 7;
  }
}
)");
    write("src/store.test.ts", cat(GetParam().extra, R"(
import { readFileSync, writeFileSync } from "node:fs";
import { Store } from "./store.js";

test("two adds", async () => {
  const path = `${process.env.MISCUE_TMP ?? process.env.TMPDIR}/counts.json`;
  writeFileSync(path, '{"total":0}');
  const store = new Store(path);
  if (process.env.CALM) await store.add().then(() => store.add());
  else await Promise.all([store.add(), store.add()]);
  if (readFileSync(path, "utf8") !== '{"total":2}') throw new Error("lost " + "an update");
});
)"));
    write("package.json", dump({{"type", contains(GetParam().name, "esm") ? "module" : "commonjs"},
                                {"scripts", {{"test", GetParam().command}}}}));
    write("tsconfig.json", R"({"compilerOptions": {"target": "es2022", "module": "node16", "sourceMap": true,
      "outDir": "out", "noCheck": true, "isolatedModules": true, "types": []}, "include": ["src"]})");
    write("jest.config.json", R"({"preset": "ts-jest", "moduleNameMapper": {"^(\\..*)\\.js$": "$1"}})");
    sh(R"(mkdir node_modules && ln -s "$SOURCE"/tests/runtimes/node_modules/{*,.bin} node_modules/)");
  }
};

INSTANTIATE_TEST_SUITE_P(
    Runners, NodeRunner,
    ::testing::Values(
        TestRunner{"tsc_commonjs", "tsc && node --test out/store.test.js", R"(import { test } from "node:test";)"},
        TestRunner{"tsc_esm", "tsc && node out/store.test.js", R"(import { test } from "node:test";)"},
        TestRunner{"tsx_esm", "tsx --test src/store.test.ts", R"(import { test } from "node:test";)"},
        TestRunner{"vitest_esm", "vitest run --coverage --coverage.reporter=text", R"(import { test } from "vitest";)"},
        TestRunner{"vitest_threads_esm", "vitest run --pool=threads", R"(import { test } from "vitest";)"},
        TestRunner{"jest", "jest"}, TestRunner{"jest_with_coverage", "jest --coverage --coverageReporters=text"}),
    name_of_runner);

TEST_P(NodeRunner, ForcesALostUpdateAndAcceptsItsFix) {
  EXPECT_TRUE(fails_until_fixed(R"(run: npm test 2>&1
points:
  first: {await: src/store.ts, code: "readFile(this"}
  second: {await: src/store.ts, code: "readFile(this", nth: 2}
  adds: {function: Store.add, nth: 2}
  checks: {line: store.test.ts, code: "if (readFileSync"}
order: [[first.reached, second.reached, first, second, checks], [adds]]
bug: {shows: {stdout: lost an update}}
)"));
}

TEST_P(NodeRunner, APointThatNeverComesChangesNeitherOutputNorFiles) {
  const std::string scenario = R"(run: npm test >"$TMPDIR_OUTSIDE/output" 2>&1
points: {line: {line: src/store.ts, code: return 7}, result: {await: src/store.ts, code: return 7}}
order: [line, result]
)";
  const std::string steady =
      R"(; sed -E 's/[0-9.:]+ ?(ms|s\b)|(duration_ms|Start at).*|, estimated.*| \(\)//g' "$TMPDIR/output")";
  write("race.yaml", scenario);
  const Outcome forced = sh(R"(CALM=1 TMPDIR_OUTSIDE=$TMPDIR miscue run race.yaml >&2)" + steady);
  EXPECT_THAT(forced.err, HasSubstr("store.ts:22 was loaded, but never ran"));
  const std::string files = tree("! -name results.json");
  sh("rm -rf out node_modules/.vite");
  EXPECT_EQ(forced.out, sh(R"(CALM=1 npm test >"$TMPDIR/output" 2>&1)" + steady).out);
  EXPECT_EQ(files, tree("! -name results.json"));
}

class Node : public Runtime {};

TEST_F(Node, HoldsAWorkerThreadWhileTheOthersRun) {
  write("main.mjs", R"(import { Worker, isMainThread, workerData } from "node:worker_threads";
import { writeSync } from "node:fs";
function say(word) {
  writeSync(1, `${word} `);
}
if (isMainThread) {
  new Worker(new URL(import.meta.url), { workerData: "b" });
  say("a");
} else say(workerData);
)");
  EXPECT_TRUE(goes_either_way(
      "run: node main.mjs\npoints: {a: {function: say, thread: main}, b: {function: say, thread: worker *}}"));
}

TEST_F(Node, ReachesChildProcessesAndKeepsTheUsersOptions) {
  write("first.cjs", "globalThis.gap = ' ';");
  write("say.js", "require('fs').writeSync(1, process.argv[2] + gap);\n");
  write("main.js", "for (const word of 'ab') require('child_process').fork('say.js', [word]);");
  const std::string points = "\npoints: {a: {line: 'say.js:1', process: .js a}, b: {line: 'say.js:1', process: .js b}}";
  EXPECT_TRUE(goes_either_way("run: node main.js\nenv: {NODE_OPTIONS: -r ./first.cjs}" + points));
  EXPECT_TRUE(goes_either_way("run: NODE_OPTIONS='-r ./first.cjs' node main.js" + points));
}

TEST_F(Node, AnAsyncFunctionIsDoneWhenItsOwnCallSettles) {
  write("main.js", R"(async function job(name, fails) {
  await new Promise((resolve) => setImmediate(resolve));
  process.stdout.write(`${name} `);
  if (fails) throw new Error(name);
}
job("first", true).catch(() => job("second")).then(() => job("third"));
)");
  EXPECT_TRUE(prints(R"(run: node main.js
points: {first: {function: job}, second: {function: job, nth: 2}, third: {function: job, nth: 3}})",
                     "[first, second, third]", "first second third"));
}

TEST_F(Node, CountsEachPassOfALoopOnceAndAnExceptionEndsALine) {
  write("main.js", R"(let total = 0;
function add(n) {
  total += [n].map(Number)[0] + Math.abs(0);
  if (n === 2) throw new Error("two");
}
for (let n = 1; n <= 3; ++n) {
  try { add(n); } catch { console.log("caught"); }
}
)");
  EXPECT_TRUE(ended(run(R"(run: node main.js
points:
  throws: {line: main.js, code: throw new, nth: 2}
  third: {line: main.js, code: total +=, nth: 3}
  fourth: {line: main.js, code: total +=, nth: 4}
order: [throws, third]
)"),
                    3, {"3 operations fitted, and nth is 4"}));
}

TEST_F(Node, AStalledLoopsTimersFallDue) {
  write("main.js", R"(setTimeout(() => console.log("timer"), 40);
setImmediate(() => {
  setImmediate(() => console.log("immediate"));
});
)");
  EXPECT_TRUE(ended(run(R"(run: node main.js
points: {stalls: {line: "main.js:3", inject: {delay: 60ms}}}
expect: {stdout: "timer\nimmediate"}
)"),
                    0, {"(forced)"}));
}

TEST_F(Node, StopsInALibrary) {
  write("node_modules/speak/index.js", "exports.say = (word) => {\n  require('fs').writeSync(1, word + ' ');\n};\n");
  write("main.js", "require('speak').say(process.argv[2]);");
  EXPECT_TRUE(goes_either_way(R"(run: node main.js a & node main.js b; wait
points:
  a: {line: speak/index.js, code: writeSync, process: .js a}
  b: {function: "speak/index.js:say", process: .js b})"));
}

}  // namespace
}  // namespace miscue::test
