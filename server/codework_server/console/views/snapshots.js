// A sandbox's snapshots: taking one, and going back to one.

import { h } from "../lib/dom.js";
import { dateText, snapshotTitle } from "../lib/format.js";
import { link } from "../lib/routes.js";
import { nameText } from "../lib/text.js";
import { announce, ask, field, textInput } from "../parts/dialog.js";
import { button, empty, warning } from "../parts/pieces.js";
import { askFork } from "./creating.js";

export async function newestSnapshots({ connection }, sandboxId, signal) {
  return (await connection.readAll("snapshot.list", { sandboxId }, "snapshots", signal)).reverse();
}

export function askSnapshot({ app, sandbox: { sandboxId }, reload }) {
  ask({
    title: "Take a snapshot",
    content: [
      h("p", "It records the files as they are now, to compare with, fork or restore later."),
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

function askRestore({ app, sandbox: { sandboxId }, reload }, snapshot) {
  const title = nameText(snapshotTitle(snapshot));
  ask({
    title: `Restore “${title}”?`,
    content: [
      warning(`The files of ${sandboxId} go back to how they were on ${dateText(snapshot.createdAt)}.`),
      h("p", "What they hold now is saved in a new snapshot first, which you can restore in turn."),
    ],
    action: "Restore",
    dangerous: true,
    async submit() {
      const restored = await app.connection.call("sandbox.restore", {
        sandboxId,
        snapshotId: snapshot.snapshotId,
      });
      announce(`Restored “${title}”`, [
        ["What it replaced is in the snapshot ", h("code", restored.replacedSnapshotId)],
        ...restored.notices,
      ]);
      reload();
    },
  });
}

function snapshotRow(context, snapshot) {
  const { snapshotId, label, automatic, createdAt } = snapshot;
  const notes = [label && snapshotId, automatic && "automatic", dateText(createdAt)].filter(Boolean);
  const changes = link({ sandbox: context.sandbox.sandboxId, tab: "changes", since: snapshotId });
  const actions = [
    h("a.button", { href: changes }, "Changes since"),
    button("Fork", () => askFork(context.app, context.sandbox, snapshot)),
    button("Restore", () => askRestore(context, snapshot)),
  ];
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
    button("Take a snapshot", () => askSnapshot(context), ".primary"),
  );
}
