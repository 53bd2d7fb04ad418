// Closing a sandbox: first what will become of its work, then what did.

import { download } from "../../daemon/download.js";
import { h } from "../../lib/dom.js";
import { counted, sizeText } from "../../lib/format.js";
import { go } from "../../lib/routes.js";
import { announce, ask, attempt } from "../../parts/dialog.js";
import { button, warning } from "../../parts/pieces.js";

function whereWorkGoes({ branch, worktreePath, workdir, sizeBytes, capabilities }) {
  if (branch) {
    const kept = worktreePath ? ["in the worktree, ", h("code", worktreePath)] : "in the host's repository";
    return [
      h("p", "Its commits stay on the branch ", h("code", branch), ". Uncommitted work is kept ", kept, "."),
      warning("Its snapshots, and whatever git does not see, such as ignored files, may be deleted."),
    ];
  }
  if (capabilities.includes("virtual")) {
    return warning(
      `Its files${sizeBytes == null ? "" : ` (${sizeText(sizeBytes)})`} and its snapshots will be deleted for good.`,
    );
  }
  return [
    h(
      "p",
      "It works in ",
      h("code", workdir),
      ". A folder of yours is left as it is, and a scratch one is kept unless it is empty.",
    ),
    warning(
      `Its snapshots are deleted${capabilities.includes("isolated") ? ", and so is all outside that folder" : ""}.`,
    ),
  ];
}

export function whereWorkWent({ preservedWorktreePath, savedRefs = [], notices = [] }) {
  const worktree = preservedWorktreePath
    ? [["Uncommitted work is kept in ", h("code", preservedWorktreePath)]]
    : [];
  return [...worktree, ...savedRefs.map((ref) => ["Work is saved as ", h("code", ref)]), ...notices];
}

/** It asks the daemon first, so that the size and the runs are those of this moment. */
export async function askClose({ connection }, { sandboxId }) {
  const [sandbox, { runs }] = await Promise.all([
    connection.call("sandbox.get", { sandboxId }),
    connection.call("run.list", { sandboxId, status: "running" }),
  ]);
  const save = () => download(sandboxId, "archive", sandbox.workdir, `${sandboxId}.tar`);
  const [failure, saver] = [h("div"), button("Download all files", () => attempt(saver, save, failure))];
  ask({
    title: `Close ${sandboxId}?`,
    content: [
      runs.length > 0 && warning(`This cancels ${counted(runs.length, "run")}.`),
      whereWorkGoes(sandbox),
      h("div.titled", saver, h("span.muted", "As a tar archive, with ignored ones.")),
      failure,
    ],
    action: "Close sandbox",
    dangerous: true,
    async submit() {
      if (saver.ariaDisabled) throw new Error("Wait for the download to end.");
      announce(`Closed ${sandboxId}`, whereWorkWent(await connection.call("sandbox.close", { sandboxId })));
      go({});
    },
  });
}
