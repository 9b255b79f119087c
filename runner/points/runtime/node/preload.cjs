// Node's adapter, which NODE_OPTIONS loads into every process and worker thread.
//
// Test runners compile and evaluate code by themselves, so no module hook sees it. But V8 tells an inspector session of
// every script, with its source map, before that runs. A session in the same thread can also set breakpoints, and its
// handler holds the thread for as long as it does not return.
"use strict";

const fs = require("node:fs");

/** Programs that only start others, and that a debugger would slow for nothing. */
const LAUNCHERS = /\/(npm|npx|pnpm|yarn|corepack)(-cli)?(\.c?js)?$/;

function start() {
  const orders = new Set(fs.readFileSync(`${__dirname}/watch`, "utf8").split("\n"));
  const { Session } = require("node:inspector");
  const session = new Session();
  try {
    session.connect();
  } catch {
    // The parent of `node --test` has no inspector. It runs none of the user's code.
    return;
  }
  require("./coverage.cjs").watchCoverage();
  const { readScript } = require("./scripts.cjs");
  const calls = orders.has("/awaits") ? require("./calls.cjs") : undefined;
  /** @type {import("./breakpoints.cjs").Breakpoints | undefined} */
  let breakpoints;

  session.on("Debugger.scriptParsed", ({ params }) => {
    try {
      const script = readScript(params, orders);
      if (script === undefined) return;
      calls?.watch(script);
      breakpoints ??= new (require("./breakpoints.cjs").Breakpoints)(session);
      breakpoints.add(script);
    } catch (error) {
      require("./keeper.cjs").ask("fail", `the Node adapter cannot stop in ${params.url}: ${error}`);
    }
  });
  session.post("Debugger.enable");
  fs.mkdirSync(`${__dirname}/loaded`, { recursive: true });
}

if (Number.parseInt(process.versions.node) >= 18 && process.features.inspector && !LAUNCHERS.test(process.argv[1])) start();
