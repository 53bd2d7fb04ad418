// Coloured diffs. Rows are made only when they are about to be seen, so a huge patch stays quick.

import { h } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { parsePatch } from "../lib/patch.js";
import { nameText } from "../lib/text.js";
import { badge, button } from "./pieces.js";

const ROWS_AT_ONCE = 1000;
const FILES_AT_ONCE = 200;
const LONGEST_LINE = 5000;

/** Draws `items` into a container some at a time, with a button for the next. */
function inSteps(container, items, step, noun, draw) {
  const more = button("", () => extend(), ".more");
  let shown = 0;
  function extend() {
    more.before(...items.slice(shown, (shown += step)).map(draw));
    if (shown >= items.length) more.remove();
    else more.textContent = `Show more (${counted(items.length - shown, noun)} left)`;
  }
  container.append(more);
  extend();
  return container;
}

function drawRow({ kind, text, before, after }) {
  const cut = text.length - LONGEST_LINE;
  const content =
    cut > 0 ? [text.slice(0, LONGEST_LINE), h("em", ` … ${counted(cut, "character")} more`)] : text;
  const tag = { added: "ins", deleted: "del" }[kind] ?? "span";
  return h(`div.line.${kind}`, h("span.number", before), h("span.number", after), h(`${tag}.text`, content));
}

/** `attach` gets each row of code with its line, and returns what to show in its place. */
export function diffRows(rows, attach = null) {
  const draw = (row) => (attach && row.kind !== "note" ? attach(row, drawRow(row)) : drawRow(row));
  return inSteps(h("div.diff"), rows, ROWS_AT_ONCE, "line", draw);
}

export function tallyOf(added, deleted) {
  return h("span.tally", h("span.plus", `+${added}`), " ", h("span.minus", `−${deleted}`));
}

export function tally(rows) {
  const count = (kind) => rows.filter((row) => row.kind === kind).length;
  return tallyOf(count("added"), count("deleted"));
}

/** `content` is called when the card is first open. */
export function fileCard({ path, status }, count, open, content) {
  const summary = h(
    "summary",
    { "data-stop": true },
    h("span.subject", { title: nameText(path) }, nameText(path)),
    badge(status),
    count,
  );
  const card = h("details.card", { open }, summary);
  card.addEventListener("toggle", async () => card.append(h("div", await content())), { once: true });
  return card;
}

export function fileList(files, draw, total) {
  return inSteps(h("div.stack", h("p.muted", total)), files, FILES_AT_ONCE, "file", draw);
}

export function patchView(patch) {
  const files = parsePatch(patch);
  let rowsOpen = 0;
  const draw = (file) => {
    const open = rowsOpen < 2 * ROWS_AT_ONCE;
    rowsOpen += Math.min(file.rows.length, ROWS_AT_ONCE);
    return fileCard(file, tally(file.rows), open, () => diffRows(file.rows));
  };
  return fileList(files, draw, [
    `${counted(files.length, "file")} changed `,
    tally(files.flatMap((file) => file.rows)),
  ]);
}

export function commitList(commits) {
  const row = ({ sha, subject }) =>
    h("li", h("span", h("code.muted", sha.slice(0, 8)), " ", nameText(subject)));
  return h("ul.card.rows", commits.map(row));
}
