// Drives the program given as the argument through the real SDK: a turn, a turn that drops, and its resume.
import assert from "node:assert/strict";
import { Codex } from "@openai/codex-sdk";

const codex = new Codex({ codexPathOverride: process.argv[2] });

const turn = await codex.startThread().run("Say hello.");
assert.equal(turn.finalResponse, "Hello.");
assert.deepEqual(
  turn.items.map((item) => item.type),
  ["command_execution", "agent_message"],
);

const thread = codex.startThread();
await assert.rejects(thread.run("Audit the code."), (error) => {
  console.log(`dropped: ${/** @type {Error} */ (error).message}`);
  return true;
});
const id = thread.id;
assert.ok(id);

const resumed = codex.resumeThread(id);
assert.equal((await resumed.run("Continue.")).finalResponse, `Finished ${id}.`);
assert.equal(resumed.id, id);
