// What can be done with a reviewed branch: merge, update, push or discard it, or send it back to its agent.
// Each takes the page's { app, ref, branch, carryOut(label, work) }. `work` returns an outcome to show.

import { h } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { go } from "../../lib/routes.js";
import { announce, ask } from "../../parts/dialog.js";
import { checkbox, field, fieldRow, select, textArea, textInput } from "../../parts/fields.js";
import { warning } from "../../parts/pieces.js";
import { reopen, tellAgent } from "../run/continuing.js";
import { whereWorkWent } from "../sandbox/closing.js";
import { mergeOutcome, pushOutcome, updateOutcome } from "./outcomes.js";

const STRATEGIES = [
  ["merge", "Merge"],
  ["squash", "Squash into one commit"],
  ["rebase", "Rebase"],
];

async function requireUnchanged({ app, ref, branch }) {
  const now = await app.connection.read("branch.get", ref);
  if (now.commit !== branch.commit)
    throw new Error("The branch has new commits. Go back, and look at those first.");
}

function workingWarning({ app, branch }, what) {
  return (
    branch.live &&
    app.lists.runsIn(branch.sandboxId).length > 0 &&
    warning(`An agent is at work on this branch. ${what}`)
  );
}

async function usualCheck({ app, branch }) {
  if (branch.check || !app.caller.granted("repositories")) return branch.check?.command;
  return (await app.connection.read("project.get", { cwd: branch.repository })).run.check;
}

export async function askMerge(page) {
  const { app, ref, branch } = page;
  ask({
    title: `Merge ${branch.branch}?`,
    content: [
      workingWarning(page, "What it commits before the merge begins is merged too."),
      h("p", `This takes ${counted(branch.ahead, "commit")}, and no uncommitted work.`),
      fieldRow(
        field("Into", textInput("into", { value: branch.base, required: true })),
        field("How", select("strategy", STRATEGIES)),
      ),
      field(
        "Check",
        textInput("check", { value: await usualCheck(page), placeholder: "None" }),
        "It runs in the sandbox, on the merged result, and must pass.",
      ),
    ],
    action: "Merge",
    async submit(values) {
      await requireUnchanged(page);
      const merge = async () =>
        mergeOutcome(await app.connection.call("sandbox.merge", { ...ref, ...values }));
      page.carryOut(values.check ? "Checking and merging" : "Merging", merge);
    },
  });
}

export function askUpdate(page) {
  const { app, branch } = page;
  async function update(values) {
    if (!branch.live) await reopen(app, branch);
    return updateOutcome(
      await app.connection.call("sandbox.update", { sandboxId: branch.sandboxId, ...values }),
      values.from,
    );
  }
  ask({
    title: `Update ${branch.branch}?`,
    content: [
      workingWarning(page, "The update waits for it."),
      h(
        "p",
        "This brings newer commits onto the branch. A conflict stays in its sandbox, for the agent to resolve.",
      ),
      !branch.live && h("p", "Its sandbox is closed, so one like it is made, and left open."),
      fieldRow(
        field("From", textInput("from", { value: branch.base, required: true })),
        field(
          "How",
          select(
            "strategy",
            STRATEGIES.filter(([name]) => name !== "squash"),
          ),
        ),
      ),
    ],
    action: "Update",
    submit: (values) => void page.carryOut("Updating", () => update(values)),
  });
}

export function askPush(page) {
  const { app, ref, branch } = page;
  ask({
    title: `Push ${branch.branch}?`,
    content: [
      h("p", "The daemon's host pushes its commits, with the host's credentials."),
      field("Remote", textInput("remote", { placeholder: "Where git would push it" })),
      checkbox("pullRequest", "Open a pull request, or update the open one"),
      app.caller.granted("params", "force") &&
        checkbox("force", "Replace the remote's branch, even if that drops commits"),
    ],
    action: "Push",
    async submit({ remote, pullRequest, force }) {
      await requireUnchanged(page);
      const params = { ...ref, remote, pullRequest: Boolean(pullRequest), force: force && true };
      page.carryOut("Pushing", async () => pushOutcome(await app.connection.call("sandbox.push", params)));
    },
  });
}

export function askDiscard(page) {
  const { app, branch } = page;
  const { sandboxId, repository: cwd } = branch;
  const name = h("code", branch.branch);
  ask({
    title: `Discard ${branch.branch}?`,
    content: [
      workingWarning(page, "Its run is cancelled."),
      branch.live &&
        warning(`The sandbox ${sandboxId} is closed, and its uncommitted work is deleted for good.`),
      h(
        "p",
        "The branch ",
        name,
        " is deleted. Its commits stay under a ref, from which git can bring it back.",
      ),
    ],
    action: "Discard",
    dangerous: true,
    async submit() {
      const closed = branch.live
        ? await app.connection.call("sandbox.close", { sandboxId, discard: true })
        : {};
      const { savedRef } = await app.connection.call("branch.discard", { branch: branch.branch, cwd });
      announce(`Discarded ${branch.branch}`, [
        ["Its commits are kept as ", h("code", savedRef)],
        ...whereWorkWent(closed),
      ]);
      app.attention.refresh();
      go({});
    },
  });
}

/** `text` is shown first, to be read and changed. */
export function askSendBack({ app, branch }, text, onSent = () => {}) {
  ask({
    title: "Send to the agent",
    content: field(
      "Message",
      textArea("text", { rows: 10, required: true }, text),
      "It goes on with the conversation that made this branch.",
    ),
    action: "Send",
    wide: true,
    async submit({ text: message }) {
      const [working] = branch.live ? app.lists.runsIn(branch.sandboxId) : [];
      const run = await tellAgent(app, working ?? branch, message);
      onSent();
      go({ run });
    },
  });
}
