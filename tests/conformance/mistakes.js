// Clients that get something wrong, or do something unusual. Each case has a client of its own.
import { prompt, unknownUuid } from "./cases.js";
import { output } from "./subjects/claude.js";
import { connect } from "./subjects/codex.js";
import { model } from "./subjects/gemini.js";
import { serve } from "./subjects/opencode.js";

/** @import { Case } from "./cases.js" */
/** @import { Conversation, Event } from "./conversation.js" */
/** @import { Stage } from "./stage.js" */

const done = { message: "Done." };
const guarded = { tool: { command: "python3 -c pass", approval: true } };
const guardedFile = { tool: { file: "notes.md", text: "One.\n", approval: true } };
const held = ["session", { hold: "thinking" }];
const input = [{ type: "text", text: prompt }];
const user = { type: "user", message: { role: "user", content: prompt }, parent_tool_use_id: null };
const thread = { model: "gpt-5.5", modelProvider: "fake", sandbox: "danger-full-access" };

/**
 * @param {string[]} args
 * @param {(claude: Conversation, stage: Stage) => Promise<unknown>} talk
 * @returns {Case["drive"]}
 */
const withClaude = (args, talk) => async (stage) => {
  const claude = stage.start([...output, "--input-format", "stream-json", ...args]);
  await talk(claude, stage);
  await claude.next((event) => event.type === "result");
  await claude.end();
};

/**
 * @param {Conversation} claude
 * @param {object} response to the first question about the prompt
 */
async function answerClaude(claude, response) {
  claude.send(user);
  const { request_id } = await claude.next((event) => event.type === "control_request");
  claude.send({ type: "control_response", response: { subtype: "success", request_id, response } });
}

/**
 * @param {object} response to each question about a tool
 * @returns {Case["drive"]}
 */
const claudeTold = (response) => async (stage) => {
  const claude = stage.start([...output, "--input-format", "stream-json", "--permission-prompt-tool", "stdio"]);
  claude.send(user);
  for (;;) {
    const { request_id } = await claude.next((event) => event.type === "control_request" || event.type === "result");
    if (!request_id) break;
    claude.send({ type: "control_response", response: { subtype: "success", request_id, response } });
  }
  await claude.end();
};

/** @param {Stage} stage */
async function sendClaudeWrongMessages(stage) {
  const control = { type: "control_request", request_id: "one" };
  const modes = ["sure", "bypassPermissions", "plan"].map((mode) => ({ ...control, request: { subtype: "set_permission_mode", mode } }));
  for (const messages of [[{ type: "user", message: { content: prompt } }], [control], modes]) {
    const claude = stage.start([...output, "--input-format", "stream-json"]);
    await claude.end(messages.map((message) => `${JSON.stringify(message)}\n`).join(""));
    claude.note({ stderr: claude.stderr });
  }
}

/** @param {string} permissionDecision */
const hookThatSays = (permissionDecision) =>
  withClaude([], (claude) => {
    const hooks = { PreToolUse: [{ matcher: "Bash", hookCallbackIds: ["hook_0"] }] };
    claude.send({ type: "control_request", request_id: "first", request: { subtype: "initialize", hooks } });
    const said = { hookEventName: "PreToolUse", permissionDecision, permissionDecisionReason: "No." };
    return answerClaude(claude, { hookSpecificOutput: said });
  });

/**
 * @param {unknown} decision for each question
 * @returns {Case["drive"]}
 */
const codexTold = (decision, approvalPolicy = "untrusted") => async (stage) => {
  const { server, ask } = await connect(stage);
  const threadId = (await ask("thread/start", { ...thread, approvalPolicy })).thread.id;
  await server.next((event) => event.method === "thread/started");
  await ask("turn/start", { threadId, input });
  for (;;) {
    const { id } = await server.next((event) => /requestApproval|turn\/completed/.test(event.method));
    if (id === undefined) break;
    server.send({ id, result: { decision } });
  }
  await server.end();
};

/** @param {Stage} stage */
async function sendCodexWrongMessages(stage) {
  const { server, ask } = await connect(stage);
  for (const params of [{ sandbox: "readOnly" }, { approvalPolicy: "onRequest" }, { cwd: 5 }]) await ask("thread/start", params);
  const threadId = (await ask("thread/start", thread)).thread.id;
  await ask("thread/resume", { threadId });
  for (const wrong of [{ input: [{ type: "Text" }] }, { input: [{ type: "text" }] }, { sandboxPolicy: { type: "read-only" } }]) {
    await ask("turn/start", { threadId, input, ...wrong });
  }
  await ask("turn/start", { threadId });
  await ask("thread/list", { limit: "few" });
  await ask("review/start", { threadId, target: { type: "everything" } });
  await ask("thread/start", { experimentalRawEvents: true });
  await ask("thread/begin", {});
  await ask("turn/start", { threadId, input });
  await stage.held();
  for (const expectedTurnId of [undefined, "", "stale"]) await ask("turn/steer", { threadId, input, expectedTurnId });
  server.send({ jsonrpc: "2.0", id: "last", method: "thread/resume", params: { threadId, personality: "rude" } });
  await server.next((event) => event.id === "last");
  await server.end();
  server.keep((event) => event.error);
}

/** @param {Stage} stage */
async function openAcpSession(stage) {
  const agent = stage.start(["--acp", ...model]);
  let id = 100;
  /** @type {(method: string, params: object) => Promise<Event>} */
  const ask = (method, params) => {
    const own = ++id;
    agent.send({ jsonrpc: "2.0", id: own, method, params });
    return agent.next((event) => event.id === own || event.method === "session/request_permission");
  };
  await ask("initialize", {});
  await ask("initialize", { protocolVersion: 1 });
  const { sessionId } = (await ask("session/new", { cwd: stage.cwd, mcpServers: [] })).result;
  return { agent, ask, sessionId, nextId: id + 1 };
}

/** @param {Stage} stage */
async function sendAcpWrongMessages(stage) {
  const { agent, ask, sessionId } = await openAcpSession(stage);
  for (const modeId of ["auto_edit", undefined]) await ask("session/set_mode", { sessionId, modeId });
  await ask("session/set_model", { sessionId });
  await ask("authenticate", { methodId: "key" });
  for (const block of [{ type: "Text", text: prompt }, { type: "text" }, prompt]) await ask("session/prompt", { sessionId, prompt: [block] });
  await ask("session/new", { cwd: "/nowhere", mcpServers: [] });
  await ask("session/new", { cwd: stage.cwd, mcpServers: [{ name: "docs", command: "docs" }] });
  await agent.stop("SIGKILL");
  agent.keep((event) => event.error);
  // A fake does not say how a value differs from each shape that it could have.
  for (const { error } of agent.events) delete error.data?.[0]?.errors;
}

/** @param {Stage} stage */
async function cancelDuringQuestion(stage) {
  const { agent, ask, sessionId, nextId: prompted } = await openAcpSession(stage);
  const question = await ask("session/prompt", { sessionId, prompt: input });
  agent.send({ jsonrpc: "2.0", method: "session/cancel", params: { sessionId } });
  // Its answer shows that the cancel has been heard, and that the prompt is still open.
  await ask("session/set_mode", { sessionId: "none", modeId: "default" });
  agent.send({ jsonrpc: "2.0", id: question.id, result: { outcome: { outcome: "cancelled" } } });
  await agent.next((event) => event.id === prompted);
  await agent.end();
  agent.keep((event) => event.params?.update?.sessionUpdate !== "available_commands_update");
}

/** @param {Stage} stage */
async function startGuardedServer(stage) {
  stage.env.OPENCODE_SERVER_PASSWORD = "open sesame";
  const { server, url } = await serve(stage);
  /** @type {(path: string, body: object, password?: string) => Promise<Event>} */
  const post = async (path, body, password = "open sesame") => {
    const headers = { "content-type": "application/json", authorization: `Basic ${btoa(`opencode:${password}`)}` };
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
    server.note({ status: response.status, body: response.ok ? await response.json() : await response.text() });
    return server.events.at(-1).body;
  };
  return { server, post };
}

/** @param {Stage} stage */
async function sendOpenCodeWrongMessages(stage) {
  const { server, post } = await startGuardedServer(stage);
  const { id } = await post("/session", { title: "Audit" });
  const wrong = [{ parts: [{ type: "Text" }] }, { parts: [{ type: "text" }] }, { parts: prompt }, { parts: undefined }];
  for (const body of [...wrong, { model: "fake/model" }, { model: {} }, { messageID: "one" }, { noReply: "yes" }]) {
    await post(`/session/${id}/message`, { parts: input, ...body });
  }
  await post("/permission/per_one/reply", { reply: "allow" });
  await server.stop("SIGTERM");
}

/** @param {Stage} stage */
async function useGuardedServer(stage) {
  const { server, post } = await startGuardedServer(stage);
  await post("/session", {}, "wrong");
  const { id } = await post(`/session?directory=${encodeURIComponent(stage.home)}`, { title: "Audit" });
  await post(`/session/${id}/message`, { noReply: true, parts: input });
  await server.stop("SIGTERM");
}

/** @type {Case[]} */
export const mistakes = [
  {
    name: "deny-and-stop",
    only: ["claude-streamed/"],
    steps: [guarded, done],
    drive: withClaude(["--permission-prompt-tool", "stdio"], (one) => answerClaude(one, { behavior: "deny", message: "No.", interrupt: true })),
  },
  { name: "wrong-messages", only: ["claude-streamed/"], steps: [done], drive: sendClaudeWrongMessages },
  { name: "wrong-decision", only: ["claude-streamed/"], steps: [guarded, done], drive: claudeTold({ behavior: "approve" }) },
  {
    name: "allow-for-session",
    only: ["claude-streamed/"],
    steps: [guarded, guarded, done],
    drive: claudeTold({
      behavior: "allow",
      updatedInput: { command: "true" },
      updatedPermissions: [{ type: "addRules", rules: [{ toolName: "Bash" }], behavior: "allow", destination: "session" }],
    }),
  },
  { name: "hook-allows", only: ["claude-streamed/"], steps: [guarded, done], drive: hookThatSays("allow") },
  { name: "hook-denies", only: ["claude-streamed/"], steps: [guarded, done], drive: hookThatSays("deny") },
  { name: "no-query", only: ["claude-streamed/"], steps: [done], drive: withClaude([], async (one) => one.send({ ...user, shouldQuery: false })) },
  {
    name: "still-queued",
    only: ["claude-streamed/"],
    steps: held,
    async drive(stage) {
      const one = stage.start([...output, "--input-format", "stream-json"]);
      one.send(user);
      await stage.held();
      one.send({ ...user, uuid: unknownUuid });
      one.send({ type: "control_request", request_id: "stop", request: { subtype: "interrupt" } });
      await one.next((event) => event.type === "control_response");
      await one.stop("SIGKILL");
      one.keep((event) => event.type === "control_response");
    },
  },
  { name: "wrong-messages", only: ["codex-app-server"], steps: held, drive: sendCodexWrongMessages },
  { name: "wrong-decision", only: ["codex-app-server"], steps: [guarded, done], drive: codexTold({ type: "decline" }) },
  { name: "accept-for-session", only: ["codex-app-server"], steps: [guarded, guarded, done], drive: codexTold("acceptForSession") },
  { name: "file-accepted", only: ["codex-app-server"], steps: [guardedFile, done], drive: codexTold("accept") },
  { name: "file-declined", only: ["codex-app-server"], steps: [guardedFile, done], drive: codexTold("decline") },
  { name: "never-asks", only: ["codex-app-server"], steps: [guarded, done], drive: codexTold("decline", "never") },
  { name: "cancel-during-question", only: ["acp"], steps: [guarded, done], drive: cancelDuringQuestion },
  { name: "wrong-messages", only: ["acp"], steps: [done], drive: sendAcpWrongMessages },
  { name: "wrong-messages", only: ["opencode-serve"], steps: [done], drive: sendOpenCodeWrongMessages },
  { name: "password-folder-no-reply", only: ["opencode-serve"], steps: [done], drive: useGuardedServer },
];
