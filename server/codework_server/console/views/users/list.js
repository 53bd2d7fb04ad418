// For the admin: all users, with what each uses.

import { h, redraw } from "../../lib/dom.js";
import { go, link } from "../../lib/routes.js";
import { ask } from "../../parts/dialog.js";
import { field, textInput } from "../../parts/fields.js";
import { livePage } from "../../parts/page.js";
import { button, pageHeading } from "../../parts/pieces.js";
import { DEFAULTS, identityFields, QUOTAS, quotaUse } from "./settings.js";

const POLL_MS = 5000;
const COLUMNS = {
  sandboxes: "",
  runs: ".optional",
  costUsdPerDay: "",
  memoryBytes: ".optional",
  diskBytes: ".optional",
};

function askUser({ connection }) {
  const rule = {
    required: true,
    pattern: "[A-Za-z0-9][A-Za-z0-9._@+\\-]*",
    title: "Letters, digits and . _ @ + -",
  };
  ask({
    title: "New user",
    content: [field("User", textInput("user", rule)), identityFields()],
    action: "Add user",
    async submit(values) {
      const { users } = await connection.read("user.list", {});
      if (users.some(({ user }) => user === values.user))
        throw new Error(`There is a user ${values.user} already.`);
      await connection.call("user.set", values);
      go({ user: values.user });
    },
  });
}

function table(users) {
  const cells = (tag, content) =>
    Object.entries(COLUMNS).map(([name, style]) => h(`${tag}${style}`, content(name)));
  const row = (info) => {
    const name = h("a", { href: link({ user: info.user }), "data-key": info.user }, info.user);
    return h(
      "tr",
      h("td", name, info.name && info.name !== info.user && h("p.muted", info.name)),
      cells("td", (quota) => quotaUse(info, quota)),
    );
  };
  const head = h(
    "thead",
    h(
      "tr",
      h("th", "User"),
      cells("th", (name) => QUOTAS[name].label),
    ),
  );
  return h("div.card", h("table", { "data-arrows": true }, head, h("tbody", users.map(row))));
}

export function usersView(app, _, signal) {
  const defaults = h("a.button", { href: link({ user: DEFAULTS }) }, "Defaults");
  const add = app.caller.may("user.set") && button("New user", () => askUser(app), ".primary");
  const panel = h("div.panel");
  return livePage(app, {
    noun: "list",
    parts: [h("div.header", pageHeading("Users", null, defaults, add)), panel],
    read: () => app.connection.read("user.list", {}, signal),
    draw: ({ users }) => redraw(panel, table(users.filter(({ user }) => user !== DEFAULTS))),
    ms: POLL_MS,
    signal,
  });
}
