// What the real CLIs say to the calls that are no turn, and about themselves. The fakes carry these answers.
import { readFileSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import { describeRequests } from "./codex_requests.js";
import { Stage } from "./stage.js";

/** @import { Subject } from "./stage.js" */

/**
 * @param {Stage} stage
 * @param {string[]} calls
 */
async function answersTo(stage, calls) {
  /** @type {Record<string, unknown>} */
  const answers = {};
  for (const call of calls) {
    const program = stage.start(call.split(" "));
    await program.end("sk-fake-0000000000000000");
    answers[call] = { stdout: stage.anonymous(program.stdout), stderr: stage.anonymous(program.stderr), exit: program.events.at(-1).exit };
  }
  return answers;
}

/**
 * One line for each answer.
 * @param {Record<string, Record<string, unknown>>} all
 */
function format(all) {
  /** @type {<T>(map: Record<string, T>, show: (value: T) => string) => string} */
  const lines = (map, show) => `{\n${Object.entries(map).map(([key, value]) => `${JSON.stringify(key)}: ${show(value)}`).join(",\n")}\n}`;
  return `${lines(all, (answers) => lines(answers, JSON.stringify))}\n`;
}

/**
 * Throws unless the real CLI gives the answers in the file. With `update`, it rewrites them.
 * @param {Subject} subject
 * @param {string} modules
 * @param {boolean} [update]
 */
export async function checkErrands(subject, modules, update) {
  const { name, calls } = subject.errands ?? { name: "" };
  const file = new URL(`../../fixture/dialects/${calls ? "answers" : "codex/requests"}.json`, import.meta.url);
  const stage = new Stage();
  /** @type {Record<string, unknown>} */
  let answers;
  try {
    await stage.castReal(subject, { name: "errands", steps: [{ message: "Hello." }] }, modules);
    answers = await (calls ? answersTo(stage, calls) : describeRequests(stage));
  } finally {
    await stage.clear();
  }
  const all = JSON.parse(readFileSync(file, "utf8"));
  const changed = Object.keys(answers).filter((call) => !isDeepStrictEqual(answers[call], all[name]?.[call]));
  if (changed.length === 0) return;
  if (!update) throw new Error(`it has other answers to: ${changed.join(", ")}`);
  writeFileSync(file, format({ ...all, [name]: answers }));
}
