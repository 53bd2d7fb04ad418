// One call of a tool in a transcript, folded until it is wanted.

import { fill, h } from "../../lib/dom.js";
import { changeRows } from "../../lib/patch.js";
import { nameText } from "../../lib/text.js";
import { diffRows, tally } from "../../parts/diff.js";
import { textBlock } from "../../parts/output.js";
import { badge } from "../../parts/pieces.js";

/** The members of a tool's input that say most about the call. */
const SUBJECTS = ["command", "cmd", "path", "file_path", "filePath", "pattern", "query", "question"];
const LONGEST_SUBJECT = 200;

const subjectOf = (input) => SUBJECTS.map((key) => input?.[key]).find((value) => typeof value === "string");

export function inputText(input) {
  const subject = subjectOf(input);
  return subject !== undefined && Object.keys(input).length === 1 ? subject : JSON.stringify(input, null, 2);
}

export class ToolCall {
  #input;
  #result = null;
  #state = h("span", badge("running"));
  #body = h("div.body");

  constructor({ name = "tool", input = {} }) {
    this.#input = input;
    const brief = nameText((subjectOf(input) ?? JSON.stringify(input)).slice(0, LONGEST_SUBJECT));
    const summary = h("summary", h("strong", nameText(name)), h("span.subject", brief), this.#state);
    this.element = h("details.card.tool", { ontoggle: () => this.#draw() }, summary, this.#body);
  }

  finish(result) {
    this.#result = { ...result, rows: result.change && changeRows(result.change) };
    fill(this.#state, result.isError ? badge("failed") : result.change && tally(this.#result.rows));
    this.#draw();
  }

  abandon() {
    fill(this.#state, badge("unfinished"));
  }

  #draw() {
    if (!this.element.open) return;
    const result = this.#result;
    const texts = () => [
      textBlock("pre.input", inputText(this.#input)),
      result && textBlock("pre", result.text || "No output."),
    ];
    fill(this.#body, result?.rows ? diffRows(result.rows) : texts());
  }
}
