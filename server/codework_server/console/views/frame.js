// The signed-in page: the top bar, the lists, and the view that the address names.
// A view is a function of (app, place, signal) that returns { element, move(place)? }.

import { Connection } from "../daemon/connection.js";
import { Lists } from "../daemon/lists.js";
import { fill, h } from "../lib/dom.js";
import { currentPlace } from "../lib/routes.js";
import { messages } from "../parts/dialog.js";
import { listenForKeys } from "../parts/keyboard.js";
import { brand, button } from "../parts/pieces.js";
import { themeChooser } from "../parts/theme.js";
import { homeView } from "./home.js";
import { runView } from "./run.js";
import { sandboxView } from "./sandbox.js";
import { sidebar } from "./sidebar.js";

function connectionStatus(connection) {
  const element = h("span.connection", { role: "status" }, "Connecting…");
  const say = (state, text) => () => {
    element.dataset.state = state;
    fill(element, text);
  };
  connection.addEventListener("open", say("open", "Connected"));
  connection.addEventListener("lost", say("lost", "Reconnecting…"));
  return element;
}

function viewOf(place) {
  if (place.sandbox) return ["sandbox", sandboxView];
  return place.run ? ["run", runView] : ["home", homeView];
}

function followAddress(app, main, signal) {
  let shown = null;
  function route() {
    const place = currentPlace();
    const [kind, makeView] = viewOf(place);
    if (shown?.kind !== kind || shown.id !== place[kind]) {
      shown?.life.abort();
      const life = new AbortController();
      const view = makeView(app, place, AbortSignal.any([signal, life.signal]));
      fill(main, view.element);
      main.dataset.view = kind;
      document.title = place[kind] ? `${place[kind]} · codework` : "codework";
      if (shown) main.focus();
      shown = { kind, id: place[kind], life, view };
    }
    shown.view.move?.(place);
  }
  addEventListener("hashchange", route, { signal });
  route();
}

export function frame(key, signOut, signal) {
  const connection = new Connection(key, signal);
  connection.addEventListener("refused", () => signOut("The sign-in has ended, or the token has changed."));
  const app = { connection, lists: new Lists(connection, signal), commandBoxes: new Map() };
  const main = h("main", { tabindex: -1 });
  followAddress(app, main, signal);
  listenForKeys(signal);
  const bar = h(
    "header.bar",
    button("Skip to content", () => main.focus(), ".skip"),
    brand(),
    connectionStatus(connection),
    themeChooser(),
    button("Sign out", () => signOut(), ".quiet"),
  );
  return h("div.frame", bar, sidebar(app, signal), main, messages);
}
