// The foot of a run's page: its question, or a field for a message to its agent.

import { h, redraw } from "../../lib/dom.js";
import { Kept } from "../../lib/kept.js";
import { go } from "../../lib/routes.js";
import { attempt } from "../../parts/dialog.js";
import { textArea } from "../../parts/fields.js";
import { tellAgent } from "./continuing.js";
import { maySteer, questionForm } from "./questions.js";

function whatHappens({ lists }, run) {
  if (run.status === "running") return "Send a message to the agent";
  if (lists.sandbox(run.sandboxId)) return "Continue this conversation";
  return run.branch ? "Continue, in a new sandbox on its branch" : "Continue, in a new and empty sandbox";
}

/** Returns the element, and a function that draws it for a run. */
export function composer(app, runId) {
  const [draft, question, failure] = [new Kept(`draft.${runId}`, ""), h("div"), h("div")];
  const oninput = () => (draft.value = text.value);
  const attributes = { rows: 1, required: true, "aria-label": "Message", "data-shortcut": "m", oninput };
  const [text, send] = [textArea("message", attributes, draft.value), h("button.primary", "Send")];

  async function deliver() {
    const got = await tellAgent(app, { runId }, text.value);
    draft.value = text.value = "";
    go({ run: got });
  }

  function onsubmit(event) {
    event.preventDefault();
    attempt(send, deliver, failure);
  }

  const form = h("form", { onsubmit }, failure, h("div.compose", text, send));
  const element = h("section.foot", { "aria-label": "Steering", hidden: true }, question, form);

  function draw(run) {
    const isRunning = run.status === "running";
    const canHear = isRunning ? maySteer(app, run) : maySteer(app, run, "run.start") && run.sessionId;
    redraw(question, run.waitingFor && questionForm(app, run));
    form.hidden = Boolean(run.waitingFor) || !canHear;
    element.hidden = form.hidden && !run.waitingFor;
    text.placeholder = whatHappens(app, run);
    redraw(send, isRunning ? "Send" : "Continue");
  }

  return { element, draw };
}
