// Saves a sandbox's file or folder. A plain link cannot, since the key goes in a header.

import { h } from "../lib/dom.js";
import { plain } from "../lib/wording.js";
import { storedKey } from "./key.js";

const SAVING_MS = 600_000;

/** `route` is "files", or "archive" for a folder as a tar. */
export async function download(sandboxId, route, path, name) {
  const url = `sandboxes/${encodeURIComponent(sandboxId)}/${route}?${new URLSearchParams({ path })}`;
  const response = await fetch(url, { headers: { Authorization: `Bearer ${storedKey()}` } });
  if (!response.ok) throw new Error(plain((await response.json()).error.message));
  const href = URL.createObjectURL(await response.blob());
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), SAVING_MS);
}
