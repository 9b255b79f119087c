// Keeps breakpoints out of V8's coverage.
//
// To set a breakpoint in a function, V8 compiles it. It then reports blocks for that function even if it never ran, and
// coverage tools count each block as a branch. A function that never ran is normally not compiled.
"use strict";

const { Session } = require("node:inspector");

/** @typedef {import("node:inspector").Profiler.FunctionCoverage} FunctionCoverage */

/** @type {Set<string>} */
const scriptIds = new Set();

/** @param {FunctionCoverage[]} functions @returns {FunctionCoverage[]} */
function asIfUncompiled(functions) {
  return functions.map((one) => (one.ranges[0].count === 0 ? { ...one, isBlockCoverage: false } : one));
}

/** @param {Function} post @param {unknown} session @param {any[]} args */
function apply(post, session, args) {
  const callback = args.at(-1);
  if (args[0] !== "Profiler.takePreciseCoverage" || typeof callback !== "function") return Reflect.apply(post, session, args);
  /** @param {Error | null} error @param {import("node:inspector").Profiler.TakePreciseCoverageReturnType} [answer] */
  const mend = (error, answer) => {
    for (const script of answer?.result ?? []) if (scriptIds.has(script.scriptId)) script.functions = asIfUncompiled(script.functions);
    callback(error, answer);
  };
  return Reflect.apply(post, session, [...args.slice(0, -1), mend]);
}

/** @param {string} scriptId */
function hideCompilingOf(scriptId) {
  scriptIds.add(scriptId);
}

/** Before a test runner takes the method for itself. */
function watchCoverage() {
  Reflect.set(Session.prototype, "post", new Proxy(Session.prototype.post, { apply }));
}

module.exports = { hideCompilingOf, watchCoverage };
