// Plays one case with one program, in a folder of its own.
import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readFileSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { Conversation } from "./conversation.js";

/** @import { Case } from "./cases.js" */
/** @import { Event } from "./conversation.js" */

/**
 * One way of running one real CLI.
 * @typedef {object} Subject
 * @property {string} name
 * @property {string} dialect
 * @property {string} version
 * @property {string} program the real one, under node_modules
 * @property {string[]} skips the cases that mean nothing for it
 * @property {boolean} [stores] whether the real one is to resume a session that the fake has stored
 * @property {unknown} [mildLoss] a loss that it recovers from, if it gives up after a `stream_drop`
 * @property {boolean} [refusesInStream] whether it passes a refusal on as it is only if that comes inside the stream
 * @property {(stage: Stage, url: string, mcp?: string) => void} configure points the real one at the endpoint, and at the program of an MCP server
 * @property {{name: string, calls?: string[]}} [errands] its name in answers.json and the calls to capture there, or its name in Codex's requests.json
 * @property {(stage: Stage, client: Case["client"]) => Promise<void>} drive
 * @property {(events: Event[]) => Event[]} tidy leaves out what a fake does not claim to have
 * @property {(events: Event[], one: Case) => Event[]} [settle] makes one form of all that the real one's own races can give
 */

const run = promisify(execFile);
const patience = 180_000;

export class Stage {
  #root = realpathSync(mkdtempSync(join(tmpdir(), "conformance-")));
  /** @type {Conversation[]} */
  #conversations = [];
  /** @type {Conversation | undefined} */
  #endpoint;
  #program = "";
  /** Called between a session and its resume. */
  between = async () => {};
  home = join(this.#root, "home");
  cwd = join(this.home, "project");
  /** @type {NodeJS.ProcessEnv} */
  env = { PATH: process.env.PATH, HOME: this.home, TMPDIR: this.#root, MISCUE_DIR: join(this.#root, "state") };

  constructor() {
    mkdirSync(this.cwd, { recursive: true });
  }

  /**
   * @param {string} path under the home folder
   * @param {string} text
   */
  write(path, text) {
    mkdirSync(dirname(join(this.home, path)), { recursive: true });
    writeFileSync(join(this.home, path), text);
  }

  /** @param {string[]} args */
  start(args) {
    const conversation = new Conversation(this.#program, args, { cwd: this.cwd, env: this.env });
    this.#conversations.push(conversation);
    return conversation;
  }

  events() {
    return this.#conversations.flatMap((each) => each.events);
  }

  journal() {
    const path = join(this.#root, "state/journal.jsonl");
    return existsSync(path) ? readFileSync(path, "utf8") : "";
  }

  /** Ends its processes, and removes its folder. */
  async clear() {
    await Promise.all([this.#endpoint, ...this.#conversations].map((each) => each?.abandon()));
    rmSync(this.#root, { recursive: true, force: true, maxRetries: 5 });
  }

  /** Waits until the model is thinking. */
  async held() {
    await run("miscue", ["wait", "thinking", "--timeout", `${patience}ms`], { env: this.env });
  }

  /** Lets it go on. */
  async release() {
    await this.held();
    await run("miscue", ["release", "thinking"], { env: this.env });
  }

  /** @param {unknown} scenario */
  async #build(scenario) {
    const program = join(mkdtempSync(join(this.#root, "bin-")), "program");
    writeFileSync(`${program}.yaml`, JSON.stringify(scenario));
    await run("miscue", ["build", `${program}.yaml`, "-o", program], { cwd: this.cwd });
    return program;
  }

  /** @param {object} agent the fake that is to be the program */
  async cast(agent) {
    this.#program = await this.#build(agent);
  }

  /**
   * @param {Subject} subject
   * @param {Case} one
   * @param {string} modules
   */
  async castReal(subject, one, modules) {
    this.#program = join(modules, subject.program);
    if (!existsSync(this.#program)) throw new Error(`${this.#program} is not installed`);
    const requests = one.recovers ? [{ times: 2, do: subject.mildLoss ?? "stream_drop" }] : (one.requests ?? []);
    const steps = [one.name.endsWith("refused") && subject.refusesInStream ? ["session"] : [], one.served ?? one.steps];
    const server = await this.#build({ servers: { model: { requests, do: steps } } });
    this.#endpoint = new Conversation(server, [], { cwd: this.cwd, env: this.env });
    const docs = one.mcp && (await this.#build({ dialect: "mcp", tools: { search: null }, do: one.mcp }));
    subject.configure(this, await this.#endpoint.next(() => true), docs);
  }

  /**
   * Returns all that was said, as if by a user whose home is /home/user.
   * @param {Subject} subject
   * @param {Case} one
   * @returns {Promise<Event[]>}
   */
  async play(subject, one) {
    const timer = setTimeout(() => this.clear(), patience);
    try {
      await (one.drive ? one.drive(this, subject) : subject.drive(this, one.client));
    } catch (error) {
      const last = this.#conversations.at(-1);
      throw new Error(`${error}\n${JSON.stringify(last?.events.slice(-5))}\n${last?.stderr}`, { cause: error });
    } finally {
      clearTimeout(timer);
      await this.clear();
    }
    return subject.tidy(JSON.parse(this.anonymous(JSON.stringify(this.events()))));
  }

  /** @param {string} text */
  anonymous(text) {
    return text.replaceAll(this.home.slice(1), "home/user").replaceAll(this.home.replace(/\W/g, "-"), "-home-user").replaceAll(this.#root, "/tmp");
  }
}
