// The fields of forms.

import { h } from "../lib/dom.js";

const LITERAL = { autocomplete: "off", autocapitalize: "off", spellcheck: "false" };

export function field(label, control, hint = null) {
  return h("div.field", h("label", h("span", label), control), hint && h("small", hint));
}

/** Fields side by side, where there is room. */
export const fieldRow = (...fields) => h("div.field-row", fields);

export const moreFields = (label, ...fields) => h("details", h("summary", label), h("div.stack", fields));

export function textInput(name, attributes = {}) {
  return h("input", { name, ...LITERAL, ...attributes });
}

export function numberInput(name, attributes = {}) {
  return h("input", { name, type: "number", min: 0, step: "any", ...attributes });
}

/** Ctrl+Enter submits its form. */
export function textArea(name, attributes = {}, text = "") {
  const onkeydown = (event) => {
    if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) area.form.requestSubmit();
  };
  const area = h("textarea", { name, rows: 3, onkeydown, ...attributes });
  area.value = text;
  return area;
}

export function checkbox(name, label, checked = false) {
  return h("label.checkbox", h("input", { type: "checkbox", name, checked }), label);
}

/** `choices` are pairs of a value and its text. */
export function options(choices, chosen) {
  return choices.map(([value, text]) => h("option", { value, selected: value === chosen }, text));
}

export function select(name, choices, chosen = null, attributes = {}) {
  return h("select", { name, ...attributes }, options(choices, chosen));
}

/** The fields that are filled in, by name. */
export function valuesOf(form) {
  const values = [...new FormData(form)].map(([name, value]) => [name, value.trim()]);
  return Object.fromEntries(values.filter(([, value]) => value));
}

/** The lines of a field that holds a list. */
export function listed(text = "") {
  return text
    .split("\n")
    .map((line) => line.trim())
    .filter(Boolean);
}
