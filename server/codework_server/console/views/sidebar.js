// The live lists of backlogs, sandboxes and runs.

import { h, redraw } from "../lib/dom.js";
import {
  backlogTitle,
  counted,
  durationText,
  progressText,
  runState,
  runTitle,
  sizeText,
  tokensText,
} from "../lib/format.js";
import { currentPlace, link } from "../lib/routes.js";
import { nameText } from "../lib/text.js";
import { textInput } from "../parts/fields.js";
import { age, badge, button, details, problem } from "../parts/pieces.js";
import { askCreate } from "./sandbox/creating.js";
import { askBacklog, mayStartBacklog } from "./starting/backlog.js";
import { askRun } from "./starting/run.js";

const SANDBOXES_AT_ONCE = 100;

function row(kind, id, title, status, facts) {
  const current = currentPlace()[kind] === id && "page";
  const attributes = { href: link({ [kind]: id }), "data-key": id, "aria-current": current };
  const name = h("span.name", { title: nameText(title) }, nameText(title));
  return h("li", h("a.item", attributes, name, badge(status), details(...facts)));
}

function sandboxRow({ sandboxId, driver, branch, state, createdAt, sizeBytes }) {
  const facts = [driver, branch, sizeBytes != null && sizeText(sizeBytes), age(createdAt)];
  return row("sandbox", sandboxId, sandboxId, state, facts);
}

function runRow(run) {
  const facts = [durationText(run), tokensText(run.usage), counted(run.commits.length, "commit")];
  return row("run", run.runId, runTitle(run), runState(run), [...facts, age(run.startedAt)]);
}

function backlogRow(backlog) {
  const facts = [progressText(backlog), age(backlog.startedAt)];
  return row("backlog", backlog.backlogId, backlogTitle(backlog), backlog.status, facts);
}

function sandboxWords({ sandboxId, driver, branch, state, labels, user }) {
  return [sandboxId, driver, branch, state, user, ...Object.entries(labels).map((pair) => pair.join("="))];
}

function backlogWords({ backlogId, name, status, repository, tasks }) {
  return [backlogId, name, status, repository, ...tasks.map((task) => task.name)];
}

function starters(app) {
  const starter = (label, shortcut, ask, style) => {
    const element = button(label, () => ask(app), style);
    element.dataset.shortcut = shortcut;
    return element;
  };
  return [
    app.caller.may("run.start") && starter("New run", "r", askRun, ".primary"),
    mayStartBacklog(app) && starter("New backlog", "b", askBacklog),
    app.caller.may("sandbox.create") && starter("New sandbox", "n", askCreate),
  ];
}

export function sidebar(app, signal) {
  const { lists } = app;
  const filter = textInput("filter", {
    type: "search",
    maxlength: 1000,
    placeholder: "Search prompts, names and labels",
    "aria-label": "Filter sandboxes and runs",
    "data-shortcut": "/",
    oninput() {
      lists.search(filter.value.trim());
      draw();
    },
  });
  const [failure, buttons, sandboxCount] = [h("div"), h("div.starters"), h("span.count")];
  const [backlogs, sandboxes, runs] = [h("ul"), h("ul"), h("ul")];
  const section = (name, list, count) =>
    h(`section.${name.toLowerCase()}`, { "aria-label": name }, h("h2", name, count), list);
  let sandboxesShown = SANDBOXES_AT_ONCE;

  function matching(items, wordsOf) {
    const wanted = filter.value.toLowerCase().split(/\s+/);
    return items.filter((item) => {
      const text = wordsOf(item).join(" ").toLowerCase();
      return wanted.every((word) => text.includes(word));
    });
  }

  function drawList(list, rows, advice, more) {
    const nothing =
      rows.length === 0 && h("li.advice", filter.value ? "Nothing matches the filter." : advice);
    redraw(list, rows, lists.loaded && nothing, more && h("li", more));
  }

  function showMoreSandboxes() {
    sandboxesShown += SANDBOXES_AT_ONCE;
    draw();
  }

  function draw() {
    redraw(failure, lists.error && problem(lists.error.message));
    redraw(buttons, starters(app));
    redraw(backlogs, matching(lists.backlogs, backlogWords).map(backlogRow));
    redraw(sandboxCount, lists.sandboxes.length || null);
    const found = matching(lists.sandboxes, sandboxWords);
    const more = found.length > sandboxesShown && button("Show more sandboxes", showMoreSandboxes, ".more");
    drawList(sandboxes, found.slice(0, sandboxesShown).map(sandboxRow), "No sandboxes yet.", more);
    runs.ariaBusy = lists.found.search === filter.value.trim() ? null : "true";
    if (runs.ariaBusy) return;
    const older = lists.found.hasOlder && button("Show older runs", () => lists.showOlderRuns(), ".more");
    drawList(runs, lists.found.runs.map(runRow), "No runs yet.", older);
  }

  lists.addEventListener("change", draw, { signal });
  addEventListener("hashchange", draw, { signal });
  draw();
  return h(
    "nav.sidebar",
    { "aria-label": "Sandboxes and runs", "data-arrows": true },
    h("div.tools", buttons, filter),
    failure,
    section("Backlogs", backlogs),
    section("Sandboxes", sandboxes, sandboxCount),
    section("Runs", runs),
  );
}
