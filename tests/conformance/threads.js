// What Codex's app server does with threads, beside their turns.
import { prompt } from "./cases.js";
import { connect } from "./subjects/codex.js";

/** @import { Case } from "./cases.js" */
/** @import { Stage } from "./stage.js" */

const only = ["codex-app-server"];
const settings = { model: "gpt-5.5", modelProvider: "fake", sandbox: "danger-full-access", approvalPolicy: "never" };
const finding = {
  title: "[P1] Lost lock",
  body: "It is not released.",
  confidence_score: 1,
  priority: 1,
  code_location: { absolute_file_path: "/src/a.c", line_range: { start: 3, end: 4 } },
};
const review = { findings: [finding], overall_correctness: "patch is incorrect", overall_explanation: "One bug.", overall_confidence_score: 1 };

/** @param {Stage} stage */
async function manageThreads(stage) {
  const { server, ask } = await connect(stage);
  const threadId = (await ask("thread/start", settings)).thread.id;
  await ask("turn/start", { threadId, input: [{ type: "text", text: prompt }] });
  await server.next((event) => event.method === "turn/completed");
  const { length } = server.events;
  await ask("thread/name/set", { threadId, name: "Audit" });
  await ask("thread/turns/list", { threadId });
  await ask("thread/read", { threadId, includeTurns: true });
  for (const filter of [{ searchTerm: "Aud" }, { cwd: "/elsewhere" }]) await ask("thread/list", filter);
  await ask("thread/fork", { ...settings, threadId, excludeTurns: false, ephemeral: false });
  for (const method of ["archive", "archive", "unarchive"]) await ask(`thread/${method}`, { threadId });
  await server.end();
  server.events.splice(0, length);
  server.keep((event) => event.id || /^thread\/(name|(un)?archived)/.test(event.method));
}

/** @param {Stage} stage */
async function askForReview(stage) {
  const { server, ask } = await connect(stage);
  const threadId = (await ask("thread/start", settings)).thread.id;
  await server.next((event) => event.method === "thread/started");
  await ask("review/start", { threadId, target: { type: "uncommittedChanges" }, delivery: "inline" });
  await server.next((event) => event.method === "turn/completed");
  await server.end();
  server.keep((event) => event.result?.turn || /^(item|turn)\//.test(event.method));
}

/** @type {Case[]} */
export const threads = [
  { name: "threads", only, steps: [{ message: "Done." }], drive: manageThreads },
  { name: "review", only, steps: [{ message: JSON.stringify(review) }], drive: askForReview },
];
