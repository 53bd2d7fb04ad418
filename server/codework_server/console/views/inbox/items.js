// The rows of the first page, one for each kind of item.

import { h } from "../../lib/dom.js";
import {
  backlogTitle,
  costText,
  counted,
  durationText,
  folderName,
  runState,
  runTitle,
} from "../../lib/format.js";
import { branchPlace, link } from "../../lib/routes.js";
import { nameText } from "../../lib/text.js";
import { plain, spaced } from "../../lib/wording.js";
import { checkBadge } from "../../parts/checks.js";
import { age, badge, button, details } from "../../parts/pieces.js";
import { questionForm } from "../run/questions.js";
import { allowButton } from "../sandbox/network.js";

const LONGEST_REASON = 300;

function reason(error) {
  const text = error && plain(error.message.trim().split("\n")[0]);
  return text && h("p.reason", text.length > LONGEST_REASON ? `${text.slice(0, LONGEST_REASON)}…` : text);
}

/** Whose it is, unless it is the reader's own. */
const whose = ({ caller }, { user }) => user !== caller.user && user;

const ofRun = (app, run, tab) => ({
  title: runTitle(run),
  place: { run: run.runId, tab },
  facts: [whose(app, run), run.agent, run.branch],
});

const KINDS = {
  question: (app, { run }) => ({
    ...ofRun(app, run),
    mark: badge(run.waitingFor.kind),
    body: questionForm(app, run),
  }),
  failure: (app, { run }) => ({
    ...ofRun(app, run),
    mark: badge(spaced(run.error?.kind ?? "failed"), "failed"),
    body: reason(run.error),
  }),
  patch: (app, { run }) => ({
    ...ofRun(app, run, "changes"),
    mark: checkBadge(run.check),
    facts: [whose(app, run), run.sandboxId, `${counted(run.filesChanged, "file")} changed`],
    opener: "Review",
  }),
  task: (app, { backlog, task }) => ({
    title: task.name,
    place: { backlog: backlog.backlogId },
    mark: badge(spaced(task.error?.kind ?? "failed"), "failed"),
    facts: [whose(app, backlog), backlogTitle(backlog), task.branch],
    body: reason(task.error),
  }),
  branch: ({ lists }, { branch }) => {
    const run = lists.recent.find(({ runId }) => runId === branch.runId);
    const isHeld = ["conflict", "blocked"].includes(branch.mergeStatus);
    return {
      title: run ? runTitle(run) : branch.branch,
      place: branchPlace(branch),
      mark: isHeld ? badge(branch.mergeStatus) : checkBadge(branch.check),
      facts: [
        folderName(branch.repository),
        `${branch.branch} → ${branch.base}`,
        counted(branch.ahead, "commit"),
      ],
      opener: "Review",
    };
  },
  host: (app, { sandbox, host }) => ({
    title: host.host,
    place: { sandbox: sandbox.sandboxId, tab: "network" },
    facts: [sandbox.sandboxId, `refused ${counted(host.refused, "time")}`],
    body: host.cure.length === 0 && reason({ message: host.reason }),
    action: allowButton(app, sandbox, host),
  }),
};

function row(key, { title, place, mark, facts, body }, actions = null) {
  const name = h("div.titled", h("a.title", { href: link(place), "data-key": key }, nameText(title)), mark);
  return h("li", { "data-key": key }, h("div.about", name, details(...facts)), actions, body);
}

export function itemRow(app, item) {
  const shown = KINDS[item.kind](app, item);
  const actions = h(
    "div.actions",
    shown.action,
    shown.opener && h("a.button", { href: link(shown.place) }, shown.opener),
    item.kind !== "question" && button("Dismiss", () => app.attention.dismiss([item]), ".quiet"),
  );
  return row(item.key, { ...shown, facts: [...shown.facts, age(item.time)] }, actions);
}

export function workingRow(app, run) {
  const shown = ofRun(app, run);
  const facts = [...shown.facts, durationText(run), costText(run.usage)];
  return row(run.runId, { ...shown, facts, mark: badge(runState(run)) });
}
