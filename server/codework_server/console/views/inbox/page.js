// The first page: what needs a person, and what is at work.

import { h, redraw } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { shortcutList } from "../../parts/keyboard.js";
import { button, problem, snippet } from "../../parts/pieces.js";
import { mayStartBacklog } from "../starting/backlog.js";
import { askRun } from "../starting/run.js";
import { itemRow, workingRow } from "./items.js";

const GROUPS = {
  "Waiting for an answer": ["question"],
  "Refused hosts": ["host"],
  "Ready for review": ["branch", "patch"],
  Failed: ["task", "failure"],
};
const MOST_ROWS = 50;

function group(title, rows, action = null) {
  const rest = rows.length > MOST_ROWS && h("li.muted", `and ${rows.length - MOST_ROWS} more`);
  const heading = h("div.heading", h("h2", title), h("span.muted", rows.length), h("div.actions", action));
  const list = h("ul.card.rows", rows.slice(0, MOST_ROWS), rest);
  return rows.length > 0 && h("section.stack", { "aria-label": title, "data-key": title }, heading, list);
}

function needs(app) {
  const { attention } = app;
  return Object.entries(GROUPS).map(([title, kinds]) => {
    const items = () => attention.items.filter(({ kind }) => kinds.includes(kind));
    const rows = items().map((item) => itemRow(app, item));
    const clear = rows.length > 2 && !kinds.includes("question");
    return group(title, rows, clear && button("Dismiss all", () => attention.dismiss(items()), ".quiet"));
  });
}

function welcome(app) {
  const lacking = !app.caller.may("run.start") ? "rbnmc" : mayStartBacklog(app) ? "" : "b";
  return h(
    "section.stack.welcome",
    { "data-key": "welcome" },
    app.caller.may("run.start") && [
      h("h2", "Give an agent a task"),
      h(
        "p",
        button("Start a run", () => askRun(app), ".primary"),
      ),
      h("p", "Or in a terminal, from your repository:"),
      snippet('codework run "Fix the typos in the docs" --copy-in .'),
    ],
    h("div.stack.optional", h("h2", "Keyboard"), shortcutList(lacking)),
  );
}

function content(app) {
  const { attention, lists } = app;
  if (!lists.loaded || !attention.loaded) return h("h1", "Loading…");
  const count = attention.items.length;
  const calm = lists.sandboxes.length + lists.recent.length === 0 ? "Nothing here yet" : "Nothing needs you";
  const working = lists.running.filter((run) => !run.waitingFor);
  return [
    h(
      "header",
      { "data-key": "heading" },
      h("h1", count ? `${counted(count, "thing")} ${count === 1 ? "needs" : "need"} you` : calm),
      count === 0 && h("p.muted", "Questions, approvals, work to review and failures show up here."),
      attention.error && problem(attention.error.message, "This list may be out of date"),
    ),
    needs(app),
    group(
      "At work",
      working.map((run) => workingRow(app, run)),
    ),
    count + working.length === 0 && welcome(app),
  ];
}

export function inboxView(app, _, signal) {
  const element = h("div.home", { "data-arrows": true }, content(app));
  app.attention.addEventListener("change", () => redraw(element, content(app)), { signal });
  app.attention.refresh();
  return { element };
}
