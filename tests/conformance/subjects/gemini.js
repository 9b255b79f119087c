import { prompt, unknownUuid } from "../cases.js";
import * as once from "./one_shot.js";

/** @import { Event } from "../conversation.js" */
/** @import { Stage, Subject } from "../stage.js" */

export const model = ["-m", "gemini-3.1-pro-preview"];

/** @type {Subject["configure"]} */
function configure(stage, url, mcp) {
  Object.assign(stage.env, { GOOGLE_GEMINI_BASE_URL: url, GEMINI_API_KEY: "fake", GEMINI_CLI_NO_RELAUNCH: "true" });
  const settings = {
    general: { maxAttempts: 3, enableAutoUpdate: false },
    mcpServers: mcp ? { docs: { command: mcp } } : {},
    privacy: { usageStatisticsEnabled: false },
    security: { auth: { selectedType: "gemini-api-key" }, folderTrust: { enabled: false } },
  };
  stage.write(".gemini/settings.json", JSON.stringify(settings));
}

/**
 * One process that speaks ACP, and one turn.
 * @param {Stage} stage
 * @param {Parameters<Subject["drive"]>[1]} client
 * @param {string} [loaded] a session to load
 */
async function converse(stage, client, loaded) {
  const asks = client === "allow" || client === "deny";
  const agent = stage.start(["--acp", ...model, ...(asks ? [] : ["--yolo"])]);
  /** @param {object} message */
  const send = (message) => agent.send({ jsonrpc: "2.0", ...message });
  send({ id: 101, method: "initialize", params: { protocolVersion: 1, clientCapabilities: {} } });
  await agent.next((event) => event.id === 101);
  const params = { cwd: stage.cwd, mcpServers: [], sessionId: loaded };
  send({ id: 102, method: loaded ? "session/load" : "session/new", params });
  const { result } = await agent.next((event) => event.id === 102);
  if (!result) return agent.end();
  const sessionId = result.sessionId ?? loaded;
  await agent.next((event) => event.params?.update.sessionUpdate === "available_commands_update");
  send({ id: 103, method: "session/prompt", params: { sessionId, prompt: [{ type: "text", text: prompt }] } });
  if (asks) {
    const { id } = await agent.next((event) => event.method === "session/request_permission");
    send({ id, result: { outcome: { outcome: "selected", optionId: client === "allow" ? "proceed_once" : "cancel" } } });
  } else if (client === "interrupt") {
    await stage.held();
    send({ method: "session/cancel", params: { sessionId } });
  }
  await agent.next((event) => event.id === 103);
  // For as long as an MCP server of its own runs, the real one outlasts its input.
  await (client === "serves-tools" ? agent.stop("SIGKILL") : agent.end());
  return sessionId;
}

/**
 * A fake offers no commands, one model, and one way to log in, and does not describe the machine to its model.
 * @param {Event[]} events
 */
function tidyAcp(events) {
  for (const { result, params } of events) {
    if (result?.authMethods) result.authMethods = [];
    if (result?.models) result.models.availableModels = [];
    if (params?.update?.availableCommands) params.update.availableCommands = [];
  }
  return events.filter(({ params }) => !params?.update?.content?.text?.startsWith("<session_context>"));
}

const common = {
  version: "0.72.0",
  program: "@google/gemini-cli/bundle/gemini.js",
  mildLoss: { fail: "early_end" },
  configure,
};

/** @type {Subject[]} */
export const subjects = [
  {
    ...common,
    name: "gemini-stream-json",
    dialect: "gemini-stream-json",
    skips: once.skips,
    stores: true,
    errands: { name: "gemini", calls: ["--help", "mcp list", "--list-extensions"] },
    drive: once.oneShot({
      args: ["--output-format", "stream-json", "--yolo", ...model],
      resume: (session) => ["--resume", session],
      sessionIn: (event) => event.session_id,
    }),
    tidy: (events) => events,
  },
  {
    ...common,
    name: "acp",
    dialect: "acp",
    skips: ["terminate"],
    async drive(stage, client) {
      const session = await converse(stage, client, client === "resume-unknown" ? unknownUuid : undefined);
      if (client === "resume") await converse(stage, client, session);
    },
    tidy: tidyAcp,
  },
];
