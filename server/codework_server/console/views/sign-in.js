import { obtainKey } from "../daemon/key.js";
import { fill, h } from "../lib/dom.js";
import { field, textInput } from "../parts/fields.js";
import { brand, problem, snippet } from "../parts/pieces.js";

export function signInPage(complaint, onSignedIn) {
  const failure = h("div", complaint && problem(complaint));
  const token = textInput("token", { type: "password", required: true, autofocus: true });

  async function onsubmit(event) {
    event.preventDefault();
    try {
      if (await obtainKey(token.value.trim())) onSignedIn();
      else fill(failure, problem("The daemon does not know that token. It may have ended."));
    } catch (error) {
      fill(failure, problem(`The token could not be checked: ${error.message}`));
    }
  }

  const hint = [
    "Yours is the one that the admin gave you. The admin's is in ",
    h("code", "~/.codework/token"),
    ", unless the daemon has another home or CODEWORK_TOKEN.",
  ];
  return h(
    "main.sign-in",
    brand(),
    h("h1", "Sign in"),
    failure,
    h("p", "Run this in a terminal, and the console opens signed in:"),
    snippet("codework ui"),
    h("form", { onsubmit }, field("Or paste the token", token, hint), h("button.primary", "Sign in")),
  );
}
