// Holds each dialect to its real CLI.
//
//   conform.js [SUBJECT[/CASE]...]                     compares the fakes with the captures
//   conform.js --real MODULES [--update] [SUBJECT...]  with the real CLIs; --update also rewrites the captures
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { networkInterfaces } from "node:os";
import { resolve } from "node:path";
import { parseArgs } from "node:util";
import { cases as common } from "./cases.js";
import { commandLines } from "./command_lines.js";
import { difference } from "./difference.js";
import { checkErrands } from "./errands.js";
import { formats } from "./formats.js";
import { masked } from "./mask.js";
import { mistakes } from "./mistakes.js";
import { permissions } from "./permissions.js";
import { Stage } from "./stage.js";
import { subagents } from "./subagents.js";
import { subjects } from "./subjects/all.js";
import { threads } from "./threads.js";

/** @import { Case } from "./cases.js" */
/** @import { Event } from "./conversation.js" */
/** @import { Subject } from "./stage.js" */

const { values: options, positionals: chosen } = parseArgs({
  options: { real: { type: "string" }, update: { type: "boolean" } },
  allowPositionals: true,
});
const cases = [...common, ...mistakes, ...commandLines, ...formats, ...permissions, ...subagents, ...threads];
// The real CLIs spend most of their time waiting to retry.
const atOnce = 3;

/** @param {Subject} subject */
const captureOf = (subject) => new URL(`../captures/${subject.name}.jsonl`, import.meta.url);

/**
 * A capture has a line `{"case": NAME}` in front of each case's events.
 * @param {Subject} subject
 * @returns {Map<string, Event[]>}
 */
function readCapture(subject) {
  const capture = new Map();
  if (!existsSync(captureOf(subject))) return capture;
  /** @type {Event[]} */
  let events = [];
  for (const line of readFileSync(captureOf(subject), "utf8").trimEnd().split("\n")) {
    const event = JSON.parse(line);
    if (event.case) capture.set(event.case, (events = []));
    else events.push(event);
  }
  return capture;
}

/**
 * @param {Subject} subject
 * @param {Case} one
 * @param {Event[]} events
 */
function updateCapture(subject, one, events) {
  const capture = readCapture(subject).set(one.name, events);
  const lines = [...new Set(cases.map(({ name }) => name))].flatMap((name) => (capture.has(name) ? [{ case: name }, capture.get(name)].flat() : []));
  writeFileSync(captureOf(subject), lines.map((line) => `${JSON.stringify(line)}\n`).join(""));
}

/**
 * @param {Subject} subject
 * @param {Case} one
 */
async function realEvents(subject, one) {
  if (!options.real) return subject.tidy(readCapture(subject).get(one.name) ?? []);
  const stage = new Stage();
  await stage.castReal(subject, one, resolve(options.real));
  const events = await stage.play(subject, one);
  if (options.update) updateCapture(subject, one, events);
  return events;
}

/**
 * Throws if an event differs.
 * @param {Subject} subject
 * @param {Case} one
 */
async function compare(subject, one) {
  const settle = subject.settle ?? ((events) => events);
  const real = masked(settle(await realEvents(subject, one), one));
  const stage = new Stage();
  await stage.cast({ dialect: subject.dialect, version: subject.version, do: one.steps, ...one.agent });
  const fake = masked(settle(await stage.play(subject, one), one));
  const lines = difference(real, fake);
  if (lines.length > 0) throw new Error(lines.join("\n"));
}

/**
 * Throws unless the real CLI goes on with a session whose file the fake wrote.
 * @param {Subject} subject
 * @param {Case} one
 */
async function handOver(subject, one) {
  const stage = new Stage();
  await stage.cast({ dialect: subject.dialect, version: subject.version, do: [{ session: { store: true } }, one.steps] });
  stage.between = () => stage.castReal(subject, one, resolve(options.real ?? ""));
  const events = await stage.play(subject, one);
  const sessions = new Set(events.flatMap((event) => event.thread_id ?? event.session_id ?? []));
  if (sessions.size !== 1 || events.at(-1).exit !== 0) throw new Error(`it did not resume: ${JSON.stringify(events)}`);
}

/** @param {Subject} subject */
const errands = (subject) => checkErrands(subject, resolve(options.real ?? ""), options.update);

if (options.real && Object.keys(networkInterfaces()).some((name) => name !== "lo")) {
  throw new Error("the real CLIs run only where there is no network; use tests/conformance/run");
}

const jobs = subjects
  .flatMap((subject) => cases.map((one) => ({ subject, one, check: compare, name: `${subject.name}/${one.name}` })))
  .filter(({ subject, one }) => one.only?.some((start) => `${subject.name}/`.startsWith(start)) ?? !subject.skips.includes(one.name))
  .flatMap((job) => {
    const isHandedOver = options.real && job.subject.stores && job.one.client === "resume";
    return isHandedOver ? [job, { ...job, check: handOver, name: `${job.subject.name}/stored` }] : [job];
  })
  .concat(subjects.filter((subject) => options.real && subject.errands).map((subject) => ({ subject, one: cases[0], check: errands, name: `${subject.name}/errands` })))
  .filter(({ name }) => chosen.length === 0 || chosen.some((start) => name.startsWith(start) || name.endsWith(`/${start}`)));
const queue = jobs.values();
let same = 0;

async function work() {
  for (const { subject, one, check, name } of queue) {
    try {
      await check(subject, one);
      console.log(`ok       ${name}`);
      same++;
    } catch (error) {
      console.log(`DIFFERS  ${name}: ${/** @type {Error} */ (error).message}`);
    }
  }
}

await Promise.all(Array.from({ length: atOnce }, work));
console.log(`${same} of ${jobs.length} cases are the same`);
process.exitCode = jobs.length > 0 && same === jobs.length ? 0 : 1;
