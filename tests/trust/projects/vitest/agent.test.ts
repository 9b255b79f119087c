import { execFile } from "node:child_process";
import { promisify } from "node:util";
import { fixture } from "miscue/fixture";
import { expect, test } from "vitest";

test("drives a fake agent", async (t) => {
  const run = await fixture("agents: {helper: [hold: thinks, say: done]}", t);
  const call = promisify(execFile)("helper");
  await run.wait("thinks");
  await run.release("thinks");
  expect((await call).stdout).toBe("done\n");
}, 60_000);
