// Text that arrives in pieces, of which only the end is kept once it is very long.

import { followingEnd, h } from "../lib/dom.js";
import { outputText } from "../lib/text.js";

const MOST_CHARACTERS = 200_000;
const MOST_PIECES = 2000;
const LEAST_REST_MS = 30;
const REST_FACTOR = 4;

export class Output {
  #length = 0;
  #cut = h("span.cut", "Earlier text is not shown.\n");

  constructor(element) {
    this.element = element;
  }

  /** `stream` becomes the class of the text. */
  add(text, stream = "stdout") {
    const piece = h(`span.${stream}`, outputText(text.slice(-MOST_CHARACTERS)));
    const last = this.element.lastElementChild;
    this.#length += piece.textContent.length;
    if (last?.className === stream && last.textContent.length < MOST_CHARACTERS / 20) {
      last.lastChild.appendData(piece.textContent);
    } else if (piece.lastChild) this.element.append(piece);
    if (text.length > MOST_CHARACTERS) this.element.prepend(this.#cut);
    while (this.#isTooLong()) {
      this.element.prepend(this.#cut);
      this.#length -= this.#cut.nextSibling.textContent.length;
      this.#cut.nextSibling.remove();
    }
  }

  #isTooLong() {
    const pieces = this.element.childElementCount - (this.#cut.parentNode ? 1 : 0);
    return pieces > MOST_PIECES || (pieces > 1 && this.#length > MOST_CHARACTERS);
  }
}

/** Feeds an `Output` from a stream of any speed, and leaves the page most of its time for the reader. */
export class PacedOutput {
  #output;
  #scroller;
  #pieces = [];
  #length = 0;
  #timer = null;
  #rest = LEAST_REST_MS;

  constructor(output, scroller) {
    [this.#output, this.#scroller] = [output, scroller];
  }

  add({ text, stream }) {
    if (!text) return;
    this.#pieces.push({ text, stream });
    this.#length += text.length;
    // What is left is still more than the output keeps, so it says that some is missing.
    while (this.#length - this.#pieces[0].text.length > MOST_CHARACTERS) {
      this.#length -= this.#pieces.shift().text.length;
    }
    this.#timer ??= setTimeout(() => this.draw(), this.#rest);
  }

  draw() {
    clearTimeout(this.#timer);
    const [pieces, began] = [this.#pieces, performance.now()];
    [this.#pieces, this.#length, this.#timer] = [[], 0, null];
    followingEnd(this.#scroller, () => pieces.forEach(({ text, stream }) => this.#output.add(text, stream)));
    this.#rest = Math.max(LEAST_REST_MS, REST_FACTOR * (performance.now() - began));
  }
}

export function textBlock(selector, text) {
  const output = new Output(h(selector));
  output.add(text);
  return output.element;
}
