// A user's tokens: listing, making and revoking them.

import { h } from "../../lib/dom.js";
import { dateText } from "../../lib/format.js";
import { announce, ask } from "../../parts/dialog.js";
import { checkbox, field, fieldRow, numberInput, textInput } from "../../parts/fields.js";
import { badge, button, details, snippet, warning } from "../../parts/pieces.js";

const DAY_SECONDS = 86400;

/** `onMade` gets the secret, which the daemon shows only once. */
export function askToken({ connection }, user, onMade) {
  ask({
    title: `New token for ${user}`,
    content: [
      fieldRow(
        field("Label", textInput("label", { placeholder: "Such as laptop" })),
        field("Days", numberInput("days", { value: 90, placeholder: "No end" }), "How long it lasts."),
      ),
      checkbox("readOnly", "It can only look"),
    ],
    action: "Make token",
    async submit({ label, days, readOnly }) {
      const params = { user, label, readOnly: Boolean(readOnly), expiresSeconds: days && days * DAY_SECONDS };
      onMade((await connection.call("token.create", params)).token);
    },
  });
}

export function newSecret(token) {
  return h(
    "div.callout.good.outcome",
    h("strong", "Copy this token now. It is not shown again."),
    snippet(token),
  );
}

function askRevoke({ connection }, { tokenId, label }, onDone) {
  ask({
    title: `Revoke ${label ?? tokenId}?`,
    content: warning("It stops working at once, and so does every token that was made with it. Runs go on."),
    action: "Revoke",
    dangerous: true,
    async submit() {
      await connection.call("token.revoke", { tokenId });
      announce("Token revoked");
      onDone();
    },
  });
}

export function tokenList(app, tokens, onChanged) {
  const { caller } = app;
  function row(token) {
    const { tokenId, label, readOnly, sandboxId, createdAt, expiresAt } = token;
    const isThis = tokenId === caller.token.tokenId;
    const facts = [
      label && tokenId,
      sandboxId && `only ${sandboxId}`,
      `made ${dateText(createdAt)}`,
      expiresAt && `ends ${dateText(expiresAt)}`,
    ];
    const name = h(
      "div.titled",
      h("strong", label ?? tokenId),
      readOnly && badge("read-only"),
      isThis && badge("this browser"),
    );
    const revoke =
      !isThis &&
      !caller.token.readOnly &&
      button("Revoke", () => askRevoke(app, token, onChanged), ".danger");
    return h(
      "li",
      { "data-key": tokenId },
      h("div.about", name, details(...facts)),
      h("div.actions", revoke),
    );
  }
  return tokens.length > 0
    ? h("ul.card.rows", tokens.map(row))
    : h("p.muted", "None, so this user cannot sign in.");
}
