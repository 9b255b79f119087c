// A fake has one step for a sub-agent. The real CLI's model calls a tool, and is then asked as the sub-agent.
import { prompt } from "./cases.js";
import { output } from "./subjects/claude.js";
import { connect } from "./subjects/codex.js";

/** @import { Case } from "./cases.js" */
/** @import { Stage, Subject } from "./stage.js" */

const task = "Check the tests.";
const done = { message: "Done." };
const report = { message: "They pass." };
const work = [{ reasoning: "Hm." }, { message: "Looking." }, { tool: { command: "echo one", output: "one\n" } }];
const rejected = { fail: { message: "Too strange." } };
const held = ["session", { hold: "thinking" }];

/**
 * @param {string[]} only
 * @param {string} name the sub-agent's
 * @param {object} tool that starts it
 * @param {unknown} [last] how the model hands in its report
 * @returns {Case[]}
 */
function delegating(only, name, tool, last = report) {
  const requests = [{ times: 1, do: [{ tool }, done] }];
  const around = (/** @type {unknown[]} */ steps) => [{ subagent: { name, prompt: task, do: steps } }, done];
  return [
    { name: "subagent", only, requests, steps: around([...work, report]), served: [...work, last] },
    { name: "subagent-fails", only, requests, steps: around([rejected]), served: [rejected] },
    { name: "subagent-interrupted", only, requests, steps: around([held[1]]), served: held, client: "interrupt" },
  ];
}

/**
 * The endpoint has no step for a tool in a namespace.
 * @param {string} name
 * @param {string} call_id
 * @param {object} input
 */
function codexCall(name, call_id, input) {
  const item = { type: "function_call", call_id, namespace: "multi_agent_v1", name, arguments: JSON.stringify(input) };
  const events = [
    { type: "response.created", response: { id: "r" } },
    { type: "response.output_item.done", item },
    { type: "response.completed", response: { id: "r", usage: { input_tokens: 12, output_tokens: 3, total_tokens: 15 } } },
  ];
  const head = { respond: { stream: true, headers: { "content-type": "text/event-stream" } } };
  return [head, ...events.map((event) => ({ write: `event: ${event.type}\ndata: ${JSON.stringify(event)}\n\n` }))];
}

/**
 * Lets the sub-agent answer once its parent waits. Each thread's events are noted apart, since they race.
 * @param {Stage} stage
 * @param {Subject} subject
 */
async function awaitCodexSubagent(stage, subject) {
  if (subject.dialect === "codex-exec") {
    const call = stage.start(["exec", "--json", "--yolo", "-m", "gpt-5.5"]);
    const ended = call.end(prompt);
    await call.next((event) => event.item?.tool === "wait");
    await stage.release();
    return ended;
  }
  const { server, ask } = await connect(stage);
  const threadId = (await ask("thread/start", { model: "gpt-5.5", modelProvider: "fake" })).thread.id;
  await ask("turn/start", { threadId, input: [{ type: "text", text: prompt }] });
  await server.next((event) => event.params?.item?.tool === "wait");
  await stage.release();
  await server.next((event) => event.method === "turn/completed" && event.params.threadId === threadId);
  await server.end();
  server.keep((event) => /^(item|turn)\//.test(event.method));
  server.events.sort((one, other) => Number(other.params.threadId === threadId) - Number(one.params.threadId === threadId));
}

/**
 * @param {string} name
 * @param {unknown[]} steps the sub-agent's
 * @returns {Case}
 */
function codexDelegating(name, steps) {
  const [spawn, wait] = ["call_spawn0000000000000000000", "call_wait00000000000000000000"];
  const id = { capture: { id: { stdin: "agent_id\\W+([\\w-]+)" } } };
  return {
    name,
    only: ["codex"],
    steps: [{ subagent: { prompt: task, do: [held[1], steps] } }, done],
    requests: [
      { when: { body: wait }, do: [done] },
      { when: { body: spawn }, do: [id, ...codexCall("wait_agent", wait, { targets: ["${id}"] })] },
      { when: { body: task }, do: [held, steps] },
    ],
    served: codexCall("spawn_agent", spawn, { message: task }),
    drive: awaitCodexSubagent,
  };
}

const input = { description: "checker", prompt: task };
const claude = delegating(["claude-streamed/"], "checker", {
  name: "Agent",
  input: { ...input, subagent_type: "general-purpose", run_in_background: false },
});
const forwarding = ["-p", ...output, "--allowedTools=Bash", "--forward-subagent-text"];

/** @type {Case[]} */
export const subagents = [
  ...claude,
  { ...claude[0], only: ["claude-print"], drive: (stage) => stage.start(forwarding).end(prompt) },
  ...delegating(["gemini", "acp"], "generalist", { name: "invoke_agent", input: { agent_name: "generalist", prompt: task } }, {
    tool: { name: "complete_task", input: { result: { response: report.message } } },
  }),
  ...delegating(["opencode"], "checker", { name: "task", input: { ...input, subagent_type: "general" } }),
  codexDelegating("subagent", [report]),
  codexDelegating("subagent-fails", [rejected]),
];
