// Command lines that the real CLIs refuse, and some like them that they take.
import { unknownUuid } from "./cases.js";
import { output } from "./subjects/claude.js";
import { model } from "./subjects/gemini.js";

/** @import { Case } from "./cases.js" */
/** @import { Stage } from "./stage.js" */

const steps = [{ message: "Done." }];
const claude = `-p Audit. ${output.join(" ")}`;
const gemini = `-o stream-json ${model.join(" ")} -p Audit.`;
const codex = "exec --json --skip-git-repo-check";
const opencode = "run --format json";

/**
 * Runs the line, and notes its status and its error. That is without a usage, and without a parser's own words.
 * @param {Stage} stage
 * @param {string} line
 */
async function attempt(stage, line) {
  const call = stage.start(line.split(" "));
  await call.end();
  const { exit } = call.events.at(-1);
  const error = call.stderr.split(/\nUsage:/)[0].replace(/(?<=JSON Parse error):.*/, "");
  call.events = [{ line, exit, error: exit === 0 ? "" : error }];
}

/**
 * @param {string} start
 * @param {string[]} ends
 * @returns {Case["drive"]}
 */
const each = (start, ends) => async (stage) => {
  for (const end of ends) await attempt(stage, `${start} ${end}`.trim());
};

/** @param {Stage} stage */
async function leaveRepository(stage) {
  for (const line of ["exec --json Audit.", `${codex} Audit.`]) await attempt(stage, line);
  stage.write("project/.git/HEAD", "ref: refs/heads/main\n");
  await attempt(stage, "exec --json Audit.");
}

/** @param {Stage} stage */
async function distrustFolder(stage) {
  const settings = { privacy: { usageStatisticsEnabled: false }, security: { auth: { selectedType: "gemini-api-key" } } };
  stage.write(".gemini/settings.json", JSON.stringify(settings));
  for (const line of [gemini, `${gemini} --skip-trust`]) await attempt(stage, line);
  for (const level of ["TRUST_PARENT", "DO_NOT_TRUST"]) {
    stage.write(".gemini/trustedFolders.json", JSON.stringify({ [stage.home]: "TRUST_FOLDER", [stage.cwd]: level }));
    await attempt(stage, gemini);
  }
  stage.env.GEMINI_CLI_TRUST_WORKSPACE = "true";
  await attempt(stage, gemini);
}

/** @type {Case[]} */
export const commandLines = [
  {
    name: "wrong-arguments",
    only: ["claude-print"],
    steps,
    drive: each(claude, [
      ...Array(2).fill(`--session-id ${unknownUuid}`),
      `--continue --session-id ${unknownUuid.replace(/0$/, "1")}`,
      ...["--permission-mode sure", "--output-format jsonl", "--input-format json", "--permission-prompts some"],
      ...["--bogus", "--verbos", "--verbose=1", "-x", "--model", "--max-turns few", "--max-budget-usd 0"],
      ...["--json-schema {", "--json-schema 5", "--setting-sources home", "--replay-user-messages"],
      ...["--system-prompt-file", "--append-system-prompt-file", "--mcp-config", "--settings"].map((option) => `${option} none`),
      ...["--input-format stream-json", "--include-partial-messages"].map((option) => `${option} --output-format text`),
    ]),
  },
  {
    name: "wrong-arguments",
    only: ["gemini-stream-json"],
    steps,
    drive: each(gemini, [
      ...["--yolo --approval-mode plan", "more", "-i more", "--approval-mode sure", `-r latest --session-id ${unknownUuid}`],
      ...["--bogus-one -x", "--session-id", "--approvalMode yolo --no-debug"],
    ]),
  },
  {
    name: "wrong-arguments",
    only: ["codex-exec"],
    steps,
    drive: each(codex, [
      ...["-i shot.png Audit.", "-s readonly Audit.", "-C /nowhere Audit.", "--bogus Audit.", "--sandbx read-only Audit."],
      ...["-a never Audit.", "--json Audit.", "Audit. -m", "Audit. more", "--ephemeral=1 Audit.", "--output-schema none Audit."],
      ...["resume --last -s read-only Audit.", "--full-auto Audit."],
    ]),
  },
  { name: "wrong-arguments", only: ["codex-app-server"], steps, drive: each("app-server", ["--json", "--listen", "more"]) },
  {
    name: "wrong-arguments",
    only: ["opencode-run"],
    steps,
    drive: each(`${opencode} Audit.`, ["--fork", "--dir /nowhere", "--bogus", "--log-level LOUD", "-f none", "--no-thinking"]),
  },
  { name: "wrong-arguments", only: ["opencode-serve"], steps, drive: each("serve", ["--format json"]) },
  { name: "no-repository", only: ["codex-exec"], steps, agent: { trusts: [] }, drive: leaveRepository },
  { name: "untrusted-folder", only: ["gemini-stream-json"], steps, agent: { trusts: [] }, drive: distrustFolder },
];
