// One user's quotas, grants and tokens. The admin can change them, and a user can see their own.

import { fill, h, redraw } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { go } from "../../lib/routes.js";
import { GRANTS } from "../../lib/wording.js";
import { announce, ask } from "../../parts/dialog.js";
import { livePage } from "../../parts/page.js";
import { button, facts, pageHeading, warning } from "../../parts/pieces.js";
import { askGrants, askIdentity, askQuotas, DEFAULTS, QUOTAS, quotaUse } from "./settings.js";
import { askToken, newSecret, tokenList } from "./tokens.js";

const POLL_MS = 5000;

function askDelete({ connection }, { user, used }) {
  ask({
    title: `Delete ${user}?`,
    content: [
      warning(
        `This ends their tokens and runs, closes ${counted(used.sandboxes, "sandbox", "sandboxes")}, and deletes their virtual files, conversations and runs for good.`,
      ),
      h("p", "Their branches and uncommitted work stay in the host's repositories."),
    ],
    action: "Delete user",
    dangerous: true,
    async submit() {
      announce(`Deleted ${user}`, (await connection.call("user.delete", { user })).notices);
      go({ page: "users" });
    },
  });
}

function section(title, action, ...content) {
  return h(
    "section.stack",
    { "aria-label": title },
    h("div.heading", h("h2", title), h("div.actions", action)),
    content,
  );
}

function grantList(policy) {
  const given = Object.entries(GRANTS).filter(([name]) => policy[name]?.length > 0);
  const row = ([name, label]) =>
    h(
      "li",
      h("span.label", label),
      policy[name].map((each) => h("code.chip", each)),
    );
  return given.length > 0 ? h("ul.card.rows", given.map(row)) : h("p.muted", "None.");
}

export function userView(app, { user }, signal) {
  const { caller, connection } = app;
  const [header, secret, panel] = [h("div.header"), h("div.outcomes"), h("div.panel.sections")];
  const isDefaults = user === DEFAULTS;
  let info;

  function showToken(token) {
    fill(secret, newSecret(token));
    secret.scrollIntoView({ block: "nearest" });
    page.refresh();
  }

  function draw([now, { tokens }]) {
    info = now;
    const mayChange = caller.may("user.set") && info.policy !== null;
    const change = (label, askFor) => mayChange && button(label, () => askFor(app, info, page.refresh));
    const actions = mayChange &&
      !isDefaults && [
        change("Change name", askIdentity),
        button("Delete", () => askDelete(app, info), ".danger"),
      ];
    redraw(
      header,
      pageHeading(isDefaults ? "Defaults" : user, null, actions),
      isDefaults
        ? h("p.muted", "These hold for each user who has no setting of their own.")
        : facts({ Name: info.name, Email: info.email }),
    );
    const tile = ([name, { label }]) => h("div.card", h("dt", label), h("dd", quotaUse(info, name)));
    const ownTokens = [
      "To make one for yourself, run ",
      h("code", "codework token create"),
      ". One from here would end with this sign-in.",
    ];
    redraw(
      panel,
      section(
        "Quotas",
        change("Change quotas", askQuotas),
        h("dl.tiles.modest", Object.entries(QUOTAS).map(tile)),
      ),
      section(
        "Grants",
        change("Change grants", askGrants),
        info.policy ? grantList(info.policy) : h("p.muted", "The admin needs none."),
      ),
      !isDefaults &&
        section(
          "Tokens",
          mayChange && button("New token", () => askToken(app, user, showToken)),
          tokenList(app, tokens, page.refresh),
          user === caller.user && h("p.muted", ownTokens),
        ),
    );
  }

  const read = () =>
    Promise.all(["user.get", "token.list"].map((method) => connection.read(method, { user }, signal)));
  const page = livePage(app, {
    noun: "user",
    parts: [header, secret, panel],
    read,
    draw,
    ms: POLL_MS,
    signal,
  });
  return page;
}
