// A run's transcript. It opens near its end, follows what comes, and reads what is earlier on demand.

import { fill, followingEnd, h, scrollerOf } from "../../lib/dom.js";
import { outputText } from "../../lib/text.js";
import { actionButton } from "../../parts/dialog.js";
import { button } from "../../parts/pieces.js";
import { Pairs, Stretch } from "./blocks.js";

const STRETCH_EVENTS = 1000;
/** Of a run that is watched for long. What is dropped can be read again. */
const MOST_STRETCHES = 5;
const LONGEST_PROMPT = 20_000;
const WAIT_MS = 60_000;

function promptQuote(prompt) {
  const text = outputText(prompt.trim());
  const rest =
    text.length > LONGEST_PROMPT && button("Show the whole prompt", () => fill(quote, text), ".more");
  const quote = h("blockquote", { "aria-label": "Prompt", tabindex: 0 }, text.slice(0, LONGEST_PROMPT), rest);
  return text && quote;
}

export class Transcript {
  element = h("div.panel", { tabindex: 0 });
  #log = h("div.transcript", { role: "log", "aria-label": "Transcript" });
  #pairs = new Pairs();
  #read;
  #ended = false;
  /** The events after `#gap.from`, up to `#gap.to`, are not shown. The first event is the prompt. */
  #gap = { from: 1, to: 1 };
  #opener = h(
    "div.earlier",
    actionButton("Read from the start", () => this.#fillGap(true), ".more"),
    actionButton("Show earlier events", () => this.#fillGap(false), ".more"),
  );
  #filling = Promise.resolve();

  /** `read` calls `events.read` for the run. */
  constructor(read) {
    this.#read = read;
  }

  /** Calls `onNews` after each batch of events, and returns after the last. */
  async follow(onNews) {
    const { events, lastSeq } = await this.#read({ limit: 1, waitMs: WAIT_MS });
    let after = (this.#gap.to = Math.max(1, lastSeq - STRETCH_EVENTS));
    fill(this.element, promptQuote(events[0]?.text ?? ""), this.#log);
    if (after > 1) this.#log.append(this.#opener);
    const live = [];
    // Events are stored, so after a restart the same `after` goes on with none missed or repeated.
    while (!this.#ended) {
      const page = await this.#read({ after, waitMs: WAIT_MS });
      followingEnd(this.element, () => {
        if (live.length === 0 || after - live.at(-1).after >= STRETCH_EVENTS) {
          live.push({ after, stretch: new Stretch(this.#pairs) });
          this.#log.append(live.at(-1).stretch.element);
        }
        for (const event of page.events) live.at(-1).stretch.add(event);
      });
      [after, this.#ended] = [page.events.at(-1)?.seq ?? after, page.ended];
      if (live.length > MOST_STRETCHES && this.#gap.to === live[0].after)
        this.#drop(live.shift(), live[0].after);
      onNews(page.events);
    }
    this.#pairs.abandon();
  }

  #drop({ stretch }, upTo) {
    stretch.element.replaceWith(this.#opener);
    this.#gap.to = upTo;
  }

  /** One at a time, since each changes the gap that the next one reads. */
  #fillGap(fromStart) {
    const filled = this.#filling.then(() => this.#readStretch(fromStart));
    this.#filling = filled.catch(() => {});
    return filled;
  }

  async #readStretch(fromStart) {
    const { from, to } = this.#gap;
    const first = fromStart ? from : Math.max(from, to - STRETCH_EVENTS);
    const [last, events] = [Math.min(to, first + STRETCH_EVENTS), []];
    for (let after = first; after < last; after = events.at(-1).seq) {
      events.push(...(await this.#read({ after, limit: last - after })).events);
    }
    if (this.#gap.to !== to) return this.#readStretch(fromStart);
    const [stretch, scroller] = [new Stretch(this.#pairs), scrollerOf(this.element)];
    for (const event of events) stretch.add(event);
    if (this.#ended) this.#pairs.abandon();
    const below = scroller.scrollHeight - scroller.scrollTop;
    this.#opener[fromStart ? "before" : "after"](stretch.element);
    this.#gap = fromStart ? { from: last, to } : { from, to: first };
    if (fromStart) this.#opener.firstChild.textContent = "Read on";
    if (this.#gap.from >= this.#gap.to) {
      this.#opener.remove();
      this.element.focus({ preventScroll: true });
    }
    if (!fromStart) scroller.scrollTop = scroller.scrollHeight - below;
  }
}
