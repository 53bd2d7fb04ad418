// A sandbox's folders, and the content of its files.

import { download } from "../../daemon/download.js";
import { h } from "../../lib/dom.js";
import { dateText, shellWord, sizeText } from "../../lib/format.js";
import { link } from "../../lib/routes.js";
import { linesOf, nameText } from "../../lib/text.js";
import { actionButton } from "../../parts/dialog.js";
import { button, empty, problem, snippet, warning } from "../../parts/pieces.js";

const MOST_BYTES = 256 * 1024;
const ENTRIES_AT_ONCE = 500;

function pathLink({ sandboxId }, path, text, attributes = {}) {
  return h("a", { href: link({ sandbox: sandboxId, tab: "files", path }), ...attributes }, text);
}

function breadcrumbs(sandbox, path) {
  const names = path.split("/").filter(Boolean);
  // A worktree on the host lies deep, and the folders above it are seldom wanted: one link stands for them.
  const above = `${path}/`.startsWith(`${sandbox.workdir}/`) ? sandbox.workdir.split("/").length - 2 : 0;
  const crumb = (name, index) =>
    pathLink(sandbox, `/${names.slice(0, index + 1).join("/")}`, index < above ? "…" : nameText(name));
  const crumbs = names.map(crumb).slice(Math.max(0, above - 1));
  const root = pathLink(sandbox, "/", "/", { "aria-label": "Root folder" });
  const parted = crumbs.map((each, index) => [index > 0 && h("span", "/"), each]);
  return h("nav.crumbs", { "aria-label": "Path" }, root, parted);
}

function entryRow(sandbox, folder, { path, type, size, mtime, target }, index) {
  const name = nameText(path) + (type === "directory" ? "/" : "");
  const attributes = { class: `entry ${type}`, "data-key": `${folder}/${path}`, "data-first": index === 0 };
  const opener = pathLink(sandbox, `${folder.replace(/\/$/, "")}/${path}`, name, attributes);
  return h(
    "tr",
    h("td.wide", opener, target != null && h("span.muted", ` → ${nameText(target)}`)),
    h("td.figure", type === "file" && sizeText(size)),
    h("td.figure.optional", dateText(mtime)),
  );
}

async function folderView({ connection, caller }, sandbox, path, signal) {
  const rows = h("tbody");
  const more = button(
    "Show more",
    () => extend().catch((error) => more.replaceWith(problem(error.message))),
    ".more",
  );
  let cursor = null;

  async function extend() {
    const params = { sandboxId: sandbox.sandboxId, path, cursor, limit: ENTRIES_AT_ONCE };
    const page = await connection.read("fs.list", params, signal);
    if (params.cursor !== cursor) return; // A second click asked for the same page.
    const entries = page.entries.sort((a, b) => (b.type === "directory") - (a.type === "directory"));
    rows.append(...entries.map((entry, index) => entryRow(sandbox, path, entry, index)));
    cursor = page.nextCursor;
    more.hidden = !cursor;
  }

  await extend();
  if (rows.children.length === 0) {
    const copy = snippet(`codework cp ./. ${shellWord(`${sandbox.sandboxId}:${path}`)}`);
    return empty(
      "This folder is empty",
      caller.mayIn(sandbox, "fs.write") && [h("p", "Run a command below, or copy a folder in:"), copy],
    );
  }
  const headings = h("tr", h("th", "Name"), h("th.figure", "Size"), h("th.figure.optional", "Modified"));
  return h("div.card", h("table", { "data-arrows": true }, h("thead", headings), rows), more);
}

/** With `isPart`, a character that the end of the bytes cuts in two is no fault. */
function decoded(bytes, isPart) {
  const decode = (fatal) => new TextDecoder("utf-8", { fatal }).decode(bytes, { stream: isPart });
  try {
    return { text: decode(true), isUtf8: true };
  } catch {
    return { text: decode(false), isUtf8: false };
  }
}

async function fileView({ connection }, { sandboxId }, path, signal) {
  const file = await connection.read(
    "fs.read",
    { sandboxId, path, encoding: "base64", length: MOST_BYTES },
    signal,
  );
  const bytes = Uint8Array.from(atob(file.content), (character) => character.charCodeAt(0));
  if (bytes.length === 0) return empty("This file is empty");
  if (bytes.includes(0)) return empty("This file is binary", h("p", `It is ${sizeText(file.size)}.`));
  const isPart = bytes.length < file.size;
  const { text, isUtf8 } = decoded(bytes, isPart);
  const lines = linesOf(text.replaceAll("\r\n", "\n"));
  const numbers = h("pre.numbers", { "aria-hidden": "true" }, lines.map((_, index) => index + 1).join("\n"));
  const region = { tabindex: 0, role: "region", "aria-label": "File content", "data-first": true };
  return [
    isPart && warning(`Only the first ${sizeText(bytes.length)} of ${sizeText(file.size)} are shown.`),
    !isUtf8 && warning("This file is not UTF-8. What cannot be read is shown as \ufffd."),
    h("div.card.source", region, numbers, h("pre.code", lines.join("\n"))),
  ];
}

export async function filesTab({ app, sandbox, place }, signal) {
  const path = place.path || sandbox.workdir;
  const actions = h("div.actions");

  async function content() {
    const { type } = await app.connection.read(
      "fs.stat",
      { sandboxId: sandbox.sandboxId, path, follow: true },
      signal,
    );
    const name = path.split("/").findLast(Boolean) ?? sandbox.sandboxId;
    const save = type === "file" ? ["files", path, name] : ["archive", path, `${name}.tar`];
    actions.append(actionButton("Download", () => download(sandbox.sandboxId, ...save), ".quiet"));
    const view = { directory: folderView, file: fileView }[type];
    return view ? view(app, sandbox, path, signal) : empty("This is a device, a pipe or a socket");
  }

  return h(
    "div.stack",
    h("div.heading", breadcrumbs(sandbox, path), actions),
    await content().catch((error) => problem(error.message)),
  );
}
