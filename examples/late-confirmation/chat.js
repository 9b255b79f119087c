// A chat on an agent that keeps the conversation. The user takes back the last message, and sends another.
import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";

const fixed = process.env.VARIANT === "fixed";

const agent = spawn("agent", { stdio: ["pipe", "pipe", "inherit"] });
/** @type {Map<number, (messages: string[]) => void>} */
const waiting = new Map();
createInterface(agent.stdout).on("line", (line) => {
  const { id, result } = JSON.parse(line);
  waiting.get(id)?.(result.messages);
});

let shown = ["hello", "tpyo"];
let newestShown = 0;

/**
 * Asks the agent for a change, and shows the conversation that it confirms.
 * @param {string} method
 * @param {object} params
 */
async function change(method, params) {
  const id = waiting.size + 1;
  agent.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id, method, params })}\n`);
  /** @type {string[]} */
  const confirmed = await new Promise((resolve) => waiting.set(id, resolve));
  // The bug: confirmations are taken to come in the order of their requests.
  if (fixed && id < newestShown) return;
  newestShown = id;
  shown = confirmed;
}

const undone = change("undo", {});
await setTimeout(20);
await Promise.all([undone, change("send", { text: "typo" })]);
console.log(`shown: ${shown.join(", ")}.`);
agent.stdin.end();
