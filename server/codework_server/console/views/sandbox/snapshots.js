// A sandbox's snapshots: taking one, and going back to one.

import { h } from "../../lib/dom.js";
import { dateText, runTitle, snapshotTitle } from "../../lib/format.js";
import { link } from "../../lib/routes.js";
import { nameText } from "../../lib/text.js";
import { actionButton, announce, ask } from "../../parts/dialog.js";
import { field, textInput } from "../../parts/fields.js";
import { button, empty, warning } from "../../parts/pieces.js";
import { askFork } from "./creating.js";

export async function newestSnapshots({ connection }, sandboxId, signal) {
  return (await connection.readAll("snapshot.list", { sandboxId }, "snapshots", signal)).reverse();
}

const hasIgnored = ({ capabilities }) => !capabilities.includes("virtual");

export function askSnapshot({ app, sandbox, reload }) {
  const { sandboxId } = sandbox;
  ask({
    title: "Take a snapshot",
    content: [
      h(
        "p",
        "It records the files as they are now, to compare with, fork or restore later.",
        hasIgnored(sandbox) && " Files that git ignores are left out.",
      ),
      field("Label", textInput("label", { placeholder: "Optional" })),
    ],
    action: "Take snapshot",
    async submit({ label }) {
      await app.connection.call("sandbox.snapshot", { sandboxId, label });
      announce("Snapshot taken");
      reload();
    },
  });
}

async function askRestore({ app, sandbox, reload }, snapshot) {
  const { sandboxId } = sandbox;
  const { runs } = await app.connection.call("run.list", { sandboxId, status: "running" });
  const title = nameText(snapshotTitle(snapshot));
  ask({
    title: `Restore “${title}”?`,
    content: [
      runs.map((run) =>
        warning(
          `An agent is at work here, on “${nameText(runTitle(run))}”. It goes on, and is not told that its files have changed.`,
        ),
      ),
      warning(`The files of ${sandboxId} go back to how they were on ${dateText(snapshot.createdAt)}.`),
      h("p", "What they hold now is saved in a new snapshot first, which you can restore in turn."),
      hasIgnored(sandbox) &&
        h(
          "p",
          "Files that git ignores are in no snapshot, and stay as they are now. So do the branch's commits.",
        ),
    ],
    action: "Restore",
    dangerous: true,
    async submit() {
      const restored = await app.connection.call("sandbox.restore", {
        sandboxId,
        snapshotId: snapshot.snapshotId,
      });
      const replaced = (await newestSnapshots(app, sandboxId)).find(
        ({ snapshotId }) => snapshotId === restored.replacedSnapshotId,
      );
      announce(`Restored “${title}”`, [
        [`What it replaced is in the snapshot “${nameText(snapshotTitle(replaced))}”.`],
        ...restored.notices,
      ]);
      reload();
    },
  });
}

const may = ({ app, sandbox }, method) => app.caller.mayIn(sandbox, method);

function snapshotRow(context, snapshot) {
  const { snapshotId, label, automatic, createdAt } = snapshot;
  const notes = [label && snapshotId, automatic && "automatic", dateText(createdAt)].filter(Boolean);
  const changes = link({ sandbox: context.sandbox.sandboxId, tab: "changes", since: snapshotId });
  const actions = [
    h("a.button", { href: changes }, "Changes since"),
    may(context, "sandbox.fork") && button("Fork", () => askFork(context.app, context.sandbox, snapshot)),
    may(context, "sandbox.restore") && actionButton("Restore", () => askRestore(context, snapshot)),
  ].filter(Boolean);
  for (const action of actions) action.dataset.key = `${action.textContent} ${snapshotId}`;
  const text = h("div", h("strong", nameText(snapshotTitle(snapshot))), h("p.muted", notes.join(" · ")));
  return h("li", text, h("div.actions", actions));
}

export async function snapshotsTab(context, signal) {
  const snapshots = await newestSnapshots(context.app, context.sandbox.sandboxId, signal);
  if (snapshots.length > 0)
    return h(
      "ul.card.rows",
      snapshots.map((each) => snapshotRow(context, each)),
    );
  return empty(
    "No snapshots yet",
    h("p", "A snapshot records the files at one moment. Every run takes one before it starts."),
    may(context, "sandbox.snapshot") && button("Take a snapshot", () => askSnapshot(context), ".primary"),
  );
}
