// A backlog, as a live board of its tasks.

import { h, redraw } from "../../lib/dom.js";
import {
  backlogTitle,
  costText,
  counted,
  dollars,
  durationText,
  progressText,
  tokenCount,
  tokensText,
} from "../../lib/format.js";
import { link } from "../../lib/routes.js";
import { plain } from "../../lib/wording.js";
import { checkBadge } from "../../parts/checks.js";
import { livePage } from "../../parts/page.js";
import { age, badge, button, details, facts, pageHeading, webLink } from "../../parts/pieces.js";
import { askAdd, askCancel, askRetry } from "./actions.js";

const POLL_MS = 2000;
const STOPPED = ["failed", "skipped", "cancelled"];
const COLUMNS = { Waiting: ["waiting"], "At work": ["running"], Done: ["ready", "merged"], Stopped: STOPPED };

const may = ({ app: { caller }, backlog }, method) => caller.may(method) && caller.owns(backlog);

function spent(usage) {
  return costText(usage) || (tokenCount(usage) > 0 && tokensText(usage));
}

function taskCard(page, task) {
  const { name, status, stage, runIds, branch, error } = task;
  const runId = runIds.at(-1);
  const isAsking = page.app.lists.running.some((run) => run.runId === runId && run.waitingFor);
  const mark =
    status === "running"
      ? isAsking
        ? badge("needs you")
        : badge(stage ?? status, "running")
      : badge(status);
  const isOnBranch =
    branch && ["ready", "failed", "cancelled"].includes(status) && error?.kind !== "no_commits";
  const said = error ? plain(error.message) : task.waitingFor && `Waits for ${task.waitingFor}`;
  return h(
    "li.card.task",
    { "data-key": name },
    runId
      ? h("a.title", { href: link({ run: runId }), title: task.promptPreview }, name)
      : h("strong", { title: task.promptPreview }, name),
    h("div.titled", mark, checkBadge(task.check)),
    details(
      task.startedAt && durationText(task),
      spent(task.usage),
      task.fixes > 0 && counted(task.fixes, "fix", "fixes"),
    ),
    said && h("p.reason", { title: said }, said),
    task.notices.map((notice) => h("p.reason", { title: notice }, plain(notice))),
    h(
      "div.links",
      isOnBranch && h("a", { href: link({ branch, repository: page.backlog.repository }) }, "Review"),
      webLink(task.pullRequestUrl, "Pull request"),
      STOPPED.includes(status) &&
        may(page, "backlog.retry") &&
        button("Retry", () => askRetry(page, task), ".link"),
      ["waiting", "running"].includes(status) &&
        may(page, "backlog.cancel") &&
        button("Cancel", () => askCancel(page, task), ".link"),
    ),
  );
}

function column(page, [title, statuses]) {
  const tasks = page.backlog.tasks.filter(({ status }) => statuses.includes(status));
  return h(
    "section",
    { "aria-label": title },
    h("h2", title, h("span.count", tasks.length)),
    h(
      "ul.stack",
      tasks.map((task) => taskCard(page, task)),
    ),
  );
}

function heading(page) {
  const { backlog } = page;
  const { usage, maxCostUsd } = backlog;
  const actions = [
    may(page, "backlog.add") && button("Add tasks", () => askAdd(page)),
    backlog.tasks.some(({ status }) => STOPPED.includes(status)) &&
      may(page, "backlog.retry") &&
      button("Retry all", () => askRetry(page)),
    backlog.status === "running" &&
      may(page, "backlog.cancel") &&
      button("Cancel backlog", () => askCancel(page), ".danger"),
  ];
  return [
    pageHeading(backlogTitle(backlog), backlog.status, actions),
    facts({
      Tasks: progressText(backlog),
      Into: backlog.into,
      "At once": backlog.parallel,
      Started: age(backlog.startedAt),
      Time: durationText(backlog),
      Cost: maxCostUsd ? `${costText(usage) || dollars(0)} of ${dollars(maxCostUsd)}` : spent(usage),
      Repository: backlog.repository,
    }),
  ];
}

export function backlogView(app, { backlog: backlogId }, signal) {
  const [header, board] = [h("div.header"), h("div.panel.board", { "data-arrows": true })];
  const page = { app, backlog: null, refresh: () => view.refresh() };
  function draw(backlog) {
    page.backlog = backlog;
    redraw(header, heading(page));
    redraw(
      board,
      Object.entries(COLUMNS).map((each) => column(page, each)),
    );
  }
  const read = () => app.connection.read("backlog.get", { backlogId }, signal);
  const view = livePage(app, { noun: "backlog", parts: [header, board], read, draw, ms: POLL_MS, signal });
  return view;
}
