// What the real CLIs say to the calls that are no turn. The fakes carry these answers.
import { readFileSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { Stage } from "./stage.js";

/** @import { Subject } from "./stage.js" */

const file = new URL("../../fixture/dialects/answers.json", import.meta.url);

/**
 * @param {Stage} stage
 * @param {string} call
 */
async function answerTo(stage, call) {
  const program = stage.start(call.split(" "));
  let stdout = "";
  program.child.stdout.setEncoding("utf8").on("data", (text) => (stdout += text));
  await program.end("sk-fake-0000000000000000");
  // Codex warns of a home that is in the temporary folder.
  const stderr = program.stderr.replace(/^WARNING: proceeding.*\n/, "");
  return { stdout: stage.anonymous(stdout), stderr: stage.anonymous(stderr), exit: program.events.at(-1).exit };
}

/**
 * Throws unless the real CLI gives the answers in the file. With `update`, it rewrites them.
 * @param {Subject} subject
 * @param {string} modules
 * @param {boolean} [update]
 */
export async function checkErrands(subject, modules, update) {
  const { name, calls } = subject.errands ?? { name: "", calls: [] };
  const stage = new Stage();
  /** @type {Record<string, unknown>} */
  const answers = {};
  try {
    await stage.castReal(subject, { name: "errands", steps: [{ message: "Hello." }] }, modules);
    for (const call of calls) answers[call] = await answerTo(stage, call);
  } finally {
    await stage.clear();
  }
  const all = JSON.parse(readFileSync(file, "utf8"));
  const changed = calls.filter((call) => !isDeepStrictEqual(answers[call], all[name]?.[call]));
  if (update) writeFileSync(file, `${JSON.stringify({ ...all, [name]: answers }, null, 1)}\n`);
  else if (changed.length > 0) throw new Error(`it has other answers to: ${changed.join(", ")}`);
}
