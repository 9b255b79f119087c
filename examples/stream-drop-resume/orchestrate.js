// Has an agent audit each module, and tries again when a turn fails.
import { spawnSync } from "node:child_process";
import { readFileSync, rmSync } from "node:fs";
import { join } from "node:path";

const fixed = process.env.VARIANT === "fixed";
const mostAttempts = 3;

/**
 * @param {string} prompt
 * @param {string[]} args
 * @returns {{ok: boolean, thread: string}}
 */
function turn(prompt, args) {
  const codex = spawnSync("codex", ["exec", "--json", ...args], { input: prompt, encoding: "utf8" });
  const events = codex.stdout.split("\n").flatMap((line) => (line ? [JSON.parse(line)] : []));
  return {
    ok: events.some((event) => event.type === "turn.completed"),
    thread: events.find((event) => event.type === "thread.started")?.thread_id,
  };
}

/** @param {string} module */
function audit(module) {
  const notes = join(process.argv[2], `${module}.md`);
  const task = `Audit the ${module} module. Write your findings to ${notes}`;
  let last = turn(task, []);
  for (let attempt = 1; !last.ok; attempt++) {
    if (attempt === mostAttempts) throw new Error(`gave up on ${module}`);
    if (fixed) {
      last = turn(`Continue where you stopped. Add to ${notes}`, ["resume", last.thread]);
    } else {
      rmSync(notes, { force: true });
      last = turn(task, []);
    }
  }
  console.log(`${module}: ${readFileSync(notes, "utf8").trim().split("\n").join(", ")}`);
}

audit("parser");
audit("storage");
