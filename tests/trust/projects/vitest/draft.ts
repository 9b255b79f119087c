import { access } from "node:fs/promises";

export class Draft {
  text = "";

  async save(text: string): Promise<void> {
    await access(".");
    this.text = text;
  }
}
