// The entry point: signs in with the link's ticket, then shows the console or how to sign in.

import { forgetKey, obtainKey, revokeKey, storedKey, watchKey } from "../daemon/key.js";
import { fill } from "../lib/dom.js";
import { forgetKept } from "../lib/kept.js";
import { currentPlace } from "../lib/routes.js";
import { messages } from "../parts/dialog.js";
import { problem } from "../parts/pieces.js";
import { applyTheme } from "../parts/theme.js";
import { frame } from "./frame.js";
import { signInPage } from "./sign-in.js";

let showing = null;

function show(complaint = null) {
  showing?.abort();
  showing = new AbortController();
  fill(messages);
  const key = storedKey();
  document.title = "codework";
  fill(document.body, key ? frame(key, signOut, showing.signal) : signInPage(complaint, show));
  document.querySelector("[autofocus]")?.focus();
}

async function signOut(complaint = null) {
  const key = storedKey();
  showing?.abort();
  forgetKey();
  if (!complaint) forgetKept();
  const ended = complaint || (await revokeKey(key));
  show(
    ended
      ? complaint
      : "This browser forgot its key, but the daemon could not end it. Use `codework token revoke`.",
  );
}

/** Returns what went wrong, if anything. */
async function useTicket() {
  const { ticket } = currentPlace();
  if (!ticket) return null;
  history.replaceState(null, "", location.pathname);
  try {
    return (await obtainKey(ticket)) ? null : "That link has expired, or has been used already.";
  } catch (error) {
    return `The link could not be checked: ${error.message}`;
  }
}

try {
  applyTheme();
  show(await useTicket());
  watchKey(show);
  addEventListener("hashchange", async () => currentPlace().ticket && show(await useTicket()));
} catch (error) {
  // Such as a browser that blocks storage.
  fill(document.body, problem(error.message, "The console could not start"));
}
