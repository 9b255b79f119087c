// A client of `codex app-server` on a WebSocket. It interrupts one turn, loses the server in the next, and resumes.
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { on, once } from "node:events";
import { createInterface } from "node:readline";
import WebSocket from "ws";

async function connect() {
  const server = spawn("codex", ["app-server", "--listen", "ws://127.0.0.1:0"]);
  const exited = once(server, "exit");
  let url = "";
  for await (const line of createInterface(server.stderr)) if ((url = line.match(/ws:\S+/)?.[0] ?? "")) break;
  const socket = new WebSocket(url);
  const inbox = on(socket, "message");
  await once(socket, "open");
  let id = 0;

  /** @param {(message: any) => boolean} isWanted */
  async function next(isWanted) {
    for (;;) {
      const message = JSON.parse((await inbox.next()).value[0]);
      if (isWanted(message)) return message.result ?? message.params;
    }
  }
  /** @type {(method: string, params: object) => Promise<any>} */
  const ask = (method, params) => {
    socket.send(JSON.stringify({ id: ++id, method, params }));
    return next((message) => message.id === id);
  };
  await ask("initialize", { clientInfo: { name: "test", version: "1" } });
  return {
    server,
    exited,
    ask,
    /** @type {(threadId: string, text: string) => Promise<any>} */
    say: (threadId, text) => ask("turn/start", { threadId, input: [{ type: "text", text }] }),
    /** @param {string} method */
    hear: (method) => next((message) => message.method === method),
  };
}

const first = await connect();
const threadId = (await first.ask("thread/start", {})).thread.id;
const { turn } = await first.say(threadId, "Think.");
await first.ask("turn/interrupt", { threadId, turnId: turn.id });
assert.equal((await first.hear("turn/completed")).turn.status, "interrupted");
await first.say(threadId, "Work.");
assert.deepEqual(await first.exited, [null, "SIGKILL"]);

const second = await connect();
assert.equal((await second.ask("thread/resume", { threadId })).thread.id, threadId);
await second.say(threadId, "Work.");
assert.equal((await second.hear("item/agentMessage/delta")).delta, "Done.");
assert.equal((await second.hear("turn/completed")).turn.status, "completed");
second.server.kill();
await second.exited;
