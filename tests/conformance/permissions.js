// The options that let a tool run or keep it from running, and those that limit a turn, when there is nobody to ask.
import { prompt } from "./cases.js";
import { output } from "./subjects/claude.js";
import { model } from "./subjects/gemini.js";

/** @import { Case } from "./cases.js" */

const done = { message: "Done." };
const command = { tool: { command: "python3 -c pass", approval: true } };
const file = { tool: { file: "notes.md", text: "One.\n", approval: true } };
const mcp = { tool: { server: "docs", name: "search", approval: true } };
/** The endpoint would not find a tool that the CLI does not offer. */
const named = (/** @type {string} */ name) => ({ tool: { name, input: { command: command.tool.command } } });
const schema = ["--json-schema", '{"type":"object","properties":{"bugs":{"type":"number"}}}'];

/**
 * @param {string} subject
 * @param {string[]} args
 * @returns {(name: string, more: string[], steps: unknown[], rest?: Partial<Case>) => Case}
 */
const casesOf = (subject, args) => (name, more, steps, rest) => ({
  name,
  only: [subject],
  steps: [...steps, done],
  drive: (stage) => stage.start([...args, ...more]).end(prompt),
  ...rest,
});
const claude = casesOf("claude-print", ["-p", ...output]);
const gemini = casesOf("gemini-stream-json", ["-o", "stream-json", ...model]);

/** @type {Case[]} */
export const permissions = [
  claude("nobody-to-ask", [], [command, file, mcp], { mcp: [done] }),
  claude("no-prompts", ["--permission-prompts", "none"], [command]),
  claude("does-not-ask", ["--permission-mode", "dontAsk"], [command]),
  claude("plan", ["--permission-mode", "plan"], [file]),
  claude("disallowed", ["--allowedTools", "Bash", "--disallowedTools", "Bash(python3 *)"], [command]),
  claude("not-offered", ["--tools", "Read"], [command], { served: [named("Bash"), done] }),
  claude("max-turns", ["--max-turns", "2", "--allowedTools", "Read", "Bash(python3 *)"], [command, command]),
  claude("max-budget", ["--max-budget-usd", "0.0002", "--allowedTools", "Bash"], [command, command]),
  claude("structured", schema, [], { steps: [{ message: '{"bugs":2}' }], served: [{ tool: { name: "StructuredOutput", input: { bugs: 2 } } }] }),
  claude("not-structured", schema, []),
  gemini("nobody-to-ask", [], [command], { served: [named("run_shell_command"), done] }),
  gemini("allowed-tools", ["--allowed-tools", "run_shell_command(python3)", "--approval-mode", "auto_edit"], [command, file]),
  casesOf("opencode-run", ["run", "--format", "json"])("nobody-to-ask", [], [command]),
];
