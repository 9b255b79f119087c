// Wraps the asynchronous functions of Node's core. A call is gated only if the line of an "await" point is on its stack.
"use strict";

const { syncBuiltinESMExports } = require("node:module");
const { promisify } = require("node:util");
const gates = require("./gates.cjs");
const { Call } = require("./lanes.cjs");
const { callSites, pathOf } = require("./scripts.cjs");
const { gateTimer, laneOf, noteCleared } = require("./timers.cjs");

/** @typedef {InstanceType<typeof import("./scripts.cjs").Script>} Script */
/** @typedef {(call: InstanceType<typeof Call>, start: (args: any[]) => any, args: any[]) => any} Gate */

/** By path. @type {Map<string, Script>} */
const scripts = new Map();
/** Inside a wrapped function, which may call others. */
let isStarting = false;

/** The innermost first. @param {Function} below */
function placesOnStack(below) {
  const sites = callSites(below);
  // Node's own steps are parts of a call that the program has made.
  const caller = sites[0]?.getFileName() ?? "";
  if (caller.startsWith("node:") && caller !== "node:internal/util") return [];
  const places = sites.flatMap((site) => {
    const script = scripts.get(pathOf(site.getScriptNameOrSourceURL() ?? ""));
    const origins = script?.originsOf((site.getLineNumber() ?? 0) - 1, (site.getColumnNumber() ?? 0) - 1) ?? [];
    return origins.flatMap(({ places, line }) => places.filter((place) => place.kind === "await" && place.line === line));
  });
  return [...new Set(places)].filter((place) => place.isWanted);
}

/** @param {Function} original @param {Gate} gate @param {(result: any) => any} [afterwards] For every call. */
function wrapped(original, gate, afterwards = (result) => result) {
  /** @this {unknown} @param {any[]} args */
  function wrapper(...args) {
    const start = (/** @type {any[]} */ given) =>
      afterwards(new.target ? Reflect.construct(original, given, new.target) : Reflect.apply(original, this, given));
    const places = isStarting || scripts.size === 0 ? [] : placesOnStack(wrapper);
    if (places.length === 0) return start(args);
    isStarting = true;
    try {
      return gate(new Call(places), start, args);
    } finally {
      isStarting = false;
    }
  }
  const { prototype, ...properties } = /** @type {any} */ (Object.getOwnPropertyDescriptors(original));
  const custom = properties[promisify.custom];
  if (custom?.value) custom.value = custom.value === original ? wrapper : wrapped(custom.value, gates.gatePromise);
  if (prototype) wrapper.prototype = prototype.value;
  delete properties.arguments;
  delete properties.caller;
  return Object.setPrototypeOf(Object.defineProperties(wrapper, properties), Object.getPrototypeOf(original));
}

/** @param {any} owner @param {string[]} names @param {Gate} gate @param {(result: any) => any} [afterwards] */
function wrap(owner, names, gate, afterwards) {
  for (const name of names) if (typeof owner[name] === "function") Reflect.set(owner, name, wrapped(owner[name], gate, afterwards));
}

/** For a class that is costly or impossible to get before the program does. @param {string[]} names */
function wrapMethodsOfResult(names) {
  let isWrapped = false;
  return (/** @type {Promise<object>} */ promise) => isWrapped ? promise : promise.then((result) => {
    if (!isWrapped) wrap(Object.getPrototypeOf(result), names, gates.gatePromise);
    isWrapped = true;
    return result;
  });
}

/** The functions that have a twin which blocks. @param {object} module */
function asynchronousIn(module) {
  return Object.keys(module).filter((name) => `${name}Sync` in module);
}

function wrapTimers() {
  const timers = require("node:timers");
  for (const name of /** @type {const} */ (["setTimeout", "setInterval", "setImmediate"])) {
    wrap(timers, [name], gateTimer(name));
    Reflect.set(globalThis, name, timers[name]);
    wrap(require("node:timers/promises"), [name], (call, start, args) =>
      gates.delayed(Object.assign(call, { isTimer: true }), start(args), laneOf(name)));
  }
  for (const name of /** @type {const} */ (["clearTimeout", "clearInterval", "clearImmediate"])) {
    const apply = (/** @type {Function} */ clear, /** @type {unknown} */ self, /** @type {unknown[]} */ args) => {
      noteCleared(args[0]);
      return Reflect.apply(clear, self, args);
    };
    for (const owner of [timers, globalThis]) Reflect.set(owner, name, new Proxy(owner[name], { apply }));
  }
}

function wrapFiles() {
  const fs = require("node:fs");
  wrap(fs, asynchronousIn(fs), gates.gateCallback);
  wrap(fs, ["createReadStream"], gates.gateStream);
  wrap(fs, ["createWriteStream"], gates.gateEmitter("finish"));
  wrap(fs, ["watch"], gates.gateEmitter("change"));
  wrap(fs.promises, Object.keys(fs.promises).filter((name) => name !== "open"), gates.gatePromise);
  const ofHandles = ["appendFile", "datasync", "read", "readFile", "readv", "stat", "sync", "truncate", "write", "writeFile", "writev"];
  wrap(fs.promises, ["open"], gates.gatePromise, wrapMethodsOfResult(ofHandles));
}

function wrapNetwork() {
  for (const module of [require("node:http"), require("node:https")]) {
    wrap(module, ["get", "request"], gates.gateRequest);
    wrap(module, ["createServer"], gates.gateServer("request"));
  }
  const net = require("node:net");
  for (const module of [net, require("node:tls")]) wrap(module, ["connect", "createConnection"], gates.gateStream);
  wrap(net, ["createServer"], gates.gateServer("connection"));
  const dns = require("node:dns");
  const lookups = Object.keys(dns).filter((name) => /^(lookup|resolve|reverse)/.test(name));
  wrap(dns, lookups, gates.gateCallback);
  wrap(dns.promises, lookups, gates.gatePromise);
  wrap(globalThis, ["fetch"], gates.gateFetch, wrapMethodsOfResult(["arrayBuffer", "blob", "bytes", "json", "text"]));
}

function wrapWorkers() {
  wrap(require("node:child_process"), ["exec", "execFile", "fork", "spawn"], gates.gateChild);
  wrap(require("node:worker_threads"), ["Worker"], gates.gateEmitter("message", "exit"));
  for (const module of [require("node:crypto"), require("node:zlib")]) wrap(module, asynchronousIn(module), gates.gateCallback);
  wrap(require("node:crypto"), ["randomBytes"], gates.gateCallback);
}

wrapTimers();
wrapFiles();
wrapNetwork();
wrapWorkers();
syncBuiltinESMExports();

/** @param {Script} script */
function watch(script) {
  if (script.places.some((place) => place.kind === "await")) scripts.set(script.path, script);
}

module.exports = { watch };
