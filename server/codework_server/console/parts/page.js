// The skeleton of a view that shows one thing and follows it.

import { poll } from "../daemon/polling.js";
import { fill, h } from "../lib/dom.js";
import { unavailable } from "./pieces.js";

/**
 * Shows `parts` once `read` has given the thing, which `draw` then gets at each reading.
 * Returns the element, and a function that asks for a reading now.
 */
export function livePage({ connection }, { noun, parts, read, draw, ms, signal }) {
  const element = h("div.view");

  async function update() {
    try {
      draw(await read());
      if (element.firstChild !== parts[0]) fill(element, parts);
    } catch (error) {
      if (element.lastChild?.dataset.error === error.message) return;
      const isGone = error.kind?.endsWith("_not_found");
      fill(element, unavailable(`This ${noun} ${isGone ? "is gone" : "cannot be shown"}`, error));
    }
  }

  return { element, refresh: poll(connection, update, { ms, signal }) };
}
