// What needs a person. Its event is `change`.
// An item is { kind, key, time, ... }. Its key changes when there is news, so a dismissed one comes back.

import { Kept } from "../lib/kept.js";
import { poll } from "./polling.js";

const POLL_MS = 15_000;
const ENDED_RUNS = 200;
const GATED_SANDBOXES = 30;
const WEEK_SECONDS = 7 * 86400;
const MOST_DISMISSED = 2000;
const NEWS = /^(run\.ended|merge\.ended|sandbox\.closed|task\.changed)$/;

const isRecent = ({ time }) => time > Date.now() / 1000 - WEEK_SECONDS;

export class Attention extends EventTarget {
  branches = [];
  loaded = false;
  error = null;
  #app;
  #dismissed;
  #ended = [];
  #hosts = [];

  constructor(app, signal) {
    super();
    this.#app = app;
    this.#dismissed = new Kept(`dismissed.${app.caller.user}`, []);
    const wakes = ({ type }) => NEWS.test(type);
    this.refresh = poll(app.connection, () => this.#read(), { ms: POLL_MS, signal, wakes, always: true });
    app.lists.addEventListener("change", () => this.#announce(), { signal });
  }

  get items() {
    const dismissed = new Set(this.#dismissed.value);
    const all = [...this.#questions(), ...this.#hosts, ...this.#unmerged(), ...this.#endings()];
    return all.filter(({ key }) => !dismissed.has(key));
  }

  dismiss(items) {
    this.#dismissed.value = [...this.#dismissed.value, ...items.map(({ key }) => key)].slice(-MOST_DISMISSED);
    this.#announce();
  }

  #announce() {
    this.dispatchEvent(new Event("change"));
  }

  #tasks() {
    return this.#app.lists.backlogs.flatMap((backlog) => backlog.tasks.map((task) => ({ backlog, task })));
  }

  #questions() {
    const waiting = this.#app.lists.running.filter((run) => run.waitingFor);
    return waiting
      .map((run) => ({ kind: "question", key: run.waitingFor.questionId, time: run.waitingFor.askedAt, run }))
      .sort((one, other) => one.time - other.time);
  }

  /** A branch that an agent or a backlog is still working on is not ready. */
  #unmerged() {
    const working = this.#tasks().filter(({ task }) => task.status === "running");
    const busy = new Set(
      [...this.#app.lists.running, ...working.map(({ task }) => task)].map((each) => each.sandboxId),
    );
    const failed = this.#tasks().filter(({ task }) => task.status === "failed");
    const toldOf = new Set(failed.map(({ task }) => task.branch));
    return this.branches
      .filter((branch) => !busy.has(branch.sandboxId) && !toldOf.has(branch.branch))
      .map((branch) => ({
        kind: "branch",
        key: `${branch.branch} ${branch.commit}`,
        time: branch.committedAt,
        branch,
      }));
  }

  /** Failures, and changes that are on no branch. Only the last run of a conversation counts. */
  #endings() {
    const tasks = this.#tasks();
    const ofTasks = new Set(tasks.flatMap(({ task }) => task.runIds));
    const runs = [...this.#app.lists.running, ...this.#ended].sort(
      (one, other) => one.startedAt - other.startedAt,
    );
    const last = [...new Map(runs.map((run) => [run.sessionId ?? run.runId, run])).values()].reverse();
    const kindOf = ({ status, branch, inPlace, filesChanged }) =>
      status === "failed"
        ? "failure"
        : status === "succeeded" && !branch && !inPlace && filesChanged && "patch";
    return [
      ...tasks
        .filter(({ task }) => task.status === "failed")
        .map(({ backlog, task }) => {
          const key = `${backlog.backlogId} ${task.name} ${task.endedAt}`;
          return { kind: "task", key, time: task.endedAt, backlog, task };
        }),
      ...last
        .filter((run) => kindOf(run) && !run.undoneAt && !ofTasks.has(run.runId))
        .map((run) => ({ kind: kindOf(run), key: run.runId, time: run.endedAt, run })),
    ].filter(isRecent);
  }

  async #refusedIn(sandbox) {
    const { sandboxId, createdAt } = sandbox;
    const { hosts } = await this.#app.connection.read("egress.get", { sandboxId }).catch((error) => {
      if (error.kind === "sandbox_not_found") return { hosts: [] };
      throw error;
    });
    return hosts
      .filter((host) => host.reason)
      .map((host) => ({
        kind: "host",
        key: `${sandboxId} ${createdAt} ${host.host}`,
        time: host.refusedAt,
        sandbox,
        host,
      }));
  }

  async #read() {
    const { connection } = this.#app;
    try {
      const [branches, newest, failed, sandboxes] = await Promise.all([
        connection.readAll("branch.list", {}, "branches"),
        connection.read("run.list", { limit: ENDED_RUNS }),
        connection.read("run.list", { limit: ENDED_RUNS, status: "failed" }),
        connection.readAll("sandbox.list", {}, "sandboxes"),
      ]);
      [this.branches, this.#ended] = [branches.reverse(), [...newest.runs, ...failed.runs]];
      const gated = sandboxes
        .filter((each) => each.gated && each.state === "running")
        .sort((one, other) => other.lastUsedAt - one.lastUsedAt);
      this.#hosts = (
        await Promise.all(gated.slice(0, GATED_SANDBOXES).map((each) => this.#refusedIn(each)))
      ).flat();
      this.error = null;
    } catch (error) {
      this.error = error;
    }
    this.loaded = true;
    this.#announce();
  }
}
