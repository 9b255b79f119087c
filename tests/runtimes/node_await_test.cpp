// Results that are kept back in Node, while its loop runs on.
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

/// `command` is the body of an async function that waits for one result.
class NodeResult : public Runtime, public ::testing::WithParamInterface<TestRunner> {};

INSTANTIATE_TEST_SUITE_P(
    Kinds, NodeResult,
    ::testing::Values(TestRunner{"promise", R"(await fs.promises.stat("."))"},
                      TestRunner{"callback", R"(await new Promise((done) => fs.stat(".", done)))"},
                      TestRunner{"promisified", R"(await promisify(fs.stat)("."))"},
                      TestRunner{"rejection", R"(await fs.promises.stat("none").catch(() => {}))"},
                      TestRunner{"handle", R"(await handle.stat())"},
                      TestRunner{"timer", "await new Promise((done) => setTimeout(done, 1))"},
                      TestRunner{"promised_timer", "await sleep(1)"},
                      TestRunner{"immediate", "await new Promise((done) => setImmediate(done))"},
                      TestRunner{"child", R"(await once(spawn("true", {stdio: "ignore"}), "exit"))"},
                      TestRunner{"promisified_child", R"(await promisify(execFile)("true"))"},
                      TestRunner{"worker", R"(await once(new Worker("", {eval: true}), "exit"))"},
                      TestRunner{"stream", R"(await once(fs.createReadStream("main.mjs"), "data"))"},
                      TestRunner{
                          "connection",
                          R"(const socket = net.connect(port); await once(socket, "connect"); socket.destroy())"},
                      TestRunner{"request", R"(await new Promise((done) => http.get(url, {agent: false}, done)))"},
                      TestRunner{"fetch", "await fetch(url)"},
                      TestRunner{"thread_pool", R"(await promisify(zlib.gzip)("text"))"}),
    name_of_runner);

TEST_P(NodeResult, ComesBeforeOrAfterAnother) {
  write("main.mjs", cat(R"(import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import http from "node:http";
import net from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { promisify } from "node:util";
import { Worker } from "node:worker_threads";
import zlib from "node:zlib";
const server = http.createServer((_, response) => response.end()).listen(0);
const { port } = server.address();
const url = `http://localhost:${port}`;
const handle = await fs.promises.open(".");
const seen = [];
async function deep() {
  )",
                        GetParam().command, R"(;
}
await Promise.all([
  deep().then(() => seen.push("a")),
  fs.promises.readdir(".").then(() => seen.push("b")),
]);
fs.writeSync(1, seen.join(" "));
process.exit();
)"));
  EXPECT_TRUE(goes_either_way(
      "run: node main.mjs\npoints: {a: {await: main.mjs, code: deep().then}, b: {await: main.mjs, code: readdir}}"));
}

class NodeAwait : public Runtime {};

TEST_F(NodeAwait, AResponsesHeadBodyAndEndAreSeparateThoughOneReadBroughtThem) {
  write("main.js", R"(const seen = [];
const server = require("net").createServer((socket) => socket.resume().end("HTTP/1.1 200 OK\r\nContent-Length: 2\r\n\r\nhi"));
require("http").get({ port: server.listen(0).address().port }, (response) => {
  seen.push("head");
  response.on("data", () => seen.push("body")).on("end", () => seen.push("end"));
});
require("fs").stat(".", () => seen.push("other"));
server.unref();
process.on("exit", () => console.log(seen.join(" ")));
)");
  const std::string yaml = R"(run: node main.js
points:
  head: {await: main.js, code: .get(}
  body: {await: main.js, code: .get(, nth: 2}
  end: {await: main.js, code: .get(, nth: 3}
  other: {await: main.js, code: .stat(})";
  EXPECT_TRUE(prints(yaml, "[head, other, body, end]", "head other body end"));
  EXPECT_TRUE(prints(yaml, "[head, body, other, end]", "head body other end"));
}

TEST_F(NodeAwait, TimersAndImmediatesAreNeverReorderedAmongThemselves) {
  for (const std::string_view start : {"setTimeout", "setImmediate"}) {
    write("main.js", cat(start, "(() => console.log('first'));\n", start, "(() => console.log('second'));\n"));
    const std::string yaml = "run: node main.js\nexpect: {stdout: \"first\\nsecond\"}\norder: [b, a]\npoints:\n";
    EXPECT_TRUE(ended(run(yaml + "  a: {await: 'main.js:1'}\n  b: {await: 'main.js:2'}"), 0, {"prevented"}));
    EXPECT_TRUE(ended(run(yaml + "  a: {await: 'main.js:1'}\n  b: {line: 'main.js:2', nth: 2}"), 0, {"prevented"}));
  }
}

TEST_F(NodeAwait, ADelayLetsATimeOutWin) {
  write("main.js", R"(const read = require("fs").promises.stat(".").then(() => "read");
const late = new Promise((resolve) => setTimeout(resolve, 30, "late"));
Promise.race([read, late]).then(console.log);
)");
  EXPECT_TRUE(ended(run(R"(run: node main.js
points: {reads: {await: "main.js:1", inject: {delay: 300ms}}}
expect: {stdout: late}
)"),
                    0, {"(forced)"}));
}

TEST_F(NodeAwait, APromiseThatNothingOutsideTheLoopSettlesIsNoResult) {
  write("main.js", "Promise.resolve().then(() => console.log('done'));\n");
  EXPECT_TRUE(ended(run("run: node main.js\npoints: {a: {await: 'main.js:1'}}\norder: [a]"), 3,
                    {"no I/O, timer, child or worker that was started there had a result"}));
}

TEST_F(NodeAwait, FakeTimersAreNotHeld) {
  write("main.test.mjs", R"(import { test, vi, expect } from "vitest";
test("fake", () => {
  vi.useFakeTimers();
  let fired = false;
  setTimeout(() => { fired = true; }, 60000);
  vi.runAllTimers();
  expect(fired).toBe(true);
});
)");
  sh(R"(mkdir node_modules && ln -s "$SOURCE"/tests/runtimes/node_modules/{*,.bin} node_modules/)");
  EXPECT_TRUE(ended(run(R"(run: node_modules/.bin/vitest run
points: {a: {await: main.test.mjs, code: setTimeout}}
order: [a]
)"),
                    3, {"no I/O, timer, child or worker that was started there had a result"}));
}

}  // namespace
}  // namespace miscue::test
