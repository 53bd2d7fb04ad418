// One run: how it stands, its transcript, and what it changed.

import { fill, followingEnd, h, redraw } from "../../lib/dom.js";
import { costText, dateText, durationText, runState, runTitle, tokensText } from "../../lib/format.js";
import { branchPlace, link } from "../../lib/routes.js";
import { plain, spaced } from "../../lib/wording.js";
import { checkBadge } from "../../parts/checks.js";
import { announce, ask } from "../../parts/dialog.js";
import { livePage } from "../../parts/page.js";
import {
  age,
  button,
  facts,
  pageHeading,
  Panel,
  problem,
  snippet,
  tabLinks,
  warning,
} from "../../parts/pieces.js";
import { runChanges } from "./changes.js";
import { composer } from "./composer.js";
import { maySteer } from "./questions.js";
import { Transcript } from "./transcript.js";

const LABELS = { transcript: "Transcript", changes: "Changes" };
const POLL_MS = 3000;
const NEWS = /^(question|check|run)\./;

function describe({ lists, caller }, run, unmerged) {
  const { sandboxId, usage } = run;
  const linked = (place, text) => h("a", { href: link(place), "data-key": text }, text);
  return facts({
    Agent: run.agent,
    User: run.user !== caller.user && run.user,
    Sandbox: lists.sandbox(sandboxId) ? linked({ sandbox: sandboxId }, sandboxId) : sandboxId,
    Branch: unmerged ? linked(branchPlace(unmerged), run.branch) : run.branch,
    "Merged into": run.mergedInto,
    Check: checkBadge(run.check),
    Started: age(run.startedAt),
    Time: durationText(run),
    Usage: [tokensText(usage), costText(usage)].filter(Boolean).join(", "),
    Commits: run.commits.length,
    Id: run.runId,
  });
}

function callouts({ error, status, preservedWorktreePath, output, undoneAt, notices }) {
  const folded = (title, content) => h("details.answer", { "data-key": title }, h("summary", title), content);
  return [
    error && status === "failed" && problem(plain(error.message), `Why it failed: ${spaced(error.kind)}`),
    undoneAt && warning(`This run was undone on ${dateText(undoneAt)}.`),
    preservedWorktreePath && warning("Uncommitted work is kept in ", h("code", preservedWorktreePath)),
    output != null && folded("Its structured answer", snippet(JSON.stringify(output, null, 2))),
    notices.length > 0 &&
      folded(
        "Notices",
        notices.map((notice) => h("p.muted", plain(notice))),
      ),
  ];
}

class RunView {
  #header = h("div.header");
  #tabs = h("nav.tabs", { "aria-label": "Run" });
  #app;
  #runId;
  #changes;
  #transcript;
  #composer;
  #refresh;
  #tab = "transcript";
  #run = null;
  #standing = null;

  constructor(app, { run: runId }, signal) {
    const read = (method, params) => app.connection.read(method, { runId, ...params }, signal);
    [this.#app, this.#runId, this.#changes, this.#composer] = [
      app,
      runId,
      new Panel(signal),
      composer(app, runId),
    ];
    this.#transcript = new Transcript((params) => read("events.read", params));
    const { element, refresh } = livePage(app, {
      noun: "run",
      parts: [
        this.#header,
        this.#tabs,
        this.#transcript.element,
        this.#changes.element,
        this.#composer.element,
      ],
      read: () => read("run.get", { withStdout: false }),
      draw: (run) => this.#draw(run),
      ms: POLL_MS,
      signal,
    });
    [this.element, this.#refresh] = [element, refresh];
  }

  move({ tab }) {
    this.#tab = tab === "changes" ? tab : "transcript";
    redraw(this.#tabs, tabLinks({ run: this.#runId }, LABELS, this.#tab));
    this.#transcript.element.hidden = this.#tab === "changes";
    this.#changes.element.hidden = this.#tab !== "changes";
    this.#showChanges();
  }

  #showChanges() {
    if (this.#run && this.#tab === "changes")
      this.#changes.show((signal) => runChanges(this.#app, this.#run, signal));
  }

  #follow() {
    this.#transcript
      .follow((events) => events.some(({ type }) => NEWS.test(type)) && this.#refresh())
      .catch((error) => fill(this.#transcript.element, problem(error.message)));
  }

  #draw(run) {
    const app = this.#app;
    if (!this.#run) this.#follow();
    this.#run = run;
    const isIts = (each) => each.branch === run.branch && each.sandboxId === run.sandboxId;
    const unmerged = !run.undoneAt && app.attention.branches.find(isIts);
    const heading = pageHeading(runTitle(run), runState(run), this.#actions(run, unmerged));
    followingEnd(this.#transcript.element, () => {
      redraw(this.#header, heading, describe(app, run, unmerged), callouts(run));
      this.#composer.draw(run);
    });
    const standing = JSON.stringify([run.status, run.undoneAt, unmerged?.commit]);
    if (standing !== this.#standing) this.#showChanges();
    this.#standing = standing;
  }

  #actions(run, unmerged) {
    const app = this.#app;
    if (run.status === "running")
      return maySteer(app, run, "run.cancel") && button("Cancel run", () => this.#askCancel(), ".danger");
    const canUndo = run.snapshotId && run.filesChanged && !run.undoneAt && app.lists.sandbox(run.sandboxId);
    return [
      Boolean(canUndo) && maySteer(app, run, "run.undo") && button("Undo", () => this.#askUndo()),
      unmerged && h("a.button", { href: link(branchPlace(unmerged)) }, "Review"),
    ];
  }

  #askCancel() {
    ask({
      title: "Cancel this run?",
      content: h("p", "The agent is stopped. Its commits and what it has changed so far are kept."),
      action: "Cancel run",
      dangerous: true,
      submit: async () => this.#draw(await this.#app.connection.call("run.cancel", { runId: this.#runId })),
    });
  }

  #askUndo() {
    ask({
      title: "Undo this run?",
      content: [
        warning(
          "The sandbox's files and branch go back to how they were before it. That also undoes all later work there.",
        ),
        h("p", "What they hold now is saved in a snapshot first. What is merged stays merged."),
      ],
      action: "Undo",
      dangerous: true,
      submit: async () => {
        announce(
          "Undid the run",
          (await this.#app.connection.call("run.undo", { runId: this.#runId })).notices,
        );
        this.#app.attention.refresh();
        this.#refresh();
      },
    });
  }
}

export const runView = (app, place, signal) => new RunView(app, place, signal);
