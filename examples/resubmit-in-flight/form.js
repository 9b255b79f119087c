// An order form that empties itself when its order has gone through, and a user who presses Enter twice.
import { setTimeout } from "node:timers/promises";

import { around } from "../../fixture/clients/js/point.js";

const fixed = process.env.VARIANT === "fixed";
const orders = `${process.env.SHOP_URL}/orders`;
const form = { text: "one teapot", isSending: false };

async function submit() {
  // The bug: nothing stops a second submission while the first is still out.
  if (form.text === "" || (fixed && form.isSending)) return;
  form.isSending = true;
  await (await fetch(orders, { method: "POST", body: form.text })).text();
  form.text = "";
  form.isSending = false;
}

const submissions = [submit()];
await setTimeout(200);
await around("second_press", () => void submissions.push(submit()));
await Promise.all(submissions);
console.log(`orders: ${await (await fetch(orders)).text()}`);
