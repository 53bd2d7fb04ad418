// Modal forms, and the messages that say what came of them.

import { fill, h } from "../lib/dom.js";
import { plain } from "../lib/wording.js";
import { valuesOf } from "./fields.js";
import { button, problem } from "./pieces.js";

const BRIEF_MS = 5000;

export const messages = h("div.messages", { role: "status" });

/** A message with `details`, such as where work was kept, stays until it is dismissed. */
export function announce(title, details = []) {
  const dismiss = () => message.remove();
  const paragraphs = details.map((detail) => h("p", typeof detail === "string" ? plain(detail) : detail));
  const message = h(
    "div.message",
    h("div", h("strong", title), paragraphs),
    button("Dismiss", dismiss, ".quiet"),
  );
  messages.append(message);
  if (details.length === 0) setTimeout(dismiss, BRIEF_MS);
}

/** Does `work` for a button, once at a time. A failure is shown in `failure`, or else as a message. */
export async function attempt(control, work, failure = null) {
  if (control.ariaDisabled) return;
  control.ariaDisabled = "true";
  if (failure) fill(failure);
  try {
    await work();
  } catch (error) {
    if (failure?.isConnected) {
      fill(failure, problem(error.message));
      failure.scrollIntoView({ block: "nearest" });
    } else announce(`${control.textContent} failed`, [error.message]);
  }
  control.ariaDisabled = null;
}

/** A button that does its work with no question asked. */
export function actionButton(label, work, style = "") {
  return button(label, (event) => attempt(event.currentTarget, work), style);
}

/**
 * `submit` gets the fields that are filled in. If it fails, the form stays open and says why.
 * They are read once `ready` has ended, for a form that fills some in by itself.
 * In a `dangerous` form the focus starts on the way out.
 */
export function ask({ title, content, action, dangerous = false, wide = false, ready = () => {}, submit }) {
  const failure = h("div");
  const leave = h(
    "button",
    { type: "button", autofocus: dangerous, onclick: () => dialog.close() },
    "Go back",
  );
  const confirm = h(dangerous ? "button.destructive" : "button.primary", action);
  const form = h("form", { onsubmit }, h("h2", title), content, failure, h("div.actions", leave, confirm));
  const dialog = h(
    wide ? "dialog.roomy" : "dialog",
    { "aria-label": title, onclose: () => dialog.remove() },
    form,
  );

  function onsubmit(event) {
    event.preventDefault();
    const work = async () => {
      await ready();
      await submit(valuesOf(form));
      dialog.close();
    };
    attempt(confirm, work, failure);
  }

  document.body.append(dialog);
  dialog.showModal();
}
