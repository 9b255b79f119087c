// Drives the program given as the argument through the real SDK: a turn with a tool that needs approval, a cancel, a
// turn that drops, and its resume in a new process.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { Readable, Writable } from "node:stream";
import { client, methods, ndJsonStream, PROTOCOL_VERSION } from "@agentclientprotocol/sdk";

/** @import { ClientContext, SessionUpdate } from "@agentclientprotocol/sdk" */

const { initialize, session } = methods.agent;
const place = { cwd: process.cwd(), mcpServers: [] };
/** @type {SessionUpdate[]} */
const updates = [];

/**
 * @template T
 * @param {(agent: ClientContext) => Promise<T>} work
 */
async function withAgent(work) {
  const child = spawn(process.argv[2], ["--acp"], { stdio: ["pipe", "pipe", "inherit"] });
  /** @type {ClientContext} */
  let peer;
  const result = await client({ name: "test" })
    .onRequest(methods.client.session.requestPermission, ({ params }) => {
      const { optionId } = params.options.find((option) => option.kind === "allow_once");
      return { outcome: { outcome: "selected", optionId } };
    })
    .onNotification(methods.client.session.update, async ({ params: { sessionId, update } }) => {
      updates.push(update);
      if (update.content?.text === "Thinking.") await peer.notify(session.cancel, { sessionId });
    })
    .connectWith(ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout)), async (agent) => {
      peer = agent;
      await agent.request(initialize, { protocolVersion: PROTOCOL_VERSION, clientCapabilities: {} });
      return work(agent);
    });
  child.stdin.end();
  return result;
}

/** @type {(agent: ClientContext, sessionId: string, text: string) => Promise<string>} */
const say = async (agent, sessionId, text) =>
  (await agent.request(session.prompt, { sessionId, prompt: [{ type: "text", text }] })).stopReason;

const id = await withAgent(async (agent) => {
  const first = await agent.request(session.new, place);
  assert.equal(await say(agent, first.sessionId, "Say hello."), "end_turn");
  assert.equal(await say(agent, first.sessionId, "Think."), "cancelled");
  const { sessionId } = await agent.request(session.new, place);
  await assert.rejects(say(agent, sessionId, "Audit the code."), /terminated/);
  return sessionId;
});
await withAgent(async (agent) => {
  await agent.request(session.load, { sessionId: id, ...place });
  assert.equal(await say(agent, id, "Continue."), "end_turn");
});

assert.deepEqual(
  updates.flatMap((update) => update.status ?? update.content?.text ?? []),
  ["pending", "completed", "Hello.", "Thinking.", "Audit the code.", `Finished ${id}.`],
);
