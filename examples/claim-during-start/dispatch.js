// Delivers messages to a session's daemon. The first message claims the session and starts the daemon.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { setTimeout } from "node:timers/promises";

const fixed = process.env.VARIANT === "fixed";

/** @type {Promise<import("node:stream").Writable> | undefined} */
let claim;
/** @type {import("node:stream").Writable | undefined} */
let inbox;

async function startDaemon() {
  const daemon = spawn("daemon", { stdio: ["pipe", "pipe", "inherit"] });
  await once(daemon.stdout, "data");
  inbox = daemon.stdin;
  return inbox;
}

/** @param {string} message */
async function send(message) {
  const isFirst = claim === undefined;
  claim ??= startDaemon();
  // The bug: a session that is claimed is taken to have a daemon that listens.
  const to = isFirst || fixed ? claim : inbox;
  console.log(`sent ${message}`);
  (await to)?.write(`${message}\n`);
}

const first = send("first");
await setTimeout(20);
await Promise.all([first, send("second")]);
inbox?.end();
