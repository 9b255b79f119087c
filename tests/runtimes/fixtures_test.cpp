// Fixtures under the test runners that people use, beside a program that stands for the user's installed CLI.
#include "tests/support/runtime.h"

namespace miscue::test {
namespace {

class BesideInstalledCli : public Runtime {
 protected:
  BesideInstalledCli() {
    write("installed/codex", "#!/bin/sh\nread -r line <never\n");
    write("package.json", "{}");
    sh(R"(mkfifo never; mkdir node_modules; ln -s "$SOURCE"/tests/runtimes/node_modules/{*,.bin} node_modules
          cp -r "$SOURCE/fixture/clients/js" node_modules/miscue)");
  }

  [[nodiscard]] Outcome user(const std::string& command) const {
    return sh(
        R"(export PATH=$PWD/installed:$PATH PYTHONPATH=$SOURCE/fixture/clients/python PYTHONDONTWRITEBYTECODE=1; )" +
        command);
  }
};

TEST_F(BesideInstalledCli, JestGetsTheFakeThoughItMocksModulesAndTheClock) {
  write("a.test.js", R"(jest.mock("child_process");
const { execFileSync } = jest.requireActual("node:child_process");
const { fixture } = require("miscue/fixture");
test("the fake answers", async () => {
  jest.useFakeTimers();
  const run = await fixture("agents: {codex: [say: fake]}");
  expect(execFileSync("codex", { encoding: "utf8" })).toBe("fake\n");
  await run.close();
  expect(execFileSync("sh", ["-c", "echo $MISCUE_DIR"], { encoding: "utf8" })).toBe("\n");
}, 100000);
)");
  EXPECT_TRUE(ended(user("node_modules/.bin/jest -i"), 0, {"1 passed"}));
}

TEST_F(BesideInstalledCli, FixturesThatAreOpenTogetherEachHaveTheirOwnFakes) {
  write("a.mjs", R"(import { execFileSync } from "node:child_process";
import { fixture } from "miscue/fixture";
const path = process.env.PATH;
const [a, b] = [await fixture("agents: {codex: [say: a]}"), await fixture("agents: {codex: [say: b]}")];
const say = (program, options) => process.stdout.write(execFileSync(program, options));
say("codex", { env: a.env });
say(a.path("codex"), { env: {} });
await a.close();
say("codex");
await b.close();
console.log(process.env.PATH === path);
)");
  write("test_a.py", R"(import os, subprocess
from unittest import mock
def test_two(miscue):
    path = os.environ["PATH"]
    with mock.patch("subprocess.Popen", side_effect=AssertionError):
        a, b = miscue("agents: {codex: [say: a]}"), miscue("agents: {codex: [say: b]}")
    assert subprocess.check_output("codex", env=a.env) == subprocess.check_output(a.path("codex"), env={}) == b"a\n"
    a.close()
    assert subprocess.check_output("codex") == b"b\n"
    b.close()
    assert os.environ["PATH"] == path
def test_idle(miscue):
    miscue("agents: {codex: [say: a]}")
)");
  EXPECT_EQ(user("node a.mjs").out, "a\na\nb\ntrue\n");
  EXPECT_TRUE(ended(user(R"("$PYTHON" -m pytest -p miscue.pytest_plugin -p no:cacheprovider test_a.py)"), 1,
                    {"2 passed, 1 error", "installed/codex may have run in place of the fake"}));
}

TEST_F(BesideInstalledCli, AWaitForANameThatTheScenarioLacksFailsAtOnce) {
  write("a.cjs", R"(require("miscue/fixture").fixture("agents: {codex: [hold: thinks]}").then(async (run) => {
  await run.wait("think", { timeout: 1e9 }).catch((error) => console.log(error.message));
  await run.finish();
});
)");
  EXPECT_TRUE(ended(user("node a.cjs"), 0, {R"(no hold or point "think"; did you mean "thinks"?)"}));
}

TEST_F(BesideInstalledCli, ARunThatStartsItIsAnErrorEvenIfTheFakeWasCalledToo) {
  write("race.yaml", "run: codex; PATH=$PWD/installed codex\ntimeout: 100s\nagents: {codex: [say: fake]}");
  EXPECT_TRUE(
      ended(user("miscue run race.yaml"), 2, {"started the installed $WORK/installed/codex in place of the fake"}));
  write("a.py", R"(import subprocess
from miscue.fixture import Fixture
with Fixture("agents: {codex: {optional: true}}"):
    subprocess.run("codex", env={"PATH": "installed"})
)");
  EXPECT_TRUE(ended(user(R"("$PYTHON" a.py)"), 1, {"started the installed"}));
}

}  // namespace
}  // namespace miscue::test
