// The field for commands at the foot of a sandbox's page, and their output.

import { followingEnd, h } from "../../lib/dom.js";
import { Kept } from "../../lib/kept.js";
import { Output, PacedOutput } from "../../parts/output.js";
import { button } from "../../parts/pieces.js";
import { earlierCommands, followCommand, startCommand } from "./commands.js";

const MOST_COMMANDS = 50;
const MOST_RESTORED = 10;
/** A command that still runs this long after its script has ended has left jobs in the background. */
const BACKGROUND_MS = 500;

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
    [this.#connection, this.#sandboxId, this.#clearedAt] = [
      connection,
      sandboxId,
      new Kept(`cleared.${sandboxId}`, 0),
    ];
    this.#restored = this.#restore().catch((error) => this.#log.append(h("p.remark", error.message)));
    const onsubmit = (event) => {
      event.preventDefault();
      if (this.#foreground) this.#stop();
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
      this.#stop();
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
    for (const entry of [...this.#log.children])
      if (!entry.querySelector("button") && entry !== this.#foreground?.entry) entry.remove();
    this.#clearedAt.value = this.#lastStart;
    this.#input.focus();
  }

  /** If this call is lost, the command is seen to go on. */
  async #stop(command = this.#foreground) {
    command.isStopped = true;
    await command.started
      .then(({ processId }) => this.#connection.call("process.kill", { processId }))
      .catch(() => {});
  }

  #run() {
    const text = this.#input.value;
    if (this.#foreground || !text.trim()) return;
    this.#input.value = "";
    const started = this.#restored.then(() =>
      startCommand(this.#connection, this.#sandboxId, text, this.#state),
    );
    this.#show(text, started).then(() => this.onFinished());
  }

  /** Shows what earlier visits ran. A command that was cleared away is still read, for its state. */
  async #restore() {
    const earlier = await earlierCommands(this.#connection, this.#sandboxId);
    const wanted = earlier.filter(({ running }, index) => running || index >= earlier.length - MOST_RESTORED);
    for (const info of wanted) {
      const isHidden = !info.running && info.startedAt <= this.#clearedAt.value;
      const shown = this.#show(info.command, Promise.resolve(info), { isHidden, isRestored: true });
      if (info.running) shown.then(() => this.onFinished());
      else await shown;
    }
  }

  #setForeground(command) {
    this.#foreground = command;
    this.#button.textContent = command ? "Stop" : "Run";
  }

  /** Follows one command until it has ended, and so have the jobs that it left in the background. */
  async #show(text, started, { isHidden = false, isRestored = false } = {}) {
    const output = new Output(h("pre"));
    const [paced, entry] = [
      new PacedOutput(output, this.#log),
      h("div", h("pre.command", text), output.element),
    ];
    const command = { entry, started, isStopped: false };
    const stopper = button("Stop its background jobs", () => this.#stop(command), ".link");
    const typed = isRestored && this.#foreground;
    this.#history.splice(-1, 1, text, "");
    this.#recalled = this.#history.length - 1;
    if (!isHidden) this.#log.insertBefore(entry, typed?.entry?.parentNode ? typed.entry : null);
    if (this.#log.children.length > MOST_COMMANDS) this.#log.firstChild.remove();
    this.#log.scrollTop = this.#log.scrollHeight;
    const leaveForeground = () => this.#foreground === command && this.#setForeground(null);
    let waiting;
    const remarks = await (async () => {
      if (!isRestored) this.#setForeground(command);
      const { processId, startedAt, running } = await started;
      if (isRestored && running && !this.#foreground) this.#setForeground(command);
      this.#lastStart = Math.max(this.#lastStart, startedAt);
      const { exitCode, notices } = await followCommand(this.#connection, processId, paced, (state) => {
        if (startedAt >= this.#stateAt) [this.#state, this.#stateAt] = [state, startedAt];
        leaveForeground();
        waiting = setTimeout(() => followingEnd(this.#log, () => entry.append(stopper)), BACKGROUND_MS);
      });
      return [...notices, command.isStopped ? "stopped" : exitCode !== 0 && `exit ${exitCode}`].filter(
        Boolean,
      );
    })().catch((error) => [error.message]);
    clearTimeout(waiting);
    stopper.remove();
    paced.draw();
    followingEnd(this.#log, () => entry.append(...remarks.map((remark) => h("p.remark", remark))));
    leaveForeground();
  }
}

/** A sandbox keeps its box while the reader looks elsewhere. */
export function commandBoxFor({ connection, commandBoxes }, { sandboxId, createdAt }) {
  const key = `${sandboxId} ${createdAt}`;
  if (!commandBoxes.has(key)) commandBoxes.set(key, new CommandBox(connection, sandboxId));
  return commandBoxes.get(key);
}
