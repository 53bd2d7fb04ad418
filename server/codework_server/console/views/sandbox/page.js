// One sandbox: what it is, its tabs and its command box.

import { fill, h, redraw } from "../../lib/dom.js";
import { runTitle, sizeText } from "../../lib/format.js";
import { link } from "../../lib/routes.js";
import { nameText } from "../../lib/text.js";
import { plain } from "../../lib/wording.js";
import { actionButton } from "../../parts/dialog.js";
import { livePage } from "../../parts/page.js";
import { age, button, empty, facts, pageHeading, Panel, tabLinks, warning } from "../../parts/pieces.js";
import { askRun } from "../starting/run.js";
import { changesTab } from "./changes.js";
import { askClose } from "./closing.js";
import { commandBoxFor } from "./command-box.js";
import { askFork } from "./creating.js";
import { filesTab } from "./files.js";
import { networkTab } from "./network.js";
import { askSnapshot, snapshotsTab } from "./snapshots.js";

const TABS = { files: filesTab, changes: changesTab, snapshots: snapshotsTab, network: networkTab };
const LABELS = { files: "Files", changes: "Changes", snapshots: "Snapshots" };
const POLL_MS = 2000;

function describe({ caller }, sandbox) {
  const { sandboxId, branch } = sandbox;
  const pairs = (object, sign) =>
    Object.entries(object)
      .map((pair) => nameText(pair.join(sign)))
      .join(", ");
  return facts({
    Driver: sandbox.driver,
    Owner: sandbox.user !== caller.user && sandbox.user,
    Branch: branch && h("a", { href: link({ branch, of: sandboxId }), "data-key": "branch" }, branch),
    Size: sandbox.sizeBytes != null && sizeText(sandbox.sizeBytes),
    Created: age(sandbox.createdAt),
    Worktree: sandbox.worktreePath,
    Ports: pairs(sandbox.ports, " → "),
    Labels: pairs(sandbox.labels, "="),
  });
}

function agentAtWork(run) {
  const title = h("a", { href: link({ run: run.runId }) }, nameText(runTitle(run)));
  return h(
    "div.callout.busy",
    run.waitingFor ? "An agent here waits for an answer: " : "An agent is at work here: ",
    title,
  );
}

class SandboxView {
  #header = h("div.header");
  #tabs = h("nav.tabs", { "aria-label": "Sandbox" });
  #foot = h("div.command-slot");
  #app;
  #signal;
  #panel;
  #place;
  #sandbox = null;

  constructor(app, place, signal) {
    [this.#app, this.#place, this.#signal, this.#panel] = [app, place, signal, new Panel(signal)];
    app.connection.addEventListener("events", ({ detail }) => this.#notice(detail.events), { signal });
    this.element = livePage(app, {
      noun: "sandbox",
      parts: [this.#header, this.#tabs, this.#panel.element, this.#foot],
      read: () => app.connection.read("sandbox.get", { sandboxId: place.sandbox }, signal),
      draw: (sandbox) => this.#draw(sandbox),
      ms: POLL_MS,
      signal,
    }).element;
    app.lists.addEventListener("change", () => this.#sandbox && this.#drawHeader(), { signal });
  }

  move(place) {
    this.#place = place;
    this.#panel.element.scrollTop = 0;
    this.#reload();
  }

  /** A run that ends has probably changed the files. */
  #notice(events) {
    if (events.some(({ type, sandboxId }) => type === "run.ended" && sandboxId === this.#place.sandbox))
      this.#reload();
  }

  #drawHeader() {
    const [app, sandbox] = [this.#app, this.#sandbox];
    redraw(
      this.#header,
      pageHeading(sandbox.sandboxId, sandbox.state, this.#actions()),
      describe(app, sandbox),
      sandbox.reason && warning(plain(sandbox.reason)),
      app.lists.runsIn(sandbox.sandboxId).map(agentAtWork),
    );
  }

  #draw(sandbox) {
    const before = this.#sandbox;
    this.#sandbox = sandbox;
    this.#drawHeader();
    const isReady = sandbox.state !== "creating";
    if (before?.createdAt === sandbox.createdAt && (before.state !== "creating") === isReady) return;
    const box =
      isReady && this.#app.caller.mayIn(sandbox, "process.start") && commandBoxFor(this.#app, sandbox);
    if (box) box.onFinished = () => this.#reload();
    fill(this.#foot, box.element);
    this.#reload();
  }

  #actions() {
    const app = this.#app;
    const may = (method) => app.caller.mayIn(this.#sandbox, method);
    const hasSnapshots = this.#sandbox.capabilities.includes("snapshots");
    const mayClose = may("sandbox.close") && app.caller.owns(this.#sandbox);
    return [
      may("run.start") && button("Start a run", () => askRun(app, this.#sandbox)),
      hasSnapshots && may("sandbox.snapshot") && button("Snapshot", () => askSnapshot(this.#context())),
      hasSnapshots && may("sandbox.fork") && button("Fork", () => askFork(app, this.#sandbox)),
      mayClose && actionButton("Close", () => askClose(app, this.#sandbox), ".danger"),
    ];
  }

  /** What a tab works with. */
  #context() {
    return { app: this.#app, sandbox: this.#sandbox, place: this.#place, reload: () => this.#reload() };
  }

  #reload() {
    if (!this.#sandbox || this.#signal.aborted) return;
    const labels = { ...LABELS, ...(this.#sandbox.gated && { network: "Network" }) };
    const tab = Object.hasOwn(labels, this.#place.tab) ? this.#place.tab : "files";
    const refresh = button("Refresh", () => this.#reload(), ".quiet");
    redraw(this.#tabs, tabLinks({ sandbox: this.#place.sandbox }, labels, tab), refresh);
    const waiting = this.#sandbox.state === "creating" && empty("This sandbox is being created");
    this.#panel.show(async (signal) => waiting || TABS[tab](this.#context(), signal));
  }
}

export const sandboxView = (app, place, signal) => new SandboxView(app, place, signal);
