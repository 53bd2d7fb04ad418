// What runs have cost, by day, model, user and repository.

import { h, redraw } from "../lib/dom.js";
import { costText, dollars, tokenCount, tokensText } from "../lib/format.js";
import { nameText } from "../lib/text.js";
import { columnChart, rowChart } from "../parts/charts.js";
import { button, empty, pageHeading, Panel, tabLinks, warning } from "../parts/pieces.js";

const PERIODS = { 7: "7 days", 30: "30 days", 90: "90 days" };
const DAY_MS = 86_400_000;
const MOST_ROWS = 12;
const DAY_NAME = new Intl.DateTimeFormat(undefined, { month: "short", day: "numeric", timeZone: "UTC" });

/** The daemon's days are those of UTC. */
function lastDays(count) {
  return Array.from({ length: count }, (_, index) =>
    new Date(Date.now() - (count - 1 - index) * DAY_MS).toISOString().slice(0, 10),
  );
}

function tile(label, value) {
  return h("div.card", h("dt", label), h("dd", value));
}

async function report({ connection, caller }, count, signal) {
  const days = lastDays(count);
  const read = (by) => connection.read("usage.get", { by, since: days[0] }, signal);
  const kinds = ["model", ...(caller.admin ? ["user"] : []), "repository"];
  const [{ groups, runs, total }, ...others] = await Promise.all(["day", ...kinds].map(read));
  if (runs === 0) return empty("No run has used tokens in this time");
  // With no price at all, the charts show tokens.
  const isPriced = total.costUsd > 0;
  const entry = (label, usage) => {
    if (!usage) return { label, value: 0, text: "nothing" };
    return isPriced
      ? { label, value: usage.costUsd ?? 0, text: costText(usage) || "no price" }
      : { label, value: tokenCount(usage), text: tokensText(usage) };
  };
  const byDay = new Map(groups.map(({ key, usage }) => [key, usage]));
  const chart = (title, draw, entries) => h("section.card.chart", h("h2", title), draw(title, entries));
  const ranking = (kind, index) => {
    const entries = others[index].groups.map(({ key, usage }) =>
      entry(key ? nameText(key) : `No ${kind}`, usage),
    );
    entries.sort((one, other) => other.value - one.value);
    const title = `By ${kind}${entries.length > MOST_ROWS ? `: the top ${MOST_ROWS} of ${entries.length}` : ""}`;
    return chart(title, rowChart, entries.slice(0, MOST_ROWS));
  };
  const today = byDay.get(days.at(-1));
  return h(
    "div.stack",
    h(
      "dl.tiles",
      tile("Total", costText(total) || "unknown"),
      tile("Today", today ? costText(today) || "unknown" : dollars(0)),
      tile("Runs", runs.toLocaleString("en")),
      tile("Tokens", tokensText(total).split(" ")[0]),
    ),
    total.unpricedTokens > 0 &&
      warning(
        `${total.unpricedTokens.toLocaleString("en")} tokens have no known price, and are in no sum of dollars.`,
      ),
    chart(
      "By day",
      columnChart,
      days.map((day) => entry(DAY_NAME.format(new Date(day)), byDay.get(day))),
    ),
    h("div.charts", kinds.map(ranking)),
    h("p.muted", "Days are those of UTC."),
  );
}

export function costView(app, _, signal) {
  const [tabs, panel] = [h("nav.tabs", { "aria-label": "Period" }), new Panel(signal)];
  let period;
  const show = () => panel.show((loading) => report(app, Number(period), loading));
  function move({ tab }) {
    period = Object.hasOwn(PERIODS, tab) ? tab : "30";
    redraw(tabs, tabLinks({ page: "cost" }, PERIODS, period), button("Refresh", show, ".quiet"));
    show();
  }
  app.connection.addEventListener(
    "events",
    ({ detail }) => detail.events.some(({ type }) => type === "run.ended") && show(),
    { signal },
  );
  return { element: h("div.view", h("div.header", pageHeading("Cost")), tabs, panel.element), move };
}
