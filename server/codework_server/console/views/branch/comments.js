// A reviewer's comments on lines of a branch. They are kept in this browser until they are sent.

import { fill, h } from "../../lib/dom.js";
import { Kept } from "../../lib/kept.js";
import { nameText } from "../../lib/text.js";
import { textArea } from "../../parts/fields.js";
import { button } from "../../parts/pieces.js";

const LONGEST_QUOTE = 300;

function whereIs({ path, kind, before, after }) {
  return kind === "deleted" ? `${path}, deleted line ${before}` : `${path}:${after}`;
}

export class Comments extends EventTarget {
  #kept;

  constructor({ repository, branch }) {
    super();
    this.#kept = new Kept(`comments.${repository} ${branch}`, {});
  }

  get count() {
    return Object.keys(this.#kept.value).length;
  }

  /** All of them as one message, in the order of files and lines. */
  get message() {
    const inOrder = Object.values(this.#kept.value).sort((one, other) =>
      one.where.localeCompare(other.where, "en", { numeric: true }),
    );
    const parts = inOrder.map(({ where, quote, text }) => `${where}\n> ${quote}\n${text}`);
    return parts.length > 0
      ? ["Please address these review comments, and commit the result.", ...parts].join("\n\n")
      : "";
  }

  clear() {
    this.#store({});
  }

  #store(all) {
    this.#kept.value = all;
    this.dispatchEvent(new Event("change"));
  }

  /** Makes a drawn line of a diff take a comment. Returns the line with the place for it. */
  attach(path, row, line) {
    const [where, quote] = [whereIs({ path, ...row }), row.text.slice(0, LONGEST_QUOTE)];
    // After a new commit, a comment whose line has changed is still sent, but not shown under another.
    const [key, slot] = [`${where} ${quote}`, h("div.comment")];
    const save = (text) => {
      const { [key]: _, ...others } = this.#kept.value;
      this.#store(text.trim() ? { ...others, [key]: { where, quote, text: text.trim() } } : others);
    };
    const close = () => {
      fill(slot);
      opener.focus();
    };
    const open = () => {
      const oninput = () => save(area.value);
      const onkeydown = ({ key: pressed }) =>
        pressed === "Escape" && (area.value.trim() ? opener.focus() : close());
      const attributes = {
        rows: 1,
        placeholder: "A comment for the agent",
        "aria-label": `Comment on ${nameText(where)}`,
        oninput,
        onkeydown,
      };
      const area = textArea("comment", attributes, this.#kept.value[key]?.text);
      const remove = () => {
        save("");
        close();
      };
      fill(slot, h("div.compose", area, button("Remove", remove, ".quiet")));
    };
    const onclick = () => {
      if (!slot.firstChild) open();
      slot.querySelector("textarea").focus();
    };
    const label = `Add a comment on ${nameText(where)}`;
    const opener = h("button.opener", {
      type: "button",
      tabindex: -1,
      "data-stop": true,
      "aria-label": label,
      onclick,
    });
    line.append(opener);
    if (this.#kept.value[key]) open();
    return h("div", line, slot);
  }
}
