// The daemon's sandboxes, runs and backlogs, newest first. Its event is `change`.

import { poll } from "./polling.js";

const POLL_MS = 2000;
const RUNS_PAGE = 50;
const MOST_BACKLOGS = 30;

export class Lists extends EventTarget {
  sandboxes = [];
  backlogs = [];
  /** All that are running, and the newest of the rest. */
  running = [];
  recent = [];
  /** The runs that the daemon found for the words in `search`. */
  found = { search: "", runs: [], hasOlder: false };
  loaded = false;
  error = null;
  #connection;
  #caller;
  #search = "";
  #runsWanted = RUNS_PAGE;

  constructor(connection, caller, signal) {
    super();
    [this.#connection, this.#caller] = [connection, caller];
    // It goes on in a hidden tab, whose title counts the questions.
    this.refresh = poll(connection, () => this.#read(), { ms: POLL_MS, signal, always: true });
  }

  sandbox(sandboxId) {
    return this.sandboxes.find((each) => each.sandboxId === sandboxId);
  }

  runsIn(sandboxId) {
    return this.running.filter((run) => run.sandboxId === sandboxId);
  }

  search(words) {
    [this.#search, this.#runsWanted] = [words, RUNS_PAGE];
    this.refresh();
  }

  showOlderRuns() {
    this.#runsWanted += RUNS_PAGE;
    this.refresh();
  }

  async #read() {
    const [connection, search] = [this.#connection, this.#search];
    try {
      // Asked first, as `call` fails at once when the connection is lost.
      Object.assign(this.#caller, await connection.call("token.self"));
      const page = await connection.read("run.list", { limit: this.#runsWanted, search });
      const [sandboxes, running, recent, backlogs] = await Promise.all([
        connection.readAll("sandbox.list", {}, "sandboxes"),
        connection.readAll("run.list", { status: "running" }, "runs"),
        search ? connection.read("run.list", { limit: RUNS_PAGE }) : page,
        this.#caller.may("backlog.list") && connection.read("backlog.list", { limit: MOST_BACKLOGS }),
      ]);
      [this.sandboxes, this.running, this.recent] = [sandboxes.reverse(), running, recent.runs];
      this.backlogs = backlogs.backlogs ?? [];
      this.found = { search, runs: page.runs, hasOlder: Boolean(page.nextCursor) };
      [this.loaded, this.error] = [true, null];
    } catch (error) {
      this.error = connection.isOpen ? error : null;
    }
    this.dispatchEvent(new Event("change"));
  }
}
