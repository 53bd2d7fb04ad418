// Answering an agent's question, and approving or refusing a call of a tool.

import { h } from "../../lib/dom.js";
import { dateText } from "../../lib/format.js";
import { attempt } from "../../parts/dialog.js";
import { textArea } from "../../parts/fields.js";
import { textBlock } from "../../parts/output.js";
import { inputText } from "./tool-call.js";

export function maySteer({ caller }, run, method = "run.send") {
  return caller.may(method) && caller.owns(run);
}

export function questionForm(app, run) {
  const { questionId, kind, text, tool, input, expiresAt } = run.waitingFor;
  const isApproval = kind === "approval";
  // What is approved is shown whole, however long it is.
  const asked = isApproval
    ? [h("p", "It wants to use ", h("strong", tool), ":"), h("pre.asked", { tabindex: 0 }, inputText(input))]
    : textBlock("div.said", text);
  const label = isApproval ? "Reason, if you refuse" : "Your answer";
  const answer = textArea("answer", {
    rows: 1,
    required: !isApproval,
    placeholder: label,
    "aria-label": label,
  });
  const buttons = isApproval
    ? [
        h("button.danger", { value: "refuse" }, "Refuse"),
        h("button.primary", { value: "approve" }, "Approve"),
      ]
    : [h("button.primary", "Answer")];

  function onsubmit(event) {
    event.preventDefault();
    const pressed = event.submitter ?? buttons[0];
    const approve = isApproval ? pressed.value === "approve" : null;
    attempt(pressed, async () => {
      await app.connection.call("run.send", { runId: run.runId, questionId, text: answer.value, approve });
      app.lists.refresh();
    });
  }

  const limit = `It waits until ${dateText(expiresAt)}.`;
  const reply = maySteer(app, run) && h("div.compose", answer, buttons);
  return h(
    "form.question",
    { onsubmit, "data-key": questionId, "aria-label": "Question" },
    asked,
    reply,
    h("small.muted", limit),
  );
}
