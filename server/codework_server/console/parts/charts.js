// Bars made of plain elements. An entry is { label, value, text }.

import { h } from "../lib/dom.js";

/** The content security policy forbids a `style` attribute, but not a property. */
function bar(share) {
  const element = h("span.fill");
  element.style.setProperty("--share", Math.min(1, share || 0));
  return element;
}

export function meter(value, most) {
  return h(value >= most ? "span.track.full" : "span.track", { "aria-hidden": "true" }, bar(value / most));
}

const largest = (entries) => entries.reduce((most, { value }) => Math.max(most, value), 0);

export function columnChart(name, entries) {
  const most = largest(entries);
  const column = ({ label, value, text }) => {
    const title = `${label}: ${text}`;
    return h("li", { title, "aria-label": title }, bar(value / most));
  };
  const ticks = [entries[0], entries[entries.length >> 1], entries.at(-1)];
  return h(
    "div.columns",
    h("p.scale", entries.find(({ value }) => value === most).text),
    h("ul", { "aria-label": name }, entries.map(column)),
    h(
      "p.ticks",
      { "aria-hidden": "true" },
      ticks.map(({ label }) => h("span", label)),
    ),
  );
}

export function rowChart(name, entries) {
  const most = largest(entries);
  const row = ({ label, value, text }) =>
    h("li", h("span", label), h("span.figure", text), h("span.track", bar(value / most)));
  return h("ul.bars", { "aria-label": name }, entries.map(row));
}
