// A card that can be dragged, and that opens when it is clicked.
/* global document, location */
import { around } from "../../fixture/clients/js/browser.js";

const fixed = location.search === "?fixed";
const card = /** @type {HTMLElement} */ (document.getElementById("card"));
let hasMoved = false;
let ignoresClicks = false;

/** @param {PointerEvent} event */
card.onpointerdown = (event) => {
  card.setPointerCapture(event.pointerId);
  hasMoved = false;
  // The bug: without this, the guard also swallows the click of a new press.
  if (fixed) ignoresClicks = false;
};

/** @param {PointerEvent} event */
card.onpointermove = (event) => {
  if (event.buttons === 0) return;
  hasMoved = true;
  card.style.left = `${event.clientX - 50}px`;
};

// The browser follows the end of a drag with a click, which must not open the card.
card.onpointerup = () => {
  if (!hasMoved) return;
  ignoresClicks = true;
  setTimeout(() => around("guard_ends", () => (ignoresClicks = false)), 50);
};

card.onclick = () => {
  if (!ignoresClicks) card.textContent = "open";
};
