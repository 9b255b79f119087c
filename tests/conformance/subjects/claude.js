import { cases, prompt, unknownUuid } from "../cases.js";
import * as once from "./one_shot.js";

/** @import { Event } from "../conversation.js" */
/** @import { Stage, Subject } from "../stage.js" */

export const output = ["--output-format", "stream-json", "--verbose", "--permission-mode", "default"];
const allowed = ["--allowedTools", "Bash,Write,mcp__docs"];

/** @type {Subject["configure"]} */
function configure(stage, url, mcp) {
  if (mcp) stage.write(".claude.json", JSON.stringify({ mcpServers: { docs: { command: mcp, alwaysLoad: true } } }));
  Object.assign(stage.env, {
    ANTHROPIC_BASE_URL: url,
    ANTHROPIC_API_KEY: "fake",
    CLAUDE_CODE_MAX_RETRIES: "2",
    CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: "1",
  });
}

/**
 * One process with streamed input, as the SDK runs it, and one turn.
 * @param {Stage} stage
 * @param {Parameters<Subject["drive"]>[1]} client
 * @param {string} [session] to resume
 * @param {string[]} [more] arguments
 */
async function converse(stage, client, session, more = []) {
  const asks = client === "allow" || client === "deny";
  const claude = stage.start([
    ...output,
    ...more,
    ...["--input-format", "stream-json"],
    ...(asks ? ["--permission-prompt-tool", "stdio"] : allowed),
    ...(session ? [`--resume=${session}`] : []),
  ]);
  claude.send({ type: "control_request", request_id: "first", request: { subtype: "initialize" } });
  claude.send({ type: "user", message: { role: "user", content: prompt }, parent_tool_use_id: null });
  if (asks) {
    const { request_id, request } = await claude.next((event) => event.type === "control_request");
    const response =
      client === "allow" ? { behavior: "allow", updatedInput: request.input } : { behavior: "deny", message: "No." };
    claude.send({ type: "control_response", response: { subtype: "success", request_id, response } });
  } else if (client === "interrupt") {
    await stage.held();
    claude.send({ type: "control_request", request_id: "second", request: { subtype: "interrupt" } });
  }
  const result = await claude.next((event) => event.type === "result");
  await claude.end();
  return result.session_id;
}

/**
 * A fake has no skills, plugins or commands installed, and no socket for other sessions. Nor can it know what an MCP
 * server calls itself.
 * @param {Event[]} events
 */
function tidy(events) {
  for (const event of events) {
    for (const tool of event.tool_use_meta ?? []) tool.server_display_name = "docs";
    const about = event.subtype === "init" ? event : event.response?.response;
    if (!about?.claude_code_version) continue;
    for (const key in about) if (Array.isArray(about[key])) about[key] = [];
    delete about.messaging_socket_path;
  }
  return events;
}

/**
 * The real one counts the tokens of a stream only if it has got to them by then. The last part of a sub-agent's report
 * has its duration, and so its length varies.
 * @type {NonNullable<Subject["settle"]>}
 */
function settle(events, one) {
  for (const event of events) {
    event.tool_result_meta?.[0].parts?.pop();
    if (event.subtype === "task_progress") delete event.usage.total_tokens;
  }
  if (!one.name.startsWith("drop") && one.name !== "subagent-interrupted") return events;
  const result = events.find((event) => event.type === "result");
  for (const key of ["usage", "modelUsage", "model_usage_since_last_result", "total_cost_usd"]) delete result?.[key];
  return events;
}

const common = {
  dialect: "claude-stream-json",
  version: "2.1.358",
  program: "@anthropic-ai/claude-code-linux-x64/claude",
  configure,
  tidy,
  settle,
};

/** @type {Subject[]} */
export const subjects = [
  {
    ...common,
    name: "claude-print",
    stores: true,
    errands: { name: "claude", calls: ["--help", "auth --help", "mcp --help", "auth status", "auth status --json", "mcp list"] },
    skips: once.skips,
    drive: once.oneShot({
      args: ["-p", ...allowed, ...output],
      resume: (session) => ["--resume", session],
      sessionIn: (event) => event.session_id,
    }),
  },
  {
    ...common,
    name: "claude-streamed",
    skips: ["terminate"],
    async drive(stage, client) {
      const session = await converse(stage, client, client === "resume-unknown" ? unknownUuid : undefined);
      if (client === "resume") await converse(stage, client, session);
    },
  },
  {
    ...common,
    name: "claude-streamed-partial",
    skips: cases.map(({ name }) => name).filter((name) => !["success", "tool", "reasoning", "deltas", "usage"].includes(name)),
    drive: (stage, client) => converse(stage, client, "", ["--include-partial-messages", "--replay-user-messages"]),
  },
];
