import { prompt, unknownUuid } from "../cases.js";
import * as once from "./one_shot.js";

/** @import { Event } from "../conversation.js" */
/** @import { Stage, Subject } from "../stage.js" */

/** @type {Subject["configure"]} */
function configure(stage, url, mcp) {
  stage.env.FAKE_KEY = "fake";
  stage.write(
    ".codex/config.toml",
    `model_provider = "fake"
     model_providers.fake = {name = "fake", base_url = "${url}/v1", env_key = "FAKE_KEY", wire_api = "responses"}
     ${mcp ? `mcp_servers.docs = {command = "${mcp}", required = true}` : ""}`,
  );
}

/** @param {Stage} stage */
export async function connect(stage) {
  const server = stage.start(["app-server"]);
  let id = 100;
  /** @type {(method: string, params: object) => Promise<Event>} */
  const ask = async (method, params) => {
    server.send({ id: ++id, method, params });
    return (await server.next((event) => event.id === id)).result;
  };
  await ask("initialize", { clientInfo: { name: "conformance", version: "1" } });
  server.send({ method: "initialized" });
  return { server, ask };
}

/**
 * One process of the app server, and one turn.
 * @param {Stage} stage
 * @param {Parameters<Subject["drive"]>[1]} client
 * @param {string} [threadId] to resume
 */
async function converse(stage, client, threadId) {
  const { server, ask } = await connect(stage);
  const asks = client === "allow" || client === "deny";
  const settings = { model: "gpt-5.5", modelProvider: "fake", sandbox: "danger-full-access" };
  const params = { ...settings, approvalPolicy: asks ? "untrusted" : "never", threadId };
  threadId = (await ask(threadId ? "thread/resume" : "thread/start", params))?.thread.id;
  if (threadId) {
    await server.next((event) => event.method === (params.threadId ? "thread/goal/cleared" : "thread/started"));
    const { turn } = await ask("turn/start", { threadId, input: [{ type: "text", text: prompt }] });
    if (asks) {
      const { id } = await server.next((event) => event.method?.endsWith("/requestApproval"));
      server.send({ id, result: { decision: client === "allow" ? "accept" : "decline" } });
    } else if (client === "interrupt") {
      await stage.held();
      await ask("turn/interrupt", { threadId, turnId: turn.id });
    }
    await server.next((event) => event.method === "turn/completed");
  }
  await server.end();
  return threadId;
}

/** @type {Subject["drive"]} */
async function driveServer(stage, client) {
  const thread = await converse(stage, client, client === "resume-unknown" ? unknownUuid : undefined);
  if (client === "resume") await converse(stage, client, thread);
}

/**
 * A fake does not look at the machine that it runs on, starts no MCP server, and has no pages of history, no marks of what was read,
 * and no diff of a turn.
 * @param {Event[]} events
 */
function tidyServer(events) {
  for (const { result, params } of events) {
    if (result?.userAgent) result.userAgent = result.userAgent.replace(/\(.*?\)/, "(Linux; x86_64)");
    if (result?.turnsBackwardsCursor) result.turnsBackwardsCursor = result.itemsBackwardsCursor = null;
    if (result?.readState) result.readState = null;
    if (result?.readStates) result.readStates = {};
    if (params?.serverName) params.serverName = "localhost";
  }
  return events.filter((event) => !/^(configWarning|mcpServer\/startup|turn\/diff)/.test(event.method));
}

/**
 * The thread's status comes from a task of its own, and an interrupt may overtake the model's response.
 * @param {Event[]} events
 */
function settleServer(events) {
  const isStatus = (/** @type {Event} */ event) => event.method === "thread/status/changed";
  if (events.some((event) => event.params?.turn?.status === "interrupted")) {
    events = events.filter((event) => event.method !== "account/rateLimits/updated");
  }
  return [...events.filter((event) => !isStatus(event)), ...events.filter(isStatus)];
}

const errands = [
  ...["", "exec ", "app-server "].flatMap((command) => [`${command}-h`, `${command}--help`]),
  ...["exec resume --help", "login --help", "mcp --help", "login --with-api-key", "login status", "logout"],
  ...["mcp list", "mcp list --json"],
];

const vendor = "@openai/codex-linux-x64/vendor/x86_64-unknown-linux-musl/bin/codex";

/** @type {Subject[]} */
export const subjects = [
  { version: "0.144.4", program: `codex-0.144.4/node_modules/${vendor}` },
  { version: "0.177.3", program: vendor },
].flatMap(({ version, program }) => [
  {
    name: `codex-exec-${version}`,
    dialect: "codex-exec",
    version,
    program,
    skips: once.skips,
    stores: true,
    refusesInStream: true,
    errands: { name: `codex-${version}`, calls: errands },
    configure,
    drive: once.oneShot({
      args: ["exec", "--json", "--dangerously-bypass-approvals-and-sandbox", "-c", "model_provider=fake"],
      resume: (thread) => ["resume", thread],
      sessionIn: (event) => event.thread_id,
    }),
    tidy: (events) => events,
  },
  {
    name: `codex-app-server-${version}`,
    dialect: "codex-app-server",
    version,
    program,
    skips: ["terminate"],
    refusesInStream: true,
    errands: { name: version },
    configure,
    drive: driveServer,
    tidy: tidyServer,
    settle: settleServer,
  },
]);
