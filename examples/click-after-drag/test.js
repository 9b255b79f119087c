// Drags the card with real mouse events, pauses, and clicks it.
import { setTimeout } from "node:timers/promises";

import { around } from "../../fixture/clients/js/point.js";
import { openPage } from "./chromium.js";

const page = await openPage();
await page.send("Page.enable");
const source = `globalThis.MISCUE_URL = ${JSON.stringify(process.env.MISCUE_URL)}`;
await page.send("Page.addScriptToEvaluateOnNewDocument", { source });
const url = new URL(`index.html?${process.env.VARIANT}`, import.meta.url);
await Promise.all([page.next("Page.loadEventFired"), page.send("Page.navigate", { url })]);

/** @type {(type: string, x: number) => Promise<void>} */
const mouse = (type, x) => page.send("Input.dispatchMouseEvent", { type, x, y: 50, button: "left", clickCount: 1 });

await mouse("mousePressed", 50);
await mouse("mouseMoved", 90);
await mouse("mouseReleased", 90);
await setTimeout(150);
await around("clicks", async () => {
  await mouse("mousePressed", 90);
  await mouse("mouseReleased", 90);
});

const { result } = await page.send("Runtime.evaluate", { expression: "document.getElementById('card').textContent" });
console.log(result.value === "open" ? "the card opened" : "the click was swallowed");
await page.close();
