// What the CLIs print on stdout in their other formats, of which text is each one's default.
import { prompt } from "./cases.js";
import { model } from "./subjects/gemini.js";

/** @import { Case } from "./cases.js" */

const done = { message: { deltas: ["All ", "done."] } };
const tool = { tool: { command: "echo one", output: "one\n" } };
const usage = { input_tokens: 100, output_tokens: 50, cached_input_tokens: 30, reasoning_output_tokens: 20 };

const turns = {
  success: [{ reasoning: "Hm." }, { message: "Looking." }, tool, done, { finish: { usage } }],
  refused: [{ fail: { message: "The prompt is too strange." } }],
};

/** @type {[string, string, string[]][]} */
const calls = [
  ["codex-exec", "text", ["exec", "--yolo"]],
  ["claude-print", "text", ["-p", "--allowedTools=Bash"]],
  ["claude-print", "json", ["-p", "--allowedTools=Bash", "--output-format", "json"]],
  ["gemini-stream-json", "text", ["--yolo", ...model]],
  ["gemini-stream-json", "json", ["--yolo", ...model, "-o", "json"]],
  ["opencode-run", "text", ["run", "--thinking"]],
];

/**
 * @param {string} format
 * @param {string[]} args
 * @returns {Case["drive"]}
 */
const printing = (format, args) => async (stage) => {
  const call = stage.start(args);
  await call.end(prompt);
  const stdout = format === "json" && call.stdout ? JSON.parse(call.stdout) : call.stdout;
  call.events = [{ stdout, endsLine: call.stdout.endsWith("\n"), ...call.events.at(-1) }];
};

/** @type {Case[]} */
export const formats = [
  ...calls.flatMap(([subject, format, args]) =>
    Object.entries(turns).map(([name, steps]) => ({ name: `${format}-${name}`, only: [subject], steps, drive: printing(format, args) })),
  ),
  ...calls
    .filter(([subject]) => subject !== "opencode-run")
    .map(([subject, format, args]) => ({ name: `${format}-early-end`, only: [subject], steps: [{ fail: "early_end" }], drive: printing(format, args) })),
  ...["--max-turns=1", "--max-budget-usd=0.0001"].map((limit) => ({
    name: `text${limit.slice(1)}`,
    only: ["claude-print"],
    steps: [tool, tool, done],
    drive: printing("text", ["-p", "--allowedTools=Bash", limit]),
  })),
];
