// Holds scenarios/schema.json to the parser. Prints each difference, and exits 1 if there is any.
//   node schema.js FILE...    these must be valid, too
//
// The parser answers an unknown key or word with all those that it knows there. So each place of every-map.yaml is spoilt in
// turn, and what the parser offers is compared with the part of the schema that objects.
import { spawnSync } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";

import { Ajv } from "ajv";
import { parse } from "yaml";

/** @param {string | URL} path */
const load = (path) => parse(readFileSync(path, "utf8"), { merge: true });

const schema = load(new URL("../../scenarios/schema.json", import.meta.url));
const sample = load(new URL("every-map.yaml", import.meta.url));
const validate = new Ajv({ allErrors: true, verbose: true, strictTypes: false, allowMatchingProperties: true }).compile(schema);
const unknown = "zzzzzzzzzzzz";
// These are taken out of a map before the rest is parsed.
const unlisted = ["use", "with"];

/** @type {Map<any, Set<string>>} */
const offers = new Map();

/**
 * @param {(part: any) => boolean} fits whether a part of the schema describes the place as it was before it was spoilt
 * @param {string} path
 */
function compare(fits, path) {
  writeFileSync("spoilt.yaml", JSON.stringify(sample, null, 1));
  const { stderr } = spawnSync("miscue", ["check", "spoilt.yaml"], { encoding: "utf8" });
  const offered = stderr.match(/zzz.*\n.*\n.*~ expected (?:one of )?(.*)/)?.[1].split(", ") ?? [];
  if (/already has the behaviour/.test(stderr)) offered.push("optional");
  validate(sample);
  for (const { instancePath, parentSchema } of validate.errors ?? []) {
    if (instancePath === path && fits(parentSchema)) offers.set(parentSchema, new Set([...(offers.get(parentSchema) ?? []), ...offered]));
  }
}

/** @type {(parent: any, key: string | number, path: string) => void} */
function spoil(parent, key, path) {
  const value = parent[key];
  if (typeof value !== "object") {
    parent[key] = unknown;
    compare((part) => part.enum?.includes(value), path);
  } else {
    for (const inner of Object.keys(value)) spoil(value, inner, `${path}/${inner}`);
    if (Array.isArray(value)) return;
    // Of a step, the parser looks up only the first key.
    const keys = Object.keys(value);
    for (const spoilt of [{ ...value, [unknown]: 1 }, { [unknown]: 1, ...value }]) {
      for (const old of Object.keys(value)) delete value[old];
      Object.assign(value, spoilt);
      compare((part) => part.properties && keys.every((name) => name in part.properties), path);
    }
    delete value[unknown];
  }
  parent[key] = value;
}

/** @type {(part: any, path: string) => string[]} */
function differences(part, path) {
  if (typeof part !== "object" || part === null) return [];
  const inner = Object.entries(part).flatMap(([key, value]) => differences(value, `${path}/${key}`));
  // The steps that need no value are among the others.
  if (path === "#/definitions/step/anyOf/0") return inner;
  const ours = part.enum ?? (part.additionalProperties === false ? Object.keys(part.properties) : null);
  if (!ours) return inner;
  const theirs = [...(offers.get(part) ?? [])];
  return [
    ...inner,
    ...theirs.filter((word) => !ours.includes(word)).map((word) => `${path} lacks ${word}`),
    ...[...ours].filter((word) => !theirs.includes(word) && !unlisted.includes(word)).map((word) => `${path} alone has ${word}`),
  ];
}

const refused = process.argv.slice(2).filter((file) => !validate(load(file)));
spoil([sample], 0, "");
const faults = [...refused.map((file) => `the schema refuses ${file}`), ...differences(schema, "#")];
console.log(faults.join("\n") || `the same keys and words at ${offers.size} places`);
process.exitCode = faults.length > 0 ? 1 : 0;
