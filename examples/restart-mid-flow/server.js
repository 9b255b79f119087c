// Takes a task through its steps, one turn of an agent each. After a restart it goes on from its checkpoint.
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";

const fixed = process.env.VARIANT === "fixed";
const [checkpoint, report] = process.argv.slice(2);
const steps = ["Plan", "Build"];

/** @type {{step: number, session?: string, result?: string}} */
let task = existsSync(checkpoint) ? JSON.parse(readFileSync(checkpoint, "utf8")) : { step: 0 };

/** @param {typeof task} now */
function save(now) {
  writeFileSync(`${checkpoint}.new`, JSON.stringify((task = now)));
  renameSync(`${checkpoint}.new`, checkpoint);
}

while (task.step < steps.length) {
  // The bug: the step that the checkpoint names is taken not to have run, though its result is there.
  if (!fixed || task.result === undefined) {
    const args = ["-p", "--output-format", "stream-json", "--verbose", ...(task.session ? ["-r", task.session] : [])];
    const events = execFileSync("claude", args, { input: `${steps[task.step]} the feature.`, encoding: "utf8" });
    const { session_id, result } = JSON.parse(events.trim().split("\n").at(-1) ?? "");
    save({ step: task.step, session: session_id, result });
  }
  writeFileSync(report, `${steps[task.step]}: ${task.result}\n`, { flag: "a" });
  save({ step: task.step + 1, session: task.session });
}
