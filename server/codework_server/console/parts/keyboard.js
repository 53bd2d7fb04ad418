// Shortcuts. Everything else is an ordinary link, button or field, and so works by keyboard as it is.

import { h } from "../lib/dom.js";

/** Each key stands for the element with that `data-shortcut`. */
const SHORTCUTS = {
  "/": "Search",
  r: "New run",
  b: "New backlog",
  n: "New sandbox",
  m: "Write to a run's agent",
  c: "Type a command",
};

/** `lacking` has the keys for what the reader may not do. */
export function shortcutList(lacking) {
  const all = { ...SHORTCUTS, "↑ ↓": "Move in a list or a diff, or through earlier commands" };
  for (const key of lacking) delete all[key];
  return h(
    "dl.shortcuts",
    Object.entries(all).map(([key, what]) => [h("dt", h("kbd", key)), h("dd", what)]),
  );
}

function moveInList(event) {
  const list = event.target.closest("[data-arrows]");
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (!list || !step) return;
  const stops = [...list.querySelectorAll("input, a[href]:not(.button), [data-stop]")];
  let at = stops.indexOf(event.target);
  if (at < 0) return;
  do at += step;
  while (stops[at] && !stops[at].checkVisibility());
  stops[at]?.focus();
  event.preventDefault();
}

function useShortcut(event) {
  if (!Object.hasOwn(SHORTCUTS, event.key) || event.target.closest("input, textarea, select, dialog")) return;
  const target = document.querySelector(`[data-shortcut="${event.key}"]`);
  target?.focus();
  target?.click();
  event.preventDefault();
}

export function listenForKeys(signal) {
  const onKey = (event) => {
    if (event.ctrlKey || event.metaKey || event.altKey) return;
    moveInList(event);
    useShortcut(event);
  };
  document.addEventListener("keydown", onKey, { signal });
}
