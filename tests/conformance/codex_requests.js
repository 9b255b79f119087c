// What Codex's app server takes, from its own JSON Schema, and what it says of a machine with nothing set up.
// The fake carries this as fixture/dialects/codex/requests.json; params.cpp there explains the shapes.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { connect } from "./subjects/codex.js";

/** @import { Stage } from "./stage.js" */

/** @typedef {any} Schema */

const answered = ["config/read", "model/list"];
const spoken = [
  ...["initialize", "account/read", "review/start", "turn/start", "turn/steer", "turn/interrupt", ...answered],
  ...["start", "resume", "fork", "read", "list", "loaded/list", "turns/list", "name/set", "archive", "unarchive", "unsubscribe"].map(
    (method) => `thread/${method}`,
  ),
];
/** @type {Record<string, string>} */
const numbers = { uint16: "u16", uint32: "u32", uint64: "u64", uint: "usize", int32: "i32", int64: "i64", double: "f64" };
/** The schema puts a variant that has content after the others, where serde lists it in its place. @type {Record<string, string[]>} */
const orders = { AskForApproval: ["untrusted", "on-request", "granular", "never"] };

/**
 * @param {Record<string, Schema>} definitions
 * @param {Schema} schema
 * @param {string[]} names of the definitions that it is inside, the innermost first
 * @returns {unknown}
 */
function shapeOf(definitions, schema, names = []) {
  const inner = (/** @type {Schema} */ part) => shapeOf(definitions, part, names);
  if (schema.$ref) {
    const name = schema.$ref.split("/").at(-1);
    return names.includes(name) ? "any" : shapeOf(definitions, definitions[name], [name, ...names]);
  }
  if (schema.allOf?.length === 1) return inner(schema.allOf[0]);
  if (Array.isArray(schema.type)) return { optional: inner({ ...schema, type: schema.type[0] }) };
  if (schema.anyOf?.at(-1).type === "null" && schema.anyOf.length === 2) return { optional: inner(schema.anyOf[0]) };
  /** @type {Schema[] | undefined} */
  const variants = schema.oneOf ?? (schema.enum && [schema]);
  if (variants?.every((one) => one.properties?.type?.enum)) {
    return { tagged: Object.fromEntries(variants.map((one) => [one.properties.type.enum[0], inner(one)])), name: names[0] };
  }
  if (variants?.every((one) => one.enum || Object.keys(one.properties ?? {}).length === 1)) {
    const words = variants.flatMap((one) => one.enum?.map((/** @type {string} */ word) => [word, null]) ?? Object.keys(one.properties).map((word) => [word, inner(one.properties[word])]));
    const order = orders[names[0]] ?? [];
    return { enum: Object.fromEntries(words.sort(([one], [other]) => order.indexOf(one) - order.indexOf(other))) };
  }
  if (schema.properties) {
    const fields = Object.entries(schema.properties).map(([key, part]) => [key, inner(part)]);
    return { fields: Object.fromEntries(fields), required: schema.required ?? [], name: names[0] };
  }
  if (schema.anyOf) return { untagged: schema.anyOf.map(inner), name: names[0] };
  if (schema.type === "array") return { list: inner(schema.items) };
  if (schema.type === "object") return { map: inner(schema.additionalProperties ?? true) };
  return numbers[schema.format] ?? (["string", "boolean"].includes(schema.type) ? schema.type : "any");
}

/**
 * The shape of the params of each method.
 * @param {Stage} stage
 * @param {string[]} options
 * @returns {Promise<Map<string, Schema>>}
 */
async function methodsOf(stage, options) {
  const folder = join(stage.home, `schema${options.length}`);
  await stage.start(["app-server", "generate-json-schema", "--out", folder, ...options]).end();
  const { oneOf, definitions } = JSON.parse(readFileSync(join(folder, "ClientRequest.json"), "utf8"));
  return new Map(oneOf.map((/** @type {Schema} */ { properties }) => [properties.method.enum[0], shapeOf(definitions, properties.params ?? true)]));
}

/** @param {Stage} stage with the real CLI */
export async function describeRequests(stage) {
  stage.write(".codex/config.toml", "");
  const stable = await methodsOf(stage, []);
  const all = await methodsOf(stage, ["--experimental"]);
  const { server, ask } = await connect(stage);
  // The schema leaves out a few old methods, which the error for an unknown one has.
  await ask("none", {});
  const [, ...methods] = server.events.filter((event) => event.error)[0].error.message.match(/(?<=`)[\w/]+(?=`)/g);
  /** @type {Record<string, unknown>} */
  const described = {
    methods: methods.join(" "),
    experimental: [...all.keys()].filter((method) => !stable.has(method)).join(" "),
  };
  for (const method of spoken) {
    const params = all.get(method);
    const experimental = Object.keys(params.fields).filter((field) => !(field in (stable.get(method) ?? params).fields));
    described[method] = { params, experimental, ...(answered.includes(method) && { result: await ask(method, {}) }) };
  }
  await server.end();
  return described;
}
