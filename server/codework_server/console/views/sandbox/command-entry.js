// One command in the command box, with its output.

import { followingEnd, h } from "../../lib/dom.js";
import { Output, PacedOutput } from "../../parts/output.js";
import { button } from "../../parts/pieces.js";
import { followCommand } from "./commands.js";

/** A command that still runs this long after its script has ended has left jobs in the background. */
const BACKGROUND_MS = 500;

export class CommandEntry {
  hasEnded = false;
  #connection;
  #started;
  #isStopped = false;
  #output = new Output(h("pre"));

  /** `started` is a promise of its process. */
  constructor(connection, text, started) {
    [this.#connection, this.#started] = [connection, started];
    this.element = h("div", h("pre.command", text), this.#output.element);
  }

  /** If this call is lost, the command is seen to go on. */
  stop() {
    this.#isStopped = true;
    this.#started
      .then(({ processId }) => this.#connection.call("process.kill", { processId }))
      .catch(() => {});
  }

  /** Returns when its background jobs have ended too. `onState` gets its state and when it began. */
  async follow(log, onState) {
    const paced = new PacedOutput(this.#output, log);
    const stopper = button("Stop its background jobs", () => this.stop(), ".link");
    const offerStop = () => this.hasEnded || followingEnd(log, () => this.element.append(stopper));
    let remarks;
    try {
      const { processId, startedAt } = await this.#started;
      const { exitCode, notices } = await followCommand(this.#connection, processId, paced, (state) => {
        onState(state, startedAt);
        setTimeout(offerStop, BACKGROUND_MS);
      });
      remarks = [...notices, this.#isStopped ? "stopped" : exitCode !== 0 && `exit ${exitCode}`];
    } catch (error) {
      remarks = [error.message];
    }
    this.hasEnded = true;
    stopper.remove();
    paced.draw();
    const lines = remarks.filter(Boolean).map((remark) => h("p.remark", remark));
    followingEnd(log, () => this.element.append(...lines));
  }
}
