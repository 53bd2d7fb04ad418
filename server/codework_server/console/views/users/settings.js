// A user's quotas and grants: how they are shown, and the form that changes them.

import { h } from "../../lib/dom.js";
import { dollars, sizeText } from "../../lib/format.js";
import { GRANTS } from "../../lib/wording.js";
import { meter } from "../../parts/charts.js";
import { ask } from "../../parts/dialog.js";
import { field, fieldRow, listed, numberInput, textArea, textInput } from "../../parts/fields.js";

export const DEFAULTS = "*";

const COUNT = { text: String, scale: 1, step: 1, unit: "" };
const BYTES = { text: sizeText, scale: 2 ** 20, step: "any", unit: ", in MiB" };
export const QUOTAS = {
  sandboxes: { label: "Sandboxes", ...COUNT },
  runs: { label: "Runs at once", ...COUNT },
  costUsdPerDay: { label: "Cost a day", text: dollars, scale: 1, step: "any", unit: ", in $" },
  memoryBytes: { label: "Memory", ...BYTES },
  diskBytes: { label: "Disk", ...BYTES },
  calls: { label: "Calls at once", ...COUNT },
};

export function quotaUse({ user, used, quota }, name) {
  const [{ text }, most] = [QUOTAS[name], quota[name]];
  if (user === DEFAULTS) return most == null ? "No limit" : text(most);
  if (most == null) return text(used[name]);
  return h(
    "span.use",
    h("span", text(used[name]), h("span.muted", ` of ${text(most)}`)),
    meter(used[name], most),
  );
}

/** Only what the reader changed is sent, so the rest goes on following the defaults. */
function changes(table, before, after) {
  const changed = Object.entries(after).filter(
    ([name, value]) => JSON.stringify(value) !== JSON.stringify(before[name] ?? null),
  );
  return {
    [table]: Object.fromEntries(changed.filter(([, value]) => value !== null)),
    reset: changed.filter(([, value]) => value === null).map(([name]) => `${table}.${name}`),
  };
}

const mapped = (table, change) =>
  Object.fromEntries(Object.entries(table).map(([name, each]) => [name, change(name, each)]));

function askToSet({ connection }, { user }, onDone, title, content, paramsOf) {
  async function submit(values) {
    await connection.call("user.set", { user, ...paramsOf(values) });
    onDone();
  }
  ask({
    title: `${title} ${user === DEFAULTS ? "by default" : `of ${user}`}`,
    content,
    action: "Save",
    wide: true,
    submit,
  });
}

export function askQuotas(app, info, onDone) {
  const input = ([name, { label, unit, scale, step }]) =>
    field(
      label + unit,
      numberInput(name, { step, value: info.quota[name] == null ? null : info.quota[name] / scale }),
    );
  const hint =
    info.user === DEFAULTS ? "An empty field means no limit." : "An empty field goes back to the default.";
  const amount = (text, { scale }) => (scale === 1 ? Number(text) : Math.round(text * scale));
  askToSet(
    app,
    info,
    onDone,
    "Quotas",
    [h("p.muted", hint), fieldRow(Object.entries(QUOTAS).map(input))],
    (values) =>
      changes(
        "quota",
        info.quota,
        mapped(QUOTAS, (name, each) => (name in values ? amount(values[name], each) : null)),
      ),
  );
}

export function askGrants(app, info, onDone) {
  const before = mapped(GRANTS, (name) => info.policy[name] ?? []);
  const input = ([name, label]) =>
    field(label, textArea(name, { rows: 1, spellcheck: "false" }, before[name].join("\n")));
  const hint = "One entry a line. In a name, * matches any text. Each grant gives away a part of the host.";
  askToSet(
    app,
    info,
    onDone,
    "Grants",
    [h("p.muted", hint), fieldRow(Object.entries(GRANTS).map(input))],
    (values) =>
      changes(
        "policy",
        before,
        mapped(GRANTS, (name) => listed(values[name])),
      ),
  );
}

export function identityFields({ name, email } = {}) {
  return [
    fieldRow(
      field("Name", textInput("name", { value: name })),
      field("Email", textInput("email", { value: email, type: "email" })),
    ),
    h("p.muted", "Their commits carry this name and email."),
  ];
}

export function askIdentity(app, info, onDone) {
  askToSet(app, info, onDone, "Name", identityFields(info), (values) => ({
    ...values,
    reset: ["name", "email"].filter((name) => !values[name]),
  }));
}
