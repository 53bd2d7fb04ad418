// What a run changed, and how to take that as things stand now.

import { h } from "../../lib/dom.js";
import { counted, shellWord } from "../../lib/format.js";
import { branchPlace, link } from "../../lib/routes.js";
import { nameText } from "../../lib/text.js";
import { commitList, patchView } from "../../parts/diff.js";
import { empty, problem, snippet } from "../../parts/pieces.js";
import { branchOf } from "./continuing.js";

const MOST_NAMES = 10;

function onItsBranch(run, branch, files) {
  const waiting = branch?.commits.some(({ sha }) => run.commits.some((commit) => commit.sha === sha));
  if (!waiting) {
    const into = run.mergedInto ?? (branch?.mergeStatus === "merged" && branch.base);
    const state = into
      ? ["are merged into ", h("code", into)]
      : ["no longer wait on ", h("code", run.branch)];
    return h("p", "Its commits ", state, ".");
  }
  const committed = new Set(branch.files.map(({ path }) => path));
  const loose = files.filter(({ path }) => !committed.has(path)).map(({ path }) => nameText(path));
  const more = loose.length > MOST_NAMES && ` and ${counted(loose.length - MOST_NAMES, "other")}`;
  return [
    h("p", h("a.button", { href: link(branchPlace(branch)) }, "Review and merge")),
    loose.length > 0 &&
      h(
        "p",
        "Not committed, and so not in a merge: ",
        h("code", loose.slice(0, MOST_NAMES).join(", ")),
        more,
        ".",
      ),
  ];
}

async function howToTake(app, run, files, signal) {
  if (run.inPlace && !run.undoneAt) return h("p.muted", "They were made directly in the host's folder.");
  const apply = snippet(`codework apply --run ${shellWord(run.runId)}`);
  if (run.undoneAt) return [h("p.muted", "They were undone. To apply them to a folder after all:"), apply];
  if (run.commits.length === 0) return [h("p.muted", "To apply them to a folder:"), apply];
  return [
    onItsBranch(run, await branchOf(app, run, signal), files),
    h(
      "p.muted",
      "A merge takes only commits. To apply all that is shown here to a folder, with what is uncommitted:",
    ),
    apply,
  ];
}

export async function runChanges(app, run, signal) {
  if (run.status === "running")
    return empty("The run is still going", h("p", "Its changes show here when it ends."));
  const shown = await app.connection.read("run.diff", { runId: run.runId }, signal).then(
    async ({ patch, files }) =>
      patch
        ? [patchView(patch), await howToTake(app, run, files, signal)]
        : empty("This run changed no files"),
    (error) => problem(error.message),
  );
  const commits = run.commits.length > 0 && [
    h("p.muted", counted(run.commits.length, "commit")),
    commitList(run.commits),
  ];
  return h("div.stack", commits, shown);
}
