import { get } from "node:http";
import { createServer } from "node:net";
import { createInterface } from "node:readline";
import { isDeepStrictEqual } from "node:util";
import { prompt } from "../cases.js";
import * as once from "./one_shot.js";

/** @import { Case } from "../cases.js" */
/** @import { Event } from "../conversation.js" */
/** @import { Stage, Subject } from "../stage.js" */

const unknown = "ses_000000000000aaaaaaaaaaaaaa";

/** @type {Subject["configure"]} */
function configure(stage, url, mcp) {
  const options = { baseURL: `${url}/v1`, apiKey: "fake" };
  const config = {
    provider: { fake: { npm: "@ai-sdk/openai-compatible", options, models: { model: {} } } },
    model: "fake/model",
    permission: { bash: { "*": "allow", "python3 *": "ask" } },
    mcp: mcp ? { docs: { type: "local", command: [mcp] } } : {},
    agent: { title: { disable: true } },
  };
  Object.assign(stage.env, {
    OPENCODE_CONFIG_CONTENT: JSON.stringify(config),
    OPENCODE_DISABLE_AUTOUPDATE: "1",
    OPENCODE_DISABLE_DEFAULT_PLUGINS: "1",
    OPENCODE_DISABLE_MODELS_FETCH: "1",
  });
}

/** @param {Stage} stage */
export async function serve(stage) {
  // With its usual port taken, it picks one that no other case has just used.
  await new Promise((resolve) => createServer().unref().on("error", resolve).listen(4096, "127.0.0.1", () => resolve(0)));
  const server = stage.start(["serve", "--port", "0"]);
  return { server, url: (await server.next((line) => line.includes?.("listening on"))).split(" ").at(-1) };
}

/**
 * One process of the server, and one turn. Its answers are noted after its events, since they race.
 * @param {Stage} stage
 * @param {Parameters<Subject["drive"]>[1]} client
 * @param {string} [session] to go on with
 */
async function converse(stage, client, session) {
  const { server, url } = await serve(stage);
  /** @type {Event[]} */
  const answers = [];
  /** @type {(path: string, body: object) => Promise<Event>} */
  const post = async (path, body) => {
    const place = answers.push(null) - 1;
    const headers = { "content-type": "application/json" };
    const response = await fetch(url + path, { method: "POST", headers, body: JSON.stringify(body) });
    return (answers[place] = { request: path, status: response.status, body: await response.json() });
  };
  const events = get(`${url}/event`, (response) => {
    const lines = createInterface(response).on("error", () => {});
    lines.on("line", (line) => line.startsWith("data: ") && server.note(JSON.parse(line.slice(6))));
  }).on("error", () => {});
  await server.next((event) => event.type === "server.connected");

  session ??= (await post("/session", { title: "Audit" })).body.id;
  const turn = post(`/session/${session}/message`, { parts: [{ type: "text", text: prompt }] });
  const reply = new Map([["allow", "once"], ["allow-always", "always"], ["deny", "reject"]]).get(client ?? "");
  if (reply) {
    const { properties } = await server.next((event) => event.type === "permission.asked");
    await post(`/permission/${properties.id}/reply`, { reply });
  } else if (client === "interrupt") {
    await stage.held();
    await server.next((event) => event.properties?.part?.type === "step-start");
    await post(`/session/${session}/abort`, {});
  }
  await turn;
  // Once the news of this has come, so have all the events of the turn.
  await post("/session", { title: "Last" });
  await server.next((event) => event.properties?.info?.title === "Last");
  events.destroy();
  await server.stop("SIGTERM");
  answers.forEach((answer) => server.note(answer));
  return session;
}

/**
 * A fake has no plugins or catalogues to load.
 * @param {Event[]} events
 */
function tidy(events) {
  return events.filter((event) => !/^(plugin|catalog|reference|integration|server.heartbeat)/.test(event.type));
}

/**
 * The real one starts a step for a stream that is lost or cut off only if it has got to its first event by then.
 * @param {Event[]} events
 * @param {Case} one
 */
function settleSteps(events, one) {
  if (!one.name.startsWith("drop") && one.name !== "subagent-interrupted") return events;
  const stays = (/** @type {Event} */ part) => part?.type !== "step-start";
  for (const { body } of events) if (body?.parts) body.parts = body.parts.filter(stays);
  return events.filter((event) => stays((event.properties ?? event).part));
}

/**
 * The real one publishes from several tasks, and often says a thing twice. So this tells what became of each message
 * and part, and of the status, one after the other. It leaves out the session's summary, and a command's progress.
 * @param {Event[]} events
 * @param {Case} one
 */
function settleServer(events, one) {
  /** @type {Map<unknown, Event[]>} */
  const stories = new Map();
  for (const event of settleSteps(events, one)) {
    const { type, properties } = event;
    const { info, part, partID, status } = properties ?? {};
    if (type === "session.updated" || type === "session.diff" || (info?.role === "user" && info.summary)) continue;
    if (info?.finish && !info.time.completed) continue;
    const key = status ? "status" : ((info ?? part)?.id ?? partID ?? event);
    const story = stories.get(key) ?? [];
    if (part?.state?.status === "running") {
      if (story.at(-1)?.properties.part.state.status === "running") continue;
      if (part.tool === "bash") delete part.state.metadata;
    }
    const told = properties ? { type, properties } : event;
    if (!isDeepStrictEqual(story.at(-1), told)) stories.set(key, [...story, told]);
  }
  return [...stories.values()].flat();
}

const common = { version: "1.19.5", program: "opencode-ai/bin/opencode.exe", configure, tidy };

// For as long as its streams end early, the real one tries again.
/** @type {Subject[]} */
export const subjects = [
  {
    ...common,
    name: "opencode-run",
    dialect: "opencode-run",
    errands: { name: "opencode", calls: ["--help", "run --help", "serve --help", "auth list", "models", "mcp list"] },
    skips: [...once.skips, "early-end"],
    drive: once.oneShot({
      args: ["run", "--format", "json", "--thinking"],
      resume: (session) => ["--session", session],
      sessionIn: (event) => event.sessionID,
      unknown,
    }),
    settle: settleSteps,
  },
  {
    ...common,
    name: "opencode-serve",
    dialect: "opencode-serve",
    skips: ["terminate", "early-end"],
    async drive(stage, client) {
      const session = await converse(stage, client, client === "resume-unknown" ? unknown : undefined);
      if (client === "resume") await converse(stage, client, session);
    },
    settle: settleServer,
  },
];
