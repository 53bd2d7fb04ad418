// What came of a merge, an update or a push.
// An outcome is { tone, title, text?, paths?, output?, notices?, url?, next?, prompt? }.
// `next` is the step to offer: "update", or "agent" to send it the `prompt`.

import { h } from "../../lib/dom.js";
import { nameText } from "../../lib/text.js";
import { plain } from "../../lib/wording.js";
import { textBlock } from "../../parts/output.js";
import { webLink } from "../../parts/pieces.js";

const short = (commit) => commit.slice(0, 8);

export function mergeOutcome({ status, into, commit, paths, output, check, notices }) {
  const held = (why, more) => ({ tone: "danger", title: `Not merged: ${why}`, paths, notices, ...more });
  switch (status) {
    case "merged":
      return {
        tone: "good",
        title: `Merged into ${into}`,
        text: `${check ? "The check passed, and " : ""}${into} is now at ${short(commit)}.`,
        notices,
      };
    case "nothing":
      return { tone: "good", title: `${into} has all of this already`, notices };
    case "conflict":
      return held(`it conflicts with ${into}`, {
        text: "Update the branch, and have its agent resolve these:",
        next: "update",
      });
    case "check_failed":
      return held("the check failed on the merged result", {
        output,
        next: "agent",
        prompt: `This check fails once your branch is merged with ${into}: ${check.command}\nMerge ${into} into your branch, fix the cause, and commit.\n\n${output}`,
      });
    default:
      return held("something is in the way", { text: plain(output) });
  }
}

export function updateOutcome({ status, commit, paths, output }, from) {
  switch (status) {
    case "updated":
      return { tone: "good", title: `Updated from ${from}`, text: `The branch is now at ${short(commit)}.` };
    case "nothing":
      return { tone: "good", title: `The branch has all of ${from} already` };
    case "conflict":
      return {
        tone: "warning",
        title: "These conflicts wait in the sandbox",
        paths,
        next: "agent",
        prompt: output,
      };
    default:
      return { tone: "danger", title: "Not updated", text: plain(output), paths };
  }
}

export function pushOutcome({ status, remote, commit, pullRequestUrl }) {
  const title = status === "nothing" ? `${remote} has all of this already` : `Pushed to ${remote}`;
  return { tone: "good", title, text: `The branch is at ${short(commit)} there.`, url: pullRequestUrl };
}

export function outcomeCallout(
  { tone = "plain", title, text, paths = [], output, notices = [], url },
  action = null,
) {
  return h(
    `div.callout.outcome.${tone}`,
    h("strong", title),
    [text, ...notices.map(plain)].map((each) => each && h("p", each)),
    paths.length > 0 && h("pre", { tabindex: 0 }, paths.map(nameText).join("\n")),
    output && h("div.scrolled", { tabindex: 0 }, textBlock("pre", output)),
    webLink(url),
    action && h("p", action),
  );
}
