// Keeps results back while the event loop runs on.
"use strict";

const { AsyncResource } = require("node:async_hooks");
const { setImmediate } = require("node:timers");
const { onHold, reach } = require("./keeper.cjs");

/** The timers and immediates that the adapter has made or already gates. @type {WeakSet<object>} */
const ownTimers = new WeakSet();
/** The calls that are sure to have another result. @type {Set<Call>} */
const outstanding = new Set();

/** Runs once the microtasks have. @param {() => void} callback */
function later(callback) {
  ownTimers.add(setImmediate(callback));
}

/** Something that was started from the lines of some places, and that will have one result or several. */
class Call {
  /** Set once the keeper has been told of the next result. @type {{visit: ReturnType<typeof reach>} | undefined} */
  announced;
  isTimer = false;

  /** @param {import("./keeper.cjs").Place[]} places */
  constructor(places) {
    this.places = places;
  }

  announce() {
    return (this.announced ??= { visit: reach(this.places, this.isTimer) }).visit;
  }

  expect() {
    outstanding.add(this);
    return this;
  }

  /** No more results are to come. */
  close() {
    outstanding.delete(this);
  }

  /** The program no longer wants the result. If the keeper has heard of it, it is delivered to nobody. */
  cancel() {
    if (outstanding.delete(this) && this.announced !== undefined) new Lane().push(this, () => {});
  }
}

// A loop whose thread is held cannot learn that a result is ready. The program cannot tell such a result from one that
// is kept back, so each counts as having been reached.
onHold.push(() => outstanding.forEach((call) => call.announce()));

/** Deliveries that must keep their order, such as the chunks of one stream, or all timers. */
class Lane {
  /** @type {[Call | undefined, () => unknown][]} */
  queue = [];
  isBusy = false;

  /** @param {(isBusy: boolean) => void} [onChange] */
  constructor(onChange) {
    this.onChange = onChange;
  }

  /**
   * @param {Call | undefined} call None if the delivery is no point, and only waits for its turn.
   * @param {() => unknown} deliver
   * @param {boolean} hasWaited Whether it has had its turn already, as the timer behind a promise has.
   */
  push(call, deliver, hasWaited = false) {
    this.queue[hasWaited ? "unshift" : "push"]([call, AsyncResource.bind(deliver)]);
    if (!this.isBusy) this.advance();
  }

  /** @param {boolean} isBusy */
  setBusy(isBusy) {
    if (isBusy !== this.isBusy) this.onChange?.((this.isBusy = isBusy));
    this.isBusy = isBusy;
  }

  advance() {
    const [call, deliver] = this.queue.shift() ?? [];
    const visit = call?.announce();
    if (call !== undefined) call.announced = undefined;
    this.setBusy(visit !== undefined || this.queue.length > 0);
    if (visit === undefined) {
      if (this.isBusy) later(() => this.advance());
      deliver?.();
      return;
    }
    visit.whenTold(() => {
      visit.say("runs");
      visit.begin();
      later(() => {
        visit.finish();
        visit.whenTold(() => this.advance());
      });
      deliver?.();
    });
  }
}

module.exports = { Call, Lane, ownTimers };
