// What changed in a sandbox since a snapshot, or since it was created.

import { h } from "../../lib/dom.js";
import { dateText, snapshotTitle } from "../../lib/format.js";
import { go } from "../../lib/routes.js";
import { nameText } from "../../lib/text.js";
import { patchView } from "../../parts/diff.js";
import { select } from "../../parts/fields.js";
import { empty, problem } from "../../parts/pieces.js";
import { newestSnapshots } from "./snapshots.js";

/** No snapshot's id can be this. */
const START = "-";

function chooser(label, name, place, choices) {
  const onchange = (event) => go({ ...place, [name]: event.target.value });
  return h(
    "label",
    h("span.muted", label),
    select(name, choices, place[name] ?? "", { "data-key": name, onchange }),
  );
}

export async function changesTab({ app, sandbox: { sandboxId }, place }, signal) {
  const [snapshots, { diffBase }] = await Promise.all([
    newestSnapshots(app, sandboxId, signal),
    app.connection.read("snapshot.list", { sandboxId, limit: 1 }, signal),
  ]);
  // The start of the default diff stays after it has left the list.
  if (diffBase && !snapshots.some(({ snapshotId }) => snapshotId === diffBase.snapshotId))
    snapshots.push(diffBase);
  const since = place.since ?? diffBase?.snapshotId ?? START;
  const choices = snapshots.map((each) => [
    each.snapshotId,
    `${nameText(snapshotTitle(each))} (${dateText(each.createdAt)})`,
  ]);
  const compared = { ...place, since };
  const bar = h(
    "div.compare",
    chooser("From", "since", compared, [...choices, [START, "When it was created"]]),
    chooser("To", "until", compared, [["", "Now"], ...choices]),
  );
  const isDefault = since === diffBase?.snapshotId && !place.until;
  const from = since === START ? { fromStart: true } : { snapshotId: isDefault ? null : since };
  const content = await app.connection
    .read("sandbox.diff", { sandboxId, ...from, toSnapshotId: place.until }, signal)
    .then(
      ({ patch }) =>
        patch ? patchView(patch) : empty("No changes", h("p", "The files are the same at both points.")),
      (error) => problem(error.message),
    );
  return h("div.stack", bar, content);
}
