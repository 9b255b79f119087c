// The ways in which Node hands a result to the program, each with a lane put in front of it.
"use strict";

const { Lane } = require("./lanes.cjs");

/** @typedef {import("./calls.cjs").Gate} Gate */
/** @typedef {InstanceType<typeof import("./lanes.cjs").Call>} Call */

/** Gives an object a method that no listing of its keys shows. @param {object} owner @param {string} name @param {unknown} value */
function shadow(owner, name, value) {
  Object.defineProperty(owner, name, { value, writable: true, configurable: true });
}

/** @type {Gate} */
function gateCallback(call, start, args) {
  const callback = args.at(-1);
  if (typeof callback !== "function") return start(args);
  const result = start([...args.slice(0, -1), (/** @type {unknown[]} */ ...values) => {
    call.close();
    new Lane().push(call, () => callback(...values));
  }]);
  call.expect();
  return result;
}

/** @param {Call} call @param {any} promise @param {InstanceType<typeof Lane>} lane */
function delayed(call, promise, lane = new Lane()) {
  if (!(promise instanceof Promise)) return promise;
  call.expect();
  const gated = new Promise((resolve, reject) => {
    const through = (/** @type {(value: unknown) => void} */ settle) => (/** @type {unknown} */ value) => {
      call.close();
      lane.push(call, () => settle(value), true);
    };
    promise.then(through(resolve), through(reject));
  });
  return "child" in promise ? Object.assign(gated, { child: promise.child }) : gated;
}

/** @type {Gate} */
function gatePromise(call, start, args) {
  return delayed(call, start(args));
}

/**
 * @param {any} emitter
 * @param {Call} call
 * @param {InstanceType<typeof Lane>} lane
 * @param {string[]} deliveries The events that are results. "close" and "error" keep their place among them.
 * @param {(...values: any[]) => void} [prepare] Is shown each result as it comes.
 */
function gateEvents(emitter, call, lane, deliveries, prepare) {
  const { emit } = emitter;
  shadow(emitter, "emit", (/** @type {string} */ event, /** @type {unknown[]} */ ...values) => {
    const isDelivery = deliveries.includes(event);
    if (!isDelivery && !["close", "error", "ready"].includes(event)) return emit.call(emitter, event, ...values);
    if (event === "close" || event === "exit") call.close();
    if (isDelivery) prepare?.(...values);
    const isHeard = emitter.listenerCount(event) > 0;
    lane.push(isDelivery ? call : undefined, () => emit.call(emitter, event, ...values));
    return isHeard;
  });
  return emitter;
}

/** Each chunk of a readable stream is a delivery, and so is its end. @param {any} stream @param {Call} call @param {InstanceType<typeof Lane>} lane */
function gateChunks(stream, call, lane) {
  const { push, destroy } = stream;
  let hasEnded = false;
  shadow(stream, "push", (/** @type {unknown} */ chunk, /** @type {unknown} */ encoding) => {
    let wantsMore = true;
    if (chunk === null) call.close();
    lane.push(hasEnded ? undefined : call, () => (wantsMore = push.call(stream, chunk, encoding)));
    hasEnded ||= chunk === null;
    return wantsMore;
  });
  // A connection breaks only after all that came on it.
  shadow(stream, "destroy", (/** @type {any[]} */ ...args) => {
    if (args[0]?.code !== "ECONNRESET") return destroy.apply(stream, args);
    lane.push(undefined, () => destroy.apply(stream, args));
    return stream;
  });
}

/** @param {string[]} deliveries @returns {Gate} */
function gateEmitter(...deliveries) {
  return (call, start, args) => gateEvents(start(args), call.expect(), new Lane(), deliveries);
}

/** A socket, or a file that is read. @type {Gate} */
function gateStream(call, start, args) {
  const stream = start(args);
  const lane = new Lane();
  gateChunks(stream, call.expect(), lane);
  return gateEvents(stream, call, lane, ["connect", "secureConnect", "error"]);
}

/** @type {Gate} */
function gateRequest(call, start, args) {
  const lane = new Lane();
  return gateEvents(start(args), call.expect(), lane, ["response", "upgrade", "connect", "error"], (response, socket) => {
    if (!(response instanceof Error) && socket === undefined) gateChunks(response, call, lane);
  });
}

/** @param {string} event The one that brings a request or a connection. @returns {Gate} */
function gateServer(event) {
  return (call, start, args) => {
    const server = start(args);
    const { emit } = server;
    shadow(server, "emit", (/** @type {string} */ name, /** @type {any[]} */ ...values) => {
      if (name !== event) return emit.call(server, name, ...values);
      const lane = new Lane();
      gateChunks(values[0], call, lane);
      lane.push(call, () => emit.call(server, name, ...values));
      return true;
    });
    return server;
  };
}

/** @type {Gate} */
function gateChild(call, start, args) {
  if (typeof args.at(-1) === "function") return gateCallback(call, start, args);
  const child = start(args);
  for (const stream of child.stdio?.slice(1) ?? []) if (stream) gateChunks(stream, call, new Lane());
  return gateEvents(child, call.expect(), new Lane(), ["message", "exit"]);
}

/** The response's body is read through a stream of ours. @param {Call} call @param {Response} response */
function withGatedBody(call, response) {
  const reader = response.body?.getReader();
  if (reader === undefined) return response;
  const body = new ReadableStream({
    async pull(controller) {
      const { done, value } = await delayed(call, reader.read());
      if (done) controller.close();
      else controller.enqueue(value);
    },
    cancel: (reason) => reader.cancel(reason),
  });
  const copy = new Response(body, response);
  for (const name of /** @type {const} */ (["url", "redirected", "type", "headers"])) shadow(copy, name, response[name]);
  return copy;
}

/** @type {Gate} */
function gateFetch(call, start, args) {
  return delayed(call, start(args)).then((/** @type {Response} */ response) => withGatedBody(call, response));
}

module.exports = {
  delayed, gateCallback, gateChild, gateEmitter, gateFetch, gatePromise, gateRequest, gateServer, gateStream,
};
