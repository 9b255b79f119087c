// As much of a browser driver as the test needs: one page in a headless Chromium, through its DevTools pipe.
import { spawn } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { tmpdir } from "node:os";
import { join } from "node:path";

const flags = [
  "--headless",
  "--remote-debugging-pipe",
  `--user-data-dir=${join(tmpdir(), "profile")}`,
  // So that a page in a file may import modules.
  "--allow-file-access-from-files",
  "--disable-gpu",
  "--no-first-run",
  "--disable-background-networking",
  "--disable-component-update",
  "--disable-sync",
  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
  ...(process.getuid?.() === 0 ? ["--no-sandbox"] : []),
];

export async function openPage() {
  const browser = spawn(process.env.CHROMIUM ?? "chromium", flags, {
    stdio: ["ignore", "ignore", "ignore", "pipe", "pipe"],
  });
  const input = /** @type {import("node:stream").Writable} */ (browser.stdio[3]);
  const output = /** @type {import("node:stream").Readable} */ (browser.stdio[4]);
  const messages = new EventEmitter();
  let unfinished = "";
  output.setEncoding("utf8").on("data", (text) => {
    const parts = (unfinished + text).split("\0");
    unfinished = parts.pop() ?? "";
    for (const message of parts.map((part) => JSON.parse(part))) messages.emit(`${message.id ?? message.method}`, message);
  });

  let lastId = 0;
  /** @type {(method: string, params?: object, sessionId?: string) => Promise<any>} */
  const call = async (method, params, sessionId) => {
    input.write(`${JSON.stringify({ id: ++lastId, method, params, sessionId })}\0`);
    const [{ result, error }] = await once(messages, `${lastId}`);
    if (error) throw new Error(`${method}: ${error.message}`);
    return result;
  };
  const { targetId } = await call("Target.createTarget", { url: "about:blank" });
  const { sessionId } = await call("Target.attachToTarget", { targetId, flatten: true });
  return {
    /** @type {(method: string, params?: object) => Promise<any>} */
    send: (method, params) => call(method, params, sessionId),
    /** @param {string} event */
    next: (event) => once(messages, event),
    close: () => Promise.all([once(browser, "close"), void call("Browser.close")]),
  };
}
