// Light or dark: the system's choice, until the reader makes another.

import { h } from "../lib/dom.js";

const ITEM = "codework.theme";
const THEMES = { system: "Auto", light: "Light", dark: "Dark" };

export function applyTheme() {
  document.documentElement.dataset.theme = localStorage.getItem(ITEM) ?? "system";
}

export function themeChooser() {
  const current = document.documentElement.dataset.theme;
  const onchange = (event) => {
    localStorage.setItem(ITEM, event.target.value);
    applyTheme();
  };
  const option = ([value, label]) => h("option", { value, selected: value === current }, label);
  return h("select.quiet", { "aria-label": "Theme", onchange }, Object.entries(THEMES).map(option));
}
