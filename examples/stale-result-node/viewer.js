import { readFile } from "node:fs/promises";

/** Shows the file that was chosen last. */
export class Viewer {
  shown = "";
  #latest = 0;

  /** @param {string} path */
  async choose(path) {
    const choice = ++this.#latest;
    const text = await readFile(path, "utf8");
    if (process.env.VARIANT === "fixed" && choice !== this.#latest) return;
    this.shown = text;
  }
}
