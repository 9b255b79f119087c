// Drives the program given as the argument through the real SDK: a turn with a tool that needs approval, an interrupt,
// a turn that drops, and its resume.
import assert from "node:assert/strict";
import { EventEmitter, once } from "node:events";
import { query } from "@anthropic-ai/claude-agent-sdk";

/** @import { Options, SDKMessage, SDKUserMessage } from "@anthropic-ai/claude-agent-sdk" */

const program = { pathToClaudeCodeExecutable: process.argv[2] };

/**
 * All the messages of one turn, and what the SDK threw after them.
 * @param {string} prompt
 * @param {Options} options
 */
async function turn(prompt, options = {}) {
  /** @type {SDKMessage[]} */
  const messages = [];
  let thrown;
  try {
    for await (const message of query({ prompt, options: { ...program, ...options } })) messages.push(message);
  } catch (error) {
    thrown = error;
  }
  return { messages, thrown, result: messages.find((message) => message.type === "result") };
}

/** @type {unknown[]} */
const asked = [];
const hello = await turn("Say hello.", {
  includePartialMessages: true,
  async canUseTool(name, input) {
    asked.push([name, input]);
    return { behavior: "allow", updatedInput: input };
  },
});
assert.ifError(hello.thrown);
assert.deepEqual(asked, [["Bash", { command: "ls" }]]);
assert.equal(hello.result?.result, "Hello.");
assert.ok(hello.messages.some((message) => message.event?.delta?.text === "Hello."));
assert.ok(hello.messages.some((message) => message.tool_use_result?.stdout === "notes.md"));

/** @returns {AsyncGenerator<SDKUserMessage>} */
async function* prompts() {
  for (const content of ["Think.", "Say hello."]) {
    yield { type: "user", message: { role: "user", content }, parent_tool_use_id: null };
    // The SDK closes stdin when the prompts end, and could then send no interrupt.
    await once(turns, "end");
  }
}
const turns = new EventEmitter();
const ends = [];
const conversation = query({ prompt: prompts(), options: program });
for await (const message of conversation) {
  if (message.type === "assistant" && ends.length === 0) await conversation.interrupt();
  if (message.type === "result") turns.emit("end", ends.push(message.terminal_reason));
}
assert.deepEqual(ends, ["aborted_streaming", "completed"]);

const dropped = await turn("Audit the code.");
assert.equal(dropped.result?.is_error, true);
assert.match(String(dropped.thrown), /Connection dropped/);

const session = dropped.result.session_id;
const resumed = await turn("Continue.", { resume: session });
assert.equal(resumed.result?.result, `Finished ${session}.`);
