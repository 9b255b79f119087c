// Drives a CLI that plays one turn and exits.
import { prompt, unknownUuid } from "../cases.js";

/** @import { Event } from "../conversation.js" */
/** @import { Subject } from "../stage.js" */

/** It has nobody to ask for approval. */
export const skips = ["allow", "deny"];

/**
 * @param {object} cli
 * @param {string[]} cli.args
 * @param {(session: string) => string[]} cli.resume
 * @param {(event: Event) => string | undefined} cli.sessionIn
 * @param {string} [cli.unknown] a session that does not exist
 * @returns {Subject["drive"]}
 */
export function oneShot({ args, resume, sessionIn, unknown = unknownUuid }) {
  return async (stage, client) => {
    if (client === "resume") await stage.start(["--version"]).end();
    const call = stage.start(client === "resume-unknown" ? [...args, ...resume(unknown)] : args);
    const ended = call.end(prompt);
    if (client === "interrupt" || client === "terminate") {
      await call.next(sessionIn);
      await stage.held();
      await call.stop(client === "interrupt" ? "SIGINT" : "SIGTERM");
    }
    await ended;
    if (client !== "resume") return;
    await stage.between();
    await stage.start([...args, ...resume(String(sessionIn(await call.next(sessionIn))))]).end("Go on.");
  };
}
