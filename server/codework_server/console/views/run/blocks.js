// Turns a stretch of a run's events into blocks: what the agent says, its tool calls, and what people told it.

import { fill, h } from "../../lib/dom.js";
import { plain } from "../../lib/wording.js";
import { checkCard } from "../../parts/checks.js";
import { Output, textBlock } from "../../parts/output.js";
import { badge } from "../../parts/pieces.js";
import { ToolCall } from "./tool-call.js";

/** More text than this goes into another block, so that an `Output` has no need to cut any. */
const LONGEST_FLOW = 100_000;

/** The two halves of a call or a message may lie in different stretches, which come in any order. */
export class Pairs {
  #beginnings = new Map();
  #ends = new Map();

  begin(id, finish) {
    if (this.#ends.has(id)) finish(this.#ends.get(id));
    else this.#beginnings.set(id, finish);
    this.#ends.delete(id);
  }

  end(id, event) {
    if (this.#beginnings.has(id)) this.#beginnings.get(id)(event);
    else this.#ends.set(id, event);
    this.#beginnings.delete(id);
  }

  /** Each that still waits is finished with null, and again if its end is read later. */
  abandon() {
    for (const finish of this.#beginnings.values()) finish(null);
  }
}

export class Stretch {
  element = h("div.stretch");
  #pairs;
  /** The block that more text of the same type goes into. */
  #flowing = null;

  constructor(pairs) {
    this.#pairs = pairs;
  }

  add(event) {
    const { type, text = "" } = event;
    switch (type) {
      case "text":
      case "stderr":
        for (let at = 0; at < text.length; at += LONGEST_FLOW)
          this.#flow(type, text.slice(at, at + LONGEST_FLOW));
        return;
      case "tool.call":
        return this.#call(event);
      case "tool.result":
        return this.#pairs.end(event.callId, event);
      case "message.sent":
        return this.#message(event, event.name, event.messageId, "pending");
      case "question.asked":
        return this.#message(event, event.name ? "Approval" : "Question", event.questionId, "waiting");
      case "message.ended":
      case "question.ended":
        return this.#pairs.end(type === "message.ended" ? event.messageId : event.questionId, event);
      case "check.ended":
        return this.#append(
          checkCard({ command: event.name, passed: event.status === "passed", output: text }),
        );
      case "notice":
        return this.#append(h("p.aside", plain(text)));
      case "gap":
        return this.#append(h("p.aside", "Some events are no longer kept."));
      case "iteration.started":
        return event.iteration > 1 && this.#append(h("p.divider", `Iteration ${event.iteration}`));
      case "run.ended":
        return this.#append(h("p.divider", `Run ${event.status}`));
    }
  }

  #call(event) {
    const call = new ToolCall(event);
    this.#append(call.element);
    this.#pairs.begin(event.callId, (result) => (result ? call.finish(result) : call.abandon()));
  }

  #message({ type, text }, who, id, status) {
    const state = h("span", badge(status));
    const body = text && textBlock("div.said", text);
    this.#append(
      h(
        type === "message.sent" ? "div.exchange.sent" : "div.exchange",
        h("p.titled", h("strong", who), state),
        body,
      ),
    );
    this.#pairs.begin(id, (end) => fill(state, end && badge(end.status)));
  }

  #flow(type, text) {
    if (this.#flowing?.type !== type || this.#flowing.length >= LONGEST_FLOW) {
      if (!text.trim()) return;
      const output = new Output(h(type === "text" ? "div.said" : "pre.noise"));
      this.#append(output.element);
      this.#flowing = { type, output, length: 0 };
      text = text.replace(/^\n+/, "");
    }
    this.#flowing.output.add(text);
    this.#flowing.length += text.length;
  }

  #append(block) {
    this.#flowing = null;
    this.element.append(block);
  }
}
