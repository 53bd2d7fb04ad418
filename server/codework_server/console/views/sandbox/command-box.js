// The field for commands at the foot of a sandbox's page, and their output.

import { h } from "../../lib/dom.js";
import { Kept } from "../../lib/kept.js";
import { button } from "../../parts/pieces.js";
import { CommandEntry } from "./command-entry.js";
import { earlierCommands, startCommand } from "./commands.js";

const MOST_COMMANDS = 50;
const MOST_RESTORED = 10;

class CommandBox {
  onFinished = () => {};
  #connection;
  #sandboxId;
  #restored;
  #clearedAt;
  #lastStart = 0;
  /** What the next command begins with, and when the command began that left it. */
  #state = "";
  #stateAt = 0;
  #entries = [];
  #foreground = null;
  #history = [""];
  #recalled = 0;
  #log = h("div.log", { role: "log", "aria-label": "Command output", tabindex: 0 });
  #button = h("button", "Run");
  #input = h("textarea", {
    rows: 1,
    placeholder: "Run a command",
    "aria-label": "Command",
    "data-shortcut": "c",
    autocapitalize: "off",
    spellcheck: "false",
    onkeydown: (event) => this.#onKey(event),
  });

  constructor(connection, sandboxId) {
    [this.#connection, this.#sandboxId] = [connection, sandboxId];
    this.#clearedAt = new Kept(`cleared.${sandboxId}`, 0);
    this.#restored = this.#restore().catch((error) => this.#log.append(h("p.remark", error.message)));
    const onsubmit = (event) => {
      event.preventDefault();
      if (this.#foreground) this.#foreground.stop();
      else this.#run();
    };
    const clear = button("Clear", () => this.#clear(), ".quiet.clear");
    const form = h("form", { onsubmit }, h("span.prompt", "$"), this.#input, clear, this.#button);
    this.element = h("section.command-box", { "aria-label": "Commands" }, this.#log, form);
  }

  #onKey(event) {
    const { value, selectionStart, selectionEnd } = this.#input;
    if (event.isComposing) return;
    if (event.key === "Enter" && !event.shiftKey) this.#run();
    else if (event.key === "c" && event.ctrlKey && this.#foreground && selectionStart === selectionEnd)
      this.#foreground.stop();
    else if (event.key === "ArrowUp" && !value.slice(0, selectionStart).includes("\n")) this.#recall(-1);
    else if (event.key === "ArrowDown" && !value.slice(selectionEnd).includes("\n")) this.#recall(1);
    else if (event.key === "Escape") this.element.closest("main").focus();
    else return;
    event.preventDefault();
  }

  /** Past the last command is the one that was being typed. */
  #recall(step) {
    const index = this.#recalled + step;
    if (index < 0 || index >= this.#history.length) return;
    this.#history[this.#recalled] = this.#input.value;
    this.#recalled = index;
    this.#input.value = this.#history[index];
  }

  #clear() {
    this.#keep((entry) => !entry.hasEnded);
    this.#clearedAt.value = this.#lastStart;
    this.#input.focus();
  }

  #keep(isWanted) {
    for (const entry of this.#entries) if (!isWanted(entry)) entry.element.remove();
    this.#entries = this.#entries.filter(({ element }) => element.parentNode);
  }

  async #run() {
    const text = this.#input.value;
    if (this.#foreground || !text.trim()) return;
    this.#input.value = "";
    const start = () => startCommand(this.#connection, this.#sandboxId, text, this.#state);
    const entry = this.#add(text, this.#restored.then(start));
    this.#setForeground(entry);
    await this.#restored;
    this.#log.append(entry.element); // Below the earlier commands, which may have come meanwhile.
    await this.#follow(entry);
    this.onFinished();
  }

  /** Shows what earlier visits ran. A command that was cleared away is still read, for its state. */
  async #restore() {
    const earlier = await earlierCommands(this.#connection, this.#sandboxId);
    const wanted = earlier.filter(({ running }, index) => running || index >= earlier.length - MOST_RESTORED);
    for (const info of wanted) {
      const entry = this.#add(info.command, Promise.resolve(info));
      if (info.running) {
        if (!this.#foreground) this.#setForeground(entry);
        this.#follow(entry).then(() => this.onFinished());
      } else {
        if (info.startedAt <= this.#clearedAt.value) this.#keep((each) => each !== entry);
        await this.#follow(entry);
      }
    }
  }

  #add(text, started) {
    const entry = new CommandEntry(this.#connection, text, started);
    started.then(({ startedAt }) => (this.#lastStart = Math.max(this.#lastStart, startedAt))).catch(() => {});
    this.#history.splice(-1, 1, text, "");
    this.#recalled = this.#history.length - 1;
    this.#entries.push(entry);
    this.#log.append(entry.element);
    const newest = this.#entries.slice(-MOST_COMMANDS);
    this.#keep((each) => newest.includes(each) || !each.hasEnded);
    this.#log.scrollTop = this.#log.scrollHeight;
    return entry;
  }

  #setForeground(entry) {
    this.#foreground = entry;
    this.#button.textContent = entry ? "Stop" : "Run";
  }

  async #follow(entry) {
    const leaveForeground = () => this.#foreground === entry && this.#setForeground(null);
    await entry.follow(this.#log, (state, startedAt) => {
      if (startedAt >= this.#stateAt) [this.#state, this.#stateAt] = [state, startedAt];
      leaveForeground();
    });
    leaveForeground();
  }
}

/** A sandbox keeps its box while the reader looks elsewhere. */
export function commandBoxFor({ connection, commandBoxes }, { sandboxId, createdAt }) {
  const key = `${sandboxId} ${createdAt}`;
  if (!commandBoxes.has(key)) commandBoxes.set(key, new CommandBox(connection, sandboxId));
  return commandBoxes.get(key);
}
