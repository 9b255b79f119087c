// Follows one call of a function until it has left a place.
//
// An async function leaves the stack at each `await`, and other calls of it may run meanwhile. While promise hooks are
// on, V8 makes a promise for each `await`, and runs the hook `before` with it when that very call goes on. So a stay
// always knows whether the frame on the stack is its own.
"use strict";

const { promiseHooks } = require("node:v8");
const { onHold } = require("./keeper.cjs");
const { callSites, pathOf } = require("./scripts.cjs");

/** @typedef {import("./keeper.cjs").Place} Place */
/** @typedef {InstanceType<typeof import("./scripts.cjs").Script>} Script */
/** @typedef {InstanceType<typeof import("./keeper.cjs").Conversation>} Conversation */

// Taken now, before a test replaces it.
const { queueMicrotask } = globalThis;

/** @type {Function | undefined} */
let stopHooks;

/** @param {string[]} list @param {string} wanted */
function count(list, wanted) {
  return list.filter((one) => one === wanted).length;
}

/** The function of each frame that is on the stack, as a stack trace names it. @param {Function} below */
function functionsOnStack(below) {
  return callSites(below)
    .filter((site) => !site.isAsync() && !site.getFileName()?.startsWith("node:internal/promise_hooks"))
    .map((site) => `${pathOf(site.getScriptNameOrSourceURL() ?? "")}:${site.getEnclosingLineNumber()}:${site.getEnclosingColumnNumber()}`);
}

/** @param {Promise<unknown>} promise @param {Promise<unknown> | undefined} parent */
function onPromise(promise, parent) {
  // To await a value that is no promise takes two, and the second is the one that goes on.
  const stays = Stay.all.filter((stay) => stay.isRunning || (parent !== undefined && stay.awaited === parent));
  const functions = stays.length > 0 ? functionsOnStack(onPromise) : [];
  for (const stay of stays) {
    if (functions[0] === stay.traced && count(functions, stay.traced) === stay.level) stay.awaited = promise;
  }
}

/** @param {Promise<unknown>} promise */
function beforeReaction(promise) {
  endRunning();
  for (const stay of Stay.all) {
    if (stay.awaited === promise) Object.assign(stay, { awaited: undefined, level: 1 });
  }
}

/** The stack is empty. */
function endRunning() {
  for (const stay of Stay.running()) stay.end();
}

class Stay {
  /** @type {Stay[]} */
  static all = [];

  /** The promise that it waits for, if it does. @type {Promise<unknown> | undefined} */
  awaited;

  /**
   * @param {Place} place
   * @param {Script} script
   * @param {string[]} functions Those of the debugger's frames, the innermost first.
   * @param {Conversation | undefined} visit None if this only keeps a loop at a function's start from counting as calls.
   */
  constructor(place, script, functions, visit) {
    this.place = place;
    this.script = script;
    this.visit = visit;
    /** The function, as the debugger names it and as a stack trace does. */
    this.debugged = functions[0];
    this.traced = functionsOnStack(Stay).find((name) => name.startsWith(`${script.path}:`)) ?? "";
    /** How many frames the function has, up to this call's own. */
    this.level = count(functions, functions[0]);
  }

  get isRunning() {
    return this.awaited === undefined;
  }

  /** The innermost first. */
  static running() {
    return Stay.all.filter((stay) => stay.isRunning).reverse();
  }

  /** @param {ConstructorParameters<typeof Stay>} parts */
  static begin(...parts) {
    const stay = new Stay(...parts);
    queueMicrotask(endRunning);
    stopHooks ??= promiseHooks.createHook({ init: onPromise, before: beforeReaction, after: endRunning });
    Stay.all.push(stay);
    stay.visit?.begin();
  }

  /** @param {string[]} functions */
  isOnTop(functions) {
    return functions[0] === this.debugged && count(functions, this.debugged) === this.level;
  }

  /** @param {Place} place @param {string[]} functions */
  static isInside(place, functions) {
    return Stay.running().some((stay) => stay.place === place && stay.isOnTop(functions));
  }

  /** @param {string[]} functions @param {number} line @param {number} column @param {Place[]} entered */
  static notePause(functions, line, column, entered) {
    for (const stay of Stay.running()) {
      const { place } = stay;
      const isElsewhere = (/** @type {import("./scripts.cjs").Origin} */ origin) =>
        origin.places.includes(place) && (origin.line < place.first || origin.line > place.last);
      const hasMovedOn = place.kind === "line" && stay.isOnTop(functions) &&
        (entered.includes(place) || stay.script.originsOf(line, column).some(isElsewhere));
      if (hasMovedOn || count(functions, stay.debugged) < stay.level) stay.end();
    }
  }

  /** @param {string[]} functions */
  static noteReturn(functions) {
    for (const stay of Stay.running()) if (stay.isOnTop(functions)) stay.end();
  }

  end() {
    Stay.all.splice(Stay.all.indexOf(this), 1);
    if (Stay.all.length === 0) stopHooks = void stopHooks?.();
    if (!this.visit?.finish()) return;
    for (const callback of onHold) callback();
    this.visit.hear();
  }
}

module.exports = { Stay };
