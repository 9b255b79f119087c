// Timers keep their order among themselves, and so do immediates. While one is held, all that fall due wait behind it,
// whoever has set them.
"use strict";

const { createHook, executionAsyncResource } = require("node:async_hooks");
const { Lane, ownTimers } = require("./lanes.cjs");

/** @typedef {InstanceType<typeof import("./lanes.cjs").Call>} Call */
/** @typedef {import("./lanes.cjs").Lane} TimerLane */

/** @type {WeakSet<object>} */
const cleared = new WeakSet();
/** An interval that falls due again while it waits runs only once. @type {WeakSet<object>} */
const queued = new WeakSet();
/** @type {WeakMap<object, Call>} */
const calls = new WeakMap();

// Node runs this hook just before it reads the timer's callback from one of these properties.
const hook = createHook({
  before() {
    const timer = /** @type {Record<string, any>} */ (executionAsyncResource());
    const [key, lane] = Object.entries(lanes).find(([name]) => typeof timer[name] === "function") ?? [];
    if (key === undefined || !lane?.isBusy || ownTimers.has(timer)) return;
    const callback = timer[key];
    timer[key] = (/** @type {unknown[]} */ ...args) => {
      timer[key] = callback;
      enqueue(lane, timer, undefined, () => callback.apply(timer, args));
    };
  },
});

function onChange() {
  if (Object.values(lanes).some((lane) => lane.isBusy)) hook.enable();
  else hook.disable();
}

/** @type {Record<string, TimerLane>} */
const lanes = { _onTimeout: new Lane(onChange), _onImmediate: new Lane(onChange) };

/** @param {TimerLane} lane @param {any} timer @param {Call | undefined} call @param {() => void} run */
function enqueue(lane, timer, call, run) {
  if (queued.has(timer)) return;
  queued.add(timer);
  lane.push(call, () => {
    queued.delete(timer);
    if (!cleared.has(timer) && timer._onTimeout !== null) run();
  });
}

/** For setTimeout, setInterval and setImmediate. @param {string} name @returns {import("./calls.cjs").Gate} */
function gateTimer(name) {
  return (call, start, [callback, ...rest]) => {
    if (typeof callback !== "function") return start([callback, ...rest]);
    const timer = start([(/** @type {unknown[]} */ ...args) => {
      if (name !== "setInterval") call.close();
      enqueue(laneOf(name), timer, call, () => callback.apply(timer, args));
    }, ...rest]);
    call.isTimer = true;
    ownTimers.add(timer);
    calls.set(timer, call.expect());
    return timer;
  };
}

/** @param {string} name */
function laneOf(name) {
  return name === "setImmediate" ? lanes._onImmediate : lanes._onTimeout;
}

/** @param {unknown} timer */
function noteCleared(timer) {
  if (typeof timer !== "object" || timer === null) return;
  cleared.add(timer);
  calls.get(timer)?.cancel();
}

module.exports = { gateTimer, laneOf, noteCleared };
