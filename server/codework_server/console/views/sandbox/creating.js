// The forms that make a sandbox: a new one, or a fork.

import { h } from "../../lib/dom.js";
import { snapshotTitle } from "../../lib/format.js";
import { go } from "../../lib/routes.js";
import { nameText } from "../../lib/text.js";
import { announce, ask } from "../../parts/dialog.js";
import { field, textInput } from "../../parts/fields.js";
import { Place } from "../starting/place.js";

function askForSandbox(app, { title, action, intro, source, branchHint, make }) {
  const place = new Place(app, { info: app.connection.read("server.info", {}), source, branchHint });
  const rule = { pattern: "[A-Za-z0-9][A-Za-z0-9._:@\\/\\-]*", title: "Letters, digits and . _ : @ / -" };
  const id = field("Id", textInput("id", { placeholder: "Generated", maxlength: 128, ...rule }));
  async function submit(values) {
    const made = await make(place.params(values), values.id);
    if (made.notices.length > 0) announce(`Made ${made.sandboxId}`, made.notices);
    app.lists.refresh();
    go({ sandbox: made.sandboxId });
  }
  ask({
    title,
    action,
    content: [intro, id, place.element],
    wide: true,
    ready: () => place.settled(),
    submit,
  });
}

export function askCreate(app) {
  askForSandbox(app, {
    title: "New sandbox",
    action: "Create",
    branchHint: "It is made if it does not exist. With no repository, the sandbox starts empty.",
    make: (params, sandboxId) => app.connection.call("sandbox.create", { ...params, sandboxId }),
  });
}

export function askFork(app, source, snapshot = null) {
  const { sandboxId, capabilities } = source;
  const files = snapshot ? `of the snapshot “${nameText(snapshotTitle(snapshot))}”` : "as they are now";
  const ignored =
    !capabilities.includes("virtual") &&
    " Files that git ignores, such as installed dependencies, are left out.";
  askForSandbox(app, {
    title: `Fork ${sandboxId}`,
    action: "Fork",
    intro: h("p", `The fork starts with the files ${files}.`, ignored, ` ${sandboxId} is left as it is.`),
    source,
    branchHint: source.branch
      ? "A new one, in the source's repository unless you name another."
      : "With no repository, the fork gets a scratch folder.",
    make({ options, ...params }, newSandboxId) {
      // With no options of its own, a fork takes its source's.
      const own = Object.keys(options).length > 0 ? options : null;
      return app.connection.call("sandbox.fork", {
        ...params,
        options: own,
        sandboxId,
        newSandboxId,
        snapshotId: snapshot?.snapshotId,
      });
    },
  });
}
