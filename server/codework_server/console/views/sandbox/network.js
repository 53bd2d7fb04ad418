// What a sandbox behind the gateway may reach, and what it has asked for.

import { h } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { plain } from "../../lib/wording.js";
import { announce, ask } from "../../parts/dialog.js";
import { age, badge, button, details, warning } from "../../parts/pieces.js";

export function allowButton(app, sandbox, { host, cure }, onAllowed = () => {}) {
  const { caller, connection, attention } = app;
  const isAllowed =
    caller.may("egress.set") && caller.owns(sandbox) && cure.every((entry) => caller.granted("hosts", entry));
  const question = {
    title: `Allow ${host}?`,
    content: [
      h(
        "p",
        "This adds ",
        h("code", cure.join(", ")),
        ` to the hosts that ${sandbox.sandboxId} may reach, for as long as it lives.`,
      ),
      warning("Whatever runs there can then send that host anything that it can read."),
    ],
    action: "Allow",
    async submit() {
      await connection.call("egress.set", { sandboxId: sandbox.sandboxId, add: cure });
      announce(`Allowed ${host}`);
      attention.refresh();
      onAllowed();
    },
  };
  return cure.length > 0 && isAllowed && button("Allow", () => ask(question));
}

export async function networkTab({ app, sandbox, reload }, signal) {
  const { allow, presets, hosts } = await app.connection.read(
    "egress.get",
    { sandboxId: sandbox.sandboxId },
    signal,
  );
  function row(asked) {
    const { host, allowed, refused, refusedAt, reason } = asked;
    const counts = details(
      allowed > 0 && `allowed ${counted(allowed, "time")}`,
      refused > 0 && `refused ${counted(refused, "time")}`,
      refusedAt && age(refusedAt),
    );
    const about = h(
      "div.about",
      h("div.titled", h("strong", host), badge(reason ? "refused" : "allowed")),
      counts,
    );
    return h(
      "li",
      about,
      h("div.actions", reason && allowButton(app, sandbox, asked, reload)),
      reason && asked.cure.length === 0 && h("p.reason", plain(reason)),
    );
  }
  const entries = [...presets, ...allow].map((entry) => h("code.chip", entry));
  const refusedFirst = hosts.toSorted((one, other) => Boolean(other.reason) - Boolean(one.reason));
  return h(
    "div.stack",
    h("div.titled", h("span.muted", "It may reach"), entries.length > 0 ? entries : "no host."),
    hosts.length > 0
      ? h("ul.card.rows", refusedFirst.map(row))
      : h("p.muted", "It has asked for no host yet."),
  );
}
