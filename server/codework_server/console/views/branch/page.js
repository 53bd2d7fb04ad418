// The review of one branch: its commits, its diff and its last check.

import { fill, h, redraw } from "../../lib/dom.js";
import { counted, dateText } from "../../lib/format.js";
import { link } from "../../lib/routes.js";
import { checkBadge, checkCard } from "../../parts/checks.js";
import { actionButton, announce } from "../../parts/dialog.js";
import { commitList } from "../../parts/diff.js";
import { livePage } from "../../parts/page.js";
import { age, button, empty, facts, pageHeading, Panel, tabLinks } from "../../parts/pieces.js";
import { Comments } from "./comments.js";
import { branchFiles } from "./files.js";
import { askDiscard, askMerge, askPush, askSendBack, askUpdate } from "./landing.js";
import { outcomeCallout } from "./outcomes.js";

const POLL_MS = 5000;

function describe(branch) {
  const linked = (place, text) => h("a", { href: link(place), "data-key": text }, text);
  return facts({
    Into: branch.base,
    Behind: branch.behind > 0 && counted(branch.behind, "commit"),
    Check: checkBadge(branch.check),
    Committed: age(branch.committedAt),
    Sandbox: branch.live ? linked({ sandbox: branch.sandboxId }, branch.sandboxId) : "closed",
    "Last run": branch.runId && linked({ run: branch.runId }, branch.runId),
    Repository: branch.repository,
  });
}

function checkTab({ check }) {
  if (!check)
    return empty("No check has run on this branch", h("p", "A merge can run one, and so can a run."));
  const when = `It ended on ${dateText(check.endedAt)}, with the status ${check.exitCode}.`;
  return h("div.stack.whole", h("p.muted", when), checkCard(check, true));
}

class BranchView {
  #header = h("div.header");
  #outcome = h("div.outcomes", { role: "status" });
  #tabs = h("nav.tabs", { "aria-label": "Branch" });
  #panel;
  #place;
  #signal;
  #refresh;
  #comments = null;
  #busy = false;
  #standing = null;
  branch = null;

  constructor(app, place, signal) {
    [this.app, this.#place, this.#signal, this.#panel] = [app, place, signal, new Panel(signal)];
    this.ref = place.of ? { sandboxId: place.of } : { branch: place.branch, cwd: place.repository };
    const { element, refresh } = livePage(app, {
      noun: "branch",
      parts: [this.#header, this.#outcome, this.#tabs, this.#panel.element],
      read: () => app.connection.read("branch.get", this.ref, signal),
      draw: (branch) => this.#draw(branch),
      ms: POLL_MS,
      signal,
    });
    [this.element, this.#refresh] = [element, refresh];
  }

  move(place) {
    this.#place = place;
    if (this.branch) this.#showTab();
  }

  /** What a dialog works with: the branch as it was shown when the dialog opened. */
  #context() {
    return {
      app: this.app,
      ref: this.ref,
      branch: this.branch,
      carryOut: (...given) => this.#carryOut(...given),
    };
  }

  /** A branch whose sandbox is closed is shown only to its owner. */
  #may(method, need = "own") {
    const { caller, lists } = this.app;
    const sandbox = this.branch.live && lists.sandbox(this.branch.sandboxId);
    if (sandbox)
      return need === "own" ? caller.may(method) && caller.owns(sandbox) : caller.mayIn(sandbox, method);
    if (this.branch.live) return caller.admin && caller.may(method);
    return (
      caller.may(method) && (need === "own" || Boolean(this.branch.sandbox && caller.may("sandbox.create")))
    );
  }

  get #hasAgent() {
    const { branch } = this;
    return (
      Boolean(branch.runId || this.app.lists.runsIn(branch.sandboxId).length) &&
      this.#may("run.start") &&
      this.#may("run.start", "use")
    );
  }

  #draw(branch) {
    this.branch = branch;
    if (!this.#comments) {
      this.#comments = new Comments(branch);
      this.#comments.addEventListener("change", () => this.#drawTabs());
    }
    const state =
      branch.ahead > 0 ? "unmerged" : branch.mergeStatus === "merged" ? "merged" : "nothing to merge";
    redraw(this.#header, pageHeading(branch.branch, state, !this.#busy && this.#actions()), describe(branch));
    const standing = JSON.stringify([branch.commit, branch.ahead, branch.check?.endedAt, this.#hasAgent]);
    if (standing !== this.#standing) this.#showTab();
    this.#standing = standing;
  }

  #actions() {
    const {
      branch,
      app: { caller },
    } = this;
    const action = (label, ask, style) => actionButton(label, () => ask(this.#context()), style);
    return [
      branch.sandboxId && this.#may("branch.discard") && action("Discard", askDiscard, ".danger"),
      branch.behind > 0 &&
        branch.ahead > 0 &&
        this.#may("sandbox.update", "use") &&
        action("Update", askUpdate),
      branch.ahead > 0 && this.#may("sandbox.push") && caller.granted("pushTo") && action("Push", askPush),
      branch.ahead > 0 &&
        this.#may("sandbox.merge") &&
        (branch.inOwnMirror || caller.granted("mergeInto")) &&
        action("Merge", askMerge, ".primary"),
    ];
  }

  get #tab() {
    return ["commits", "check"].includes(this.#place.tab) ? this.#place.tab : "files";
  }

  #drawTabs() {
    const { files, commits } = this.branch;
    const labels = { files: `Files ${files.length}`, commits: `Commits ${commits.length}`, check: "Check" };
    const { count } = this.#comments;
    const sendBack = () => askSendBack(this.#context(), this.#comments.message, () => this.#comments.clear());
    const send =
      count > 0
        ? button(`Send ${counted(count, "comment")}`, sendBack, ".primary")
        : button("Ask for changes", sendBack, ".quiet");
    redraw(this.#tabs, tabLinks(this.#place, labels, this.#tab), this.#hasAgent && send);
  }

  #showTab() {
    this.#drawTabs();
    const { branch } = this;
    const tabs = {
      files: (signal) => branchFiles(this.app, this.ref, branch, this.#hasAgent && this.#comments, signal),
      commits: () =>
        branch.commits.length > 0 ? commitList(branch.commits) : empty("No commits wait to be merged"),
      check: () => checkTab(branch),
    };
    this.#panel.show(async (signal) => tabs[this.#tab](signal));
  }

  /** A check can take long, so the reader may have left by the end: then a message tells the outcome. */
  async #carryOut(label, work) {
    this.#busy = true;
    this.#draw(this.branch);
    fill(this.#outcome, outcomeCallout({ title: `${label}…` }));
    const outcome = await work().catch((error) => ({
      tone: "danger",
      title: `${label} failed`,
      text: error.message,
    }));
    this.#busy = false;
    this.#draw(this.branch);
    this.#refresh();
    this.app.attention.refresh();
    if (this.#signal.aborted)
      return announce(outcome.title, [
        `The branch is ${this.branch.branch}.`,
        ...(outcome.text ? [outcome.text] : []),
      ]);
    const steps = {
      update:
        this.#may("sandbox.update", "use") && button("Update the branch", () => askUpdate(this.#context())),
      agent:
        this.#hasAgent && button("Send to the agent", () => askSendBack(this.#context(), outcome.prompt)),
    };
    fill(this.#outcome, outcomeCallout(outcome, steps[outcome.next]));
  }
}

export const branchView = (app, place, signal) => new BranchView(app, place, signal);
