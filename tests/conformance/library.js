// Plays every entry of scenarios/ to a client of each subject whose name starts with the argument.
import assert from "node:assert/strict";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout } from "node:timers/promises";
import { Stage } from "./stage.js";
import { subjects } from "./subjects/all.js";

/** @import { Subject } from "./stage.js" */

const library = new URL("../../scenarios/", import.meta.url);
/** In these the process does not come to an end, or its output does not. */
const stays = ["silence", "ignored-sigterm", "grandchild"];
/** In these it ends under its client. */
const leaves = ["half-line", "early-exit", "interrupted"];

/**
 * @param {Subject} subject
 * @param {string} entry
 */
async function check(subject, entry) {
  const source = readFileSync(new URL(`${entry}.yaml`, library), "utf8");
  const message = source.match(/^params:.* message: ([^,}]+\.)/m)?.[1];
  const answers = message !== undefined && entry !== "half-line" && entry !== "drop-then-resume";
  const hasFault = /\b(hold|fail|stream_drop|partial_write)\b/.test(source) && entry !== "interrupted";

  const stage = new Stage();
  await stage.cast({ use: entry, dialect: subject.dialect });
  const hasAnswered = () => JSON.stringify(stage.events()).includes(`"${message}"`);
  const hasFired = () => stage.journal().includes('"event":"fault"');
  try {
    const driven = subject.drive(stage, undefined).then(() => null, (error) => error);
    if (stays.includes(entry)) {
      while (hasAnswered() !== answers || hasFired() !== hasFault) await setTimeout(5);
    } else {
      const error = await driven;
      if (!leaves.includes(entry)) assert.ifError(error);
    }
    assert.doesNotMatch(stage.journal(), /"event":"error"/);
    assert.equal(hasAnswered(), answers, "whether it answered");
    if (hasFault) assert.ok(hasFired(), "its fault did not fire");
  } finally {
    await stage.clear();
  }
}

const chosen = subjects.filter(({ name }) => name.startsWith(process.argv[2] ?? ""));
assert.notEqual(chosen.length, 0);
for (const subject of chosen) {
  for (const file of readdirSync(library).filter((name) => name.endsWith(".yaml"))) {
    console.log(`${subject.name}/${file}`);
    await check(subject, file.replace(".yaml", ""));
  }
}
