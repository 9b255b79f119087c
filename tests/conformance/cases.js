// What each CLI is put through. One list of behaviours is both the fake's script and the endpoint's.

/**
 * @typedef {object} Case
 * @property {string} name
 * @property {unknown[]} steps
 * @property {boolean} [recovers] whether the endpoint loses the first two streams, for which a fake has one step
 * @property {unknown[]} [served] the endpoint's steps, where they cannot be the fake's
 * @property {unknown[]} [requests] the endpoint's rules
 * @property {unknown[]} [mcp] the steps of an MCP server that the real one is to have
 * @property {object} [agent] more keys of the fake
 * @property {"interrupt" | "terminate" | "resume" | "resume-unknown" | "allow" | "allow-always" | "deny" | "serves-tools"} [client] the client's part
 * @property {string[]} [only] the starts of the names of the subjects that it is for, if not all
 * @property {(stage: Stage, subject: Subject) => Promise<void>} [drive] in place of the subject's own client
 */

/** @import { Stage, Subject } from "./stage.js" */

const done = { message: 'All "done", café.' };
const tool = { tool: { command: "echo one", output: "one\n" } };
const guarded = { tool: { command: "python3 -c pass", approval: true } };
const usage = { input_tokens: 100, output_tokens: 50, cached_input_tokens: 30, reasoning_output_tokens: 20 };
const held = ["session", { hold: "thinking" }];

/** @type {Case[]} */
export const cases = [
  { name: "success", steps: [done] },
  { name: "tool", steps: [{ message: "Looking." }, tool, done] },
  { name: "failed-tool", steps: [{ tool: { command: "echo no; exit 3", output: "no\n", exit: 3 } }, done] },
  { name: "reasoning", steps: [{ reasoning: "The paths look right." }, done] },
  { name: "deltas", steps: [{ message: { deltas: ["All ", "done."] } }] },
  { name: "usage", steps: [tool, done, { finish: { usage } }] },
  { name: "file", steps: [{ tool: { file: "notes.md", text: "One.\nTwo.\n" } }, done] },
  { name: "mcp", steps: [{ tool: { server: "docs", name: "search", input: { q: "locks" }, output: "Found." } }, done], mcp: [{ message: "Found." }], client: "serves-tools" },
  { name: "failed-mcp", steps: [{ tool: { server: "docs", name: "search", input: { q: "locks" }, output: "No page.", exit: 1 } }, done], mcp: [{ fail: { message: "No page." } }], client: "serves-tools" },
  { name: "phases", only: ["codex"], steps: [{ message: { text: "Looking.", phase: "commentary" } }, tool, { message: { text: "Done.", phase: "final_answer" } }] },
  { name: "refused", steps: [{ fail: { message: "The prompt is too strange." } }] },
  { name: "drop", steps: [tool, "stream_drop"] },
  { name: "drop-recovered", steps: [{ stream_drop: { recover: true } }, done], recovers: true, served: [done] },
  { name: "early-end", steps: [{ fail: "early_end" }] },
  { name: "rate-limit", steps: [{ fail: "rate_limit" }], served: [{ fail: { status: 429, retry_after: false } }] },
  { name: "bad-key", steps: [{ fail: "bad_key" }] },
  { name: "interrupt", steps: held, client: "interrupt" },
  { name: "terminate", steps: held, client: "terminate" },
  { name: "resume", steps: [done], client: "resume" },
  { name: "resume-unknown", steps: [{ fail: "unknown_session" }], served: [done], client: "resume-unknown" },
  { name: "allow", steps: [guarded, done], client: "allow" },
  { name: "allow-always", only: ["opencode-serve"], steps: [guarded, guarded, done], client: "allow-always" },
  { name: "deny", steps: [guarded, done], client: "deny" },
];

export const prompt = "Audit the code.";
export const unknownUuid = "00000000-0000-7000-8000-000000000000";
