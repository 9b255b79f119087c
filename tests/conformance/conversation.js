// One process of a CLI, real or fake, and the record of what it said.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { createInterface } from "node:readline";

/** @typedef {any} Event a line of JSON, or any other line as a string */

/** @param {string} line */
function parse(line) {
  try {
    return JSON.parse(line);
  } catch {
    return line;
  }
}

export class Conversation {
  /** @type {Event[]} */
  events = [];
  stdout = "";
  #stderr = "";
  #news = new EventEmitter();
  #seen = 0;
  #isOver = false;

  /**
   * @param {string} program
   * @param {string[]} args
   * @param {{cwd: string, env: NodeJS.ProcessEnv}} place
   */
  constructor(program, args, place) {
    this.child = spawn(program, args, place);
    this.child.stdin.on("error", () => {});
    this.child.stderr.on("data", (bytes) => (this.#stderr += bytes));
    this.child.stdout.setEncoding("utf8").on("data", (text) => (this.stdout += text));
    createInterface(this.child.stdout).on("line", (line) => this.note(parse(line)));
    this.ended = once(this.child, "close").then(([exit, signal]) => {
      this.#isOver = true;
      this.note({ exit: exit ?? signal });
    });
  }

  /** Without Codex's warning of a home that is in the temporary folder. */
  get stderr() {
    return this.#stderr.replace(/^WARNING: proceeding.*\n/, "");
  }

  /** @param {Event} event */
  note(event) {
    this.events.push(event);
    this.#news.emit("event");
  }

  /**
   * Leaves out the events that a case is not about.
   * @param {(event: Event) => unknown} isKept
   */
  keep(isKept) {
    this.events = this.events.filter(isKept);
  }

  /** @param {unknown} message */
  send(message) {
    this.child.stdin.write(`${JSON.stringify(message)}\n`);
  }

  /**
   * The next event that is wanted, of those that no earlier call has passed.
   * @param {(event: Event) => unknown} isWanted
   */
  async next(isWanted) {
    for (;;) {
      while (this.#seen < this.events.length) {
        const event = this.events[this.#seen++];
        if (isWanted(event)) return event;
      }
      if (this.#isOver) throw new Error(`it ended before ${isWanted}`);
      await once(this.#news, "event");
    }
  }

  /** Closes stdin, and waits for the exit. */
  async end(input = "") {
    this.child.stdin.end(input);
    await this.ended;
  }

  /** @param {NodeJS.Signals} signal */
  async stop(signal) {
    this.child.kill(signal);
    await this.ended;
  }

  /** Kills it, and does not wait for whoever else has its streams. */
  async abandon() {
    this.child.stdout.destroy();
    this.child.stderr.destroy();
    await this.stop("SIGKILL");
  }
}
