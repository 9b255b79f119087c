// Has the real SDK start `opencode serve` on a port that it picks. It aborts one turn, and gets an answer to the next.
import assert from "node:assert/strict";
import { createOpencode } from "@opencode-ai/sdk";

const { client, server } = await createOpencode({ port: Number(process.env.PORT), timeout: 60_000 });
assert.equal(server.url, `http://127.0.0.1:${process.env.PORT}`);

const { stream } = await client.event.subscribe();
/** @param {string} type */
async function hear(type) {
  while ((await stream.next()).value.type !== type);
}
await hear("server.connected");

const path = { id: (await client.session.create({ body: { title: "Audit" } })).data.id };
/** @param {string} text */
const say = async (text) => (await client.session.prompt({ path, body: { parts: [{ type: "text", text }] } })).data;

const held = say("Think.");
await hear("session.status");
assert.equal((await client.session.abort({ path })).data, true);
assert.equal((await held).info.error.name, "MessageAbortedError");
await hear("session.idle");

const { parts } = await say("Work.");
assert.equal(parts.find((part) => part.type === "text").text, "Done.");
await hear("session.idle");
await stream.return(undefined);
server.close();
