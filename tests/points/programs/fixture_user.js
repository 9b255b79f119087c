// Tests as a user would write them, some of which must fail: see fixtures_test.cpp.
import assert from "node:assert/strict";
import { exec, execSync } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";

import { fixture } from "../../../fixture/clients/js/fixture.js";
import { around } from "../../../fixture/clients/js/point.js";

const agent = "agents: {helper: [hold: thinks, say: done]}";

/** @type {Record<string, (t: import("node:test").TestContext) => Promise<unknown>>} */
const tests = {
  async orders_points(t) {
    await fixture("points: {a: {}, b: {}}\norder: [b, a]", t);
    let said = "";
    await Promise.all(["a", "b"].map((name) => around(name, () => (said += name))));
    assert.equal(said, "ba");
  },

  async drives_a_fake() {
    const run = await fixture({ file: "fakes.yaml" });
    const call = promisify(exec)("helper --fast");
    await run.wait("thinks");
    assert.deepEqual((await run.calls("helper"))[0].args, ["--fast"]);
    await run.release("thinks");
    assert.equal((await call).stdout, "done\n");
    await run.close();
    assert.equal(process.env.MISCUE_DIR, undefined);
  },

  async leaves_processes(t) {
    const run = await fixture(agent, t);
    execSync("./leave");
    await run.wait("thinks");
  },

  async dies(t) {
    await tests.leaves_processes(t);
    process.kill(process.pid, "SIGKILL");
  },

  never_fires: (t) => fixture(agent, t),
  waits_in_vain: async (t) => (await fixture("{}", t)).wait("nobody", { timeout: 1 }),
  has_a_bad_scenario: (t) => fixture("order: [nobody]", t),
};

test(process.argv[2], async (t) => void (await tests[process.argv[2]](t)));
