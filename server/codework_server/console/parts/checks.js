// The verdict and the output of a check.

import { h } from "../lib/dom.js";
import { textBlock } from "./output.js";
import { badge } from "./pieces.js";

export function checkBadge(check) {
  return check && badge(check.passed ? "check passed" : "check failed");
}

export function checkCard({ command, passed, output }, open = false) {
  const summary = h(
    "summary",
    h("strong", "check"),
    h("span.subject", command),
    badge(passed ? "passed" : "failed"),
  );
  return h(
    "details.card.tool",
    { open },
    summary,
    h("div.body", { tabindex: 0 }, textBlock("pre", output || "No output.")),
  );
}
