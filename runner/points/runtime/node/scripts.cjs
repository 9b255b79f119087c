// Finds the places in a script that V8 has compiled, through its source map if it has one.
"use strict";

const { readFileSync } = require("node:fs");
const { SourceMap } = require("node:module");
const { basename, dirname, resolve } = require("node:path");
const { fileURLToPath } = require("node:url");

/** @typedef {import("./keeper.cjs").Place} Place */
/** @typedef {{places: Place[], line: number, column: number}} Origin A position in a file that has places. */
/** @typedef {{lineNumber: number, columnNumber: number}} Position */
/** @typedef {[Position, Position]} Stretch Its start, and the position after its end. */

/** @type {Map<string, Place[]>} */
const placesByPath = new Map();

/** @param {string} path @param {Set<string>} orders */
function placesIn(path, orders) {
  if (!orders.has(basename(path))) return [];
  if (!placesByPath.has(path)) placesByPath.set(path, require("./keeper.cjs").askForPlaces(path));
  return placesByPath.get(path) ?? [];
}

/** @param {string} url */
function pathOf(url) {
  return url.startsWith("file:///") ? fileURLToPath(url) : url;
}

/**
 * @param {string} url
 * @param {string} path The script's.
 * @returns {[import("node:module").SourceMapPayload, string] | []} The map, and the folder that its sources start from.
 */
function readMap(url, path) {
  try {
    if (url.startsWith("data:")) {
      const data = url.slice(url.indexOf(",") + 1);
      const text = url.includes(";base64,") ? Buffer.from(data, "base64").toString() : decodeURIComponent(data);
      return [JSON.parse(text), dirname(path)];
    }
    const file = resolve(dirname(path), pathOf(url));
    return [JSON.parse(readFileSync(file, "utf8")), dirname(file)];
  } catch {
    // A package often names a map that it does not ship.
    return [];
  }
}

class Script {
  /** The places of each source of the map, by the name that it has there. @type {Map<string, Place[]>} */
  mapped = new Map();
  /** Those in the very text that runs. @type {Place[]} */
  own = [];
  /** @type {import("node:module").SourceMap | undefined} */
  map;

  /** @param {import("node:inspector").Debugger.ScriptParsedEventDataType} parsed */
  constructor(parsed) {
    this.id = parsed.scriptId;
    this.path = pathOf(parsed.url);
    this.lastLine = parsed.endLine;
  }

  get places() {
    return [...this.own, ...[...this.mapped.values()].flat()];
  }

  /** The stretches of the script that stand for each line with places, by its source and number. @type {Map<string, Stretch[]> | undefined} */
  stretches;

  /** @param {Place} place @param {number} line @returns {Stretch[]} */
  stretchesOf(place, line) {
    if (this.own.includes(place)) return [[{ lineNumber: line - 1, columnNumber: 0 }, { lineNumber: line, columnNumber: 0 }]];
    const source = [...this.mapped].find(([, places]) => places.includes(place))?.[0];
    return (this.stretches ??= this.readStretches()).get(`${source}:${line}`) ?? [];
  }

  /** A map can only be asked for the entry at or before a position, so this goes through it from its end. */
  readStretches() {
    /** @type {Map<string, Stretch[]>} */
    const stretches = new Map();
    let end = { lineNumber: this.lastLine + 1, columnNumber: 0 };
    for (let last = ""; ; ) {
      const entry = /** @type {Partial<import("node:module").SourceMapping>} */ (this.map?.findEntry(end.lineNumber, end.columnNumber - 1));
      if (entry.generatedLine === undefined) return stretches;
      const start = { lineNumber: entry.generatedLine, columnNumber: entry.generatedColumn ?? 0 };
      const key = `${entry.originalSource}:${(entry.originalLine ?? 0) + 1}`;
      const known = stretches.get(key) ?? [];
      if (key === last) known[0][0] = start;
      else stretches.set(key, [[start, end], ...known]);
      [end, last] = [start, key];
    }
  }

  /** Both numbers count from 0, as V8's do. @param {number} line @param {number} column @returns {Origin[]} */
  originsOf(line, column) {
    const origins = [{ places: this.own, line: line + 1, column }];
    const entry = /** @type {Partial<import("node:module").SourceMapping>} */ (this.map?.findEntry(line, column) ?? {});
    const places = this.mapped.get(entry.originalSource ?? "");
    // What a compiler has added has no entry, and gets that of a line before it.
    if (places !== undefined && entry.generatedLine === line)
      origins.push({ places, line: (entry.originalLine ?? 0) + 1, column: entry.originalColumn ?? 0 });
    return origins;
  }
}

/**
 * Returns nothing if it has no places.
 * @param {import("node:inspector").Debugger.ScriptParsedEventDataType} parsed
 * @param {Set<string>} orders
 */
function readScript(parsed, orders) {
  const { url, sourceMapURL } = parsed;
  const isLibrary = url.includes("/node_modules/") && !orders.has("/libraries");
  if (isLibrary || !(url.startsWith("/") || url.startsWith("file:///"))) return undefined;
  const script = new Script(parsed);
  const [payload, folder = ""] = sourceMapURL ? readMap(sourceMapURL, script.path) : [];
  let isTransformed = false;
  for (const source of payload?.sources?.filter(Boolean) ?? []) {
    const path = resolve(folder, pathOf(payload?.sourceRoot ?? ""), pathOf(source));
    isTransformed ||= basename(path) === basename(script.path);
    if (placesIn(path, orders).length > 0) script.mapped.set(source, placesIn(path, orders));
  }
  if (payload !== undefined && script.mapped.size > 0) script.map = new SourceMap(payload);
  if (!isTransformed) script.own = placesIn(script.path, orders);
  return script.places.length > 0 ? script : undefined;
}

/** The frames of the caller of `below`, with those of the async functions that await it. @param {Function} below */
function callSites(below) {
  const { prepareStackTrace, stackTraceLimit } = Error;
  // Deeper than a test runner's frames and a recursion of the user's together.
  Object.assign(Error, { stackTraceLimit: 200, prepareStackTrace: (/** @type {Error} */ _, /** @type {unknown} */ sites) => sites });
  /** @type {{stack: NodeJS.CallSite[]}} */
  const holder = { stack: [] };
  Error.captureStackTrace(holder, below);
  const sites = holder.stack;
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  return sites;
}

module.exports = { Script, callSites, pathOf, readScript };
