// The adapter's side of the protocol in docs/architecture.md.
"use strict";

const { readSync, readlinkSync, writeSync } = require("node:fs");
const { Socket } = require("node:net");
const { dirname } = require("node:path");
const { isMainThread, threadId } = require("node:worker_threads");

// Taken now, before a test replaces it.
const { connect } = Socket.prototype;
const THREAD = readlinkSync("/proc/thread-self").replace(/.*\//, "");

/**
 * One line of the answer to "load". Lines count from 1, and columns from 0.
 * @typedef {object} Place
 * @property {string} id
 * @property {string} kind
 * @property {number} line
 * @property {number} first The first line of the statement, or of what a function runs.
 * @property {number} last
 * @property {number} column
 * @property {number} endColumn
 * @property {boolean} startsWithLoop
 * @property {boolean} isWanted
 */

/** The visits that are under way, which have happened even if they end the process. @type {Set<Conversation>} */
const running = new Set();

function finishAll() {
  for (const visit of [...running].reverse()) if (visit.finish()) visit.hear();
}

/** One connection. Node connects to a Unix socket before `connect` returns, so the descriptor can be used at once. */
class Conversation {
  /** Whether the keeper has said to wait. */
  mustWait = false;

  /** @param {string[]} request */
  constructor(request) {
    this.socket = new Socket().on("error", () => {});
    Reflect.apply(connect, this.socket, [{ path: `${dirname(__dirname)}/socket` }]);
    this.socket.pause().unref();
    /** @type {{fd: number, setBlocking(blocks: boolean): void}} */
    this.handle = Reflect.get(this.socket, "_handle");
    this.handle.setBlocking(true);
    this.say(...request);
  }

  /** @param {string[]} fields */
  say(...fields) {
    try {
      writeSync(this.handle.fd, `${fields.map((field) => field.replace(/[\t\n]/g, " ")).join("\t")}\n`);
    } catch {
      // There is no keeper, and the program goes on without one.
    }
  }

  /** Blocks the thread. The answer is empty once the keeper has closed the connection. */
  hear(most = 1) {
    for (const bytes = Buffer.alloc(most); ; ) {
      try {
        const size = readSync(this.handle.fd, bytes);
        if (size === 0) this.socket.destroy();
        return bytes.subarray(0, size);
      } catch (error) {
        if (/** @type {NodeJS.ErrnoException} */ (error).code === "EINTR") continue;
        this.socket.destroy();
        return bytes.subarray(0, 0);
      }
    }
  }

  /** Waits for the keeper's next word while the event loop runs on. @param {() => void} then */
  whenTold(then) {
    if (!this.mustWait) return then();
    const onWord = () => {
      this.socket.off("data", onWord).off("close", onWord).unref();
      if (!this.socket.destroyed) this.handle.setBlocking(true);
      then();
    };
    this.handle.setBlocking(false);
    this.socket.on("data", onWord).on("close", onWord).ref().resume();
  }

  begin() {
    if (running.size === 0) process.prependListener("exit", finishAll);
    running.add(this);
  }

  /** Returns whether the keeper holds the actor on its way back. */
  finish() {
    if (!running.delete(this)) return false;
    if (running.size === 0) process.off("exit", finishAll);
    this.say("done");
    return (this.mustWait = this.hear().length > 0);
  }
}

/** @param {string[]} request */
function ask(...request) {
  const conversation = new Conversation(request);
  const parts = [];
  for (let part; (part = conversation.hear(65536)).length > 0; ) parts.push(part);
  return Buffer.concat(parts).toString();
}

/** @param {string} path @returns {Place[]} */
function askForPlaces(path) {
  return ask("load", path).split("\n").slice(0, -1).map((text) => {
    const [id, kind, ...numbers] = text.split("\t");
    const [line, first, last, column, endColumn, loops] = numbers.map(Number);
    return { id, kind, line, first, last, column, endColumn, startsWithLoop: loops === 1, isWanted: true };
  });
}

/** Returns the visit if one of the places makes this a point. @param {Place[]} places */
function reach(places, isTimer = false) {
  const wanted = places.filter((place) => place.isWanted);
  if (wanted.length === 0) return undefined;
  const name = isMainThread ? "main" : `worker ${threadId}`;
  const visit = new Conversation(["reach", wanted.map((place) => place.id).join(), THREAD, "0", name, isTimer ? "timer" : ""]);
  const answer = visit.hear().toString();
  visit.mustWait = answer === "w";
  if (answer === "g" || answer === "w") return visit;
  visit.socket.destroy();
  for (const place of wanted) place.isWanted = answer === "s";
  return undefined;
}

/** Called when the keeper holds the thread. @type {(() => void)[]} */
const onHold = [];

module.exports = { Conversation, ask, askForPlaces, onHold, reach };
