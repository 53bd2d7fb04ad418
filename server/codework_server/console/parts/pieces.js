// Small things that several views show.

import { fill, h, keyed } from "../lib/dom.js";
import { ageText, dateText } from "../lib/format.js";
import { link } from "../lib/routes.js";
import { nameText } from "../lib/text.js";

export function brand() {
  return h("a.brand", { href: "#" }, h("img", { src: "console/styles/icon.svg", alt: "" }), "codework");
}

const TONES = {
  busy: ["running", "modified", "unmerged", "pending"],
  good: [
    "succeeded",
    "added",
    "merged",
    "ready",
    "passed",
    "check passed",
    "allowed",
    "approved",
    "answered",
  ],
  bad: ["failed", "deleted", "check failed", "refused", "conflict", "undelivered"],
  caution: ["creating", "closing", "needs you", "question", "approval", "blocked", "expired"],
};

/** A state or a status. It takes the colour of `like`. */
export function badge(status, like = status) {
  const tone = Object.keys(TONES).find((each) => TONES[each].includes(like));
  return h("span.badge", { "data-tone": tone }, status);
}

/** Small facts in a row. One that is absent is left out. */
export function details(...all) {
  return h(
    "span.details",
    all.filter(Boolean).map((each) => h("span", each)),
  );
}

/** A link to elsewhere, if the address is one of the web's. */
export function webLink(url, text = url) {
  return /^https?:\/\//.test(url) && h("a", { href: url, target: "_blank", rel: "noreferrer" }, text);
}

export function age(time) {
  return h("time", { title: dateText(time) }, ageText(time));
}

/** `style` is such as ".primary". */
export function button(label, onclick, style = "") {
  return h(`button${style}`, { type: "button", "data-key": label, onclick }, label);
}

export function empty(title, ...advice) {
  return h("div.empty", h("h2", title), advice);
}

/** In place of a whole view. */
export function unavailable(title, error) {
  const back = h("a", { href: "#" }, "Back to the lists");
  return h("div", { "data-error": error.message }, empty(title, h("p", error.message), back));
}

export function snippet(command) {
  return h("pre.snippet", command);
}

export function problem(message, title = null) {
  return h("div.callout.danger", { role: "alert" }, title && h("strong", title), h("p", message));
}

export function warning(...content) {
  return h("div.callout.warning", content);
}

/** Labelled values. One that is absent is left out. */
export function facts(values) {
  const present = Object.entries(values).filter(([, value]) => value || value === 0);
  return h(
    "dl.facts",
    present.map(([label, value]) => h("div", h("dt", label), h("dd", value))),
  );
}

export function pageHeading(title, status, ...actions) {
  const back = h("a.back", { href: "#", "data-key": "back", "aria-label": "Back to the lists" }, "‹");
  return h("div.heading", back, h("h1", nameText(title)), status && badge(status), h("div.actions", actions));
}

/** Links to the `tab` of a place; `labels` has the text for each. */
export function tabLinks(place, labels, current) {
  return Object.entries(labels).map(([tab, label]) =>
    h(
      "a",
      { href: link({ ...place, tab }), "data-key": tab, "aria-current": tab === current && "page" },
      label,
    ),
  );
}

/** An element whose content is fetched. A newer `show` overtakes an older one. */
export class Panel {
  element = h("div.panel", { tabindex: -1 });
  #signal;
  #loading = null;

  constructor(signal) {
    this.#signal = signal;
  }

  /** `load` is given an AbortSignal, and returns the content. */
  async show(load) {
    this.#loading?.abort();
    this.#loading = new AbortController();
    const signal = AbortSignal.any([this.#signal, this.#loading.signal]);
    this.element.setAttribute("aria-busy", "true");
    const content = await load(signal).catch((error) => problem(error.message));
    if (signal.aborted) return;
    const focused = this.element.contains(document.activeElement) && document.activeElement;
    fill(this.element, content);
    this.element.removeAttribute("aria-busy");
    if (!focused) return;
    const twin = keyed(this.element, focused.dataset.key);
    (twin ?? this.element.querySelector("[data-first]") ?? this.element).focus({ preventScroll: true });
  }
}
