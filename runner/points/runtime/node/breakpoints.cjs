// Stops the thread at functions and lines, and tells the keeper when it has left them.
"use strict";

const { hideCompilingOf } = require("./coverage.cjs");
const { onHold, reach } = require("./keeper.cjs");
const { Stay } = require("./stays.cjs");

/** @typedef {import("./keeper.cjs").Place} Place */
/** @typedef {InstanceType<typeof import("./scripts.cjs").Script>} Script */
/** @typedef {import("node:inspector").Debugger.Location} Location */
/** @typedef {import("node:inspector").Debugger.CallFrame} CallFrame */
/** @typedef {import("./scripts.cjs").Origin & {location: Location}} Candidate */

/** @param {Location} location */
function keyOf({ scriptId, lineNumber, columnNumber }) {
  return `${scriptId}:${lineNumber}:${columnNumber}`;
}

/** @param {Place} place @param {Candidate} at */
function isInBody(place, { line, column }) {
  return (line > place.first || (line === place.first && column >= place.column)) &&
    (line < place.last || (line === place.last && column <= place.endColumn));
}

class Breakpoints {
  /** The places that begin at each location. @type {Map<string, {script: Script, places: Place[]}>} */
  entries = new Map();
  /** V8's id for each location that has a breakpoint. @type {Map<string, string>} */
  ids = new Map();
  /** The locations that have one only to show when a stay ends. @type {Set<string>} */
  exits = new Set();

  /** @param {import("node:inspector").Session} session */
  constructor(session) {
    this.session = session;
    session.on("Debugger.paused", ({ params }) => this.onPause(params.callFrames));
  }

  /** In the same thread, the answer comes before `post` returns. @param {string} method @param {object} params */
  post(method, params = {}) {
    /** @type {any} */
    let answer;
    this.session.post(method, params, (_, result) => (answer = result));
    return answer;
  }

  /** Where V8 can stop. @param {Location} start @param {object} limit @returns {Location[]} */
  locationsFrom(start, limit) {
    const { locations = [] } = this.post("Debugger.getPossibleBreakpoints", { start, ...limit }) ?? {};
    // That is the most that one answer has.
    if (locations.length < 1000) return locations;
    const last = locations.at(-1);
    return [...locations, ...this.locationsFrom({ ...last, columnNumber: last.columnNumber + 1 }, limit)];
  }

  /** @param {Script} script */
  add(script) {
    const places = script.places.filter((place) => place.kind !== "await" && place.isWanted);
    if (places.length === 0) return;
    hideCompilingOf(script.id);
    // A function is entered before its first line is.
    for (const place of places.sort((one, other) => one.kind.localeCompare(other.kind))) {
      /** @type {Candidate[]} */
      let candidates = [];
      for (let line = place.first; line <= place.last && candidates.length === 0; ++line)
        candidates = this.candidatesOn(script, place, line).filter((one) => place.kind !== "function" || isInBody(place, one));
      for (const location of this.entriesOf(place, candidates)) {
        this.entries.set(keyOf(location), { script, places: [...(this.entries.get(keyOf(location))?.places ?? []), place] });
        this.set(location);
      }
    }
  }

  /** V8 compiles each function that it is asked about, so it is asked about one line at a time. @param {Script} script @param {Place} place @param {number} line */
  candidatesOn(script, place, line) {
    return script.stretchesOf(place, line)
      .flatMap(([start, end]) => this.locationsFrom({ scriptId: script.id, ...start }, { end: { scriptId: script.id, ...end } }))
      .flatMap((location) => script.originsOf(location.lineNumber, location.columnNumber ?? 0).map((origin) => ({ ...origin, location })))
      .filter((one) => one.line === line && one.places.includes(place));
  }

  /** Where a function begins, or where a line does in each function that has code on it. @param {Place} place @param {Candidate[]} candidates */
  entriesOf(place, candidates) {
    if (place.kind === "function") return candidates.slice(0, 1).map((one) => one.location);
    let left = candidates.map((one) => one.location);
    const entries = [];
    while (left.length > 0) {
      const [first, ...rest] = left;
      const same = new Set(rest.length === 0 ? [] : this.locationsFrom(first, { restrictToFunction: true }).map(keyOf));
      left = rest.filter((location) => !same.has(keyOf(location)));
      entries.push(first);
    }
    return entries;
  }

  /** @param {Location} location */
  set({ scriptId, lineNumber, columnNumber }) {
    const location = { scriptId, lineNumber, columnNumber };
    if (!this.ids.has(keyOf(location))) this.ids.set(keyOf(location), this.post("Debugger.setBreakpoint", { location })?.breakpointId);
  }

  /** @param {string} key */
  removeIfUnused(key) {
    if (this.exits.has(key) || !this.ids.has(key) || this.entries.get(key)?.places.some((place) => place.isWanted)) return;
    this.post("Debugger.removeBreakpoint", { breakpointId: this.ids.get(key) });
    this.ids.delete(key);
  }

  /** @param {CallFrame[]} frames */
  onPause(frames) {
    const key = keyOf(frames[0].location);
    const functions = frames.map((frame) => keyOf(frame.functionLocation ?? frame.location));
    const entry = this.entries.get(key);
    const { lineNumber, columnNumber = 0 } = frames[0].location;
    Stay.notePause(functions, lineNumber, columnNumber, entry?.places ?? []);
    for (const place of entry?.places ?? []) {
      if (entry === undefined || Stay.isInside(place, functions)) continue;
      const visit = reach([place]);
      if (visit?.mustWait) {
        for (const callback of onHold) callback();
        visit.hear();
      }
      if (visit === undefined && !(place.startsWithLoop && place.isWanted)) continue;
      Stay.begin(place, entry.script, functions, visit);
      this.follow(frames[0], place);
    }
    if (frames[0].returnValue !== undefined) Stay.noteReturn(functions);
    if (Stay.all.length === 0) {
      const exits = this.exits;
      this.exits = new Set();
      for (const exit of exits) this.removeIfUnused(exit);
    }
    this.removeIfUnused(key);
    // An exception passes no breakpoint on its way out.
    if (Stay.all.some((stay) => stay.isRunning)) this.post("Debugger.stepOut");
  }

  /** Stops wherever the frame may leave the place. @param {CallFrame} frame @param {Place} place */
  follow(frame, place) {
    for (const location of this.locationsFrom(frame.functionLocation ?? frame.location, { restrictToFunction: true })) {
      if (place.kind === "function" && Reflect.get(location, "type") !== "return") continue;
      this.exits.add(keyOf(location));
      this.set(location);
    }
  }
}

module.exports = { Breakpoints };
