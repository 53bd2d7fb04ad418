// The signed-in page: the top bar, the lists, and the view that the address names.
// A view is a function of (app, place, signal) that returns { element, move(place)? }.

import { Attention } from "../daemon/attention.js";
import { Caller } from "../daemon/caller.js";
import { Connection } from "../daemon/connection.js";
import { Lists } from "../daemon/lists.js";
import { fill, h, redraw } from "../lib/dom.js";
import { currentPlace, link } from "../lib/routes.js";
import { messages } from "../parts/dialog.js";
import { listenForKeys } from "../parts/keyboard.js";
import { brand, button, problem } from "../parts/pieces.js";
import { themeChooser } from "../parts/theme.js";
import { backlogView } from "./backlog/page.js";
import { branchView } from "./branch/page.js";
import { costView } from "./cost.js";
import { inboxView } from "./inbox/page.js";
import { runView } from "./run/page.js";
import { sandboxView } from "./sandbox/page.js";
import { sidebar } from "./sidebar.js";
import { usersView } from "./users/list.js";
import { userView } from "./users/page.js";

/** The first of these names that the address has says what is shown. */
const VIEWS = {
  branch: branchView,
  sandbox: sandboxView,
  run: runView,
  backlog: backlogView,
  user: userView,
};
const PAGES = { cost: costView, users: usersView };

function viewOf(place) {
  const kind = Object.keys(VIEWS).find((each) => place[each]);
  if (kind) return { kind, name: place[kind], make: VIEWS[kind] };
  if (Object.hasOwn(PAGES, place.page))
    return { kind: place.page, name: place.page, make: PAGES[place.page] };
  return { kind: "home", make: inboxView };
}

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

function followAddress(app, main, signal) {
  let shown = null;
  function route() {
    const place = currentPlace();
    const { kind, name, make } = viewOf(place);
    const identity = JSON.stringify([kind, name, place.repository, place.of]);
    if (shown?.identity !== identity) {
      shown?.life.abort();
      const life = new AbortController();
      const view = make(app, place, AbortSignal.any([signal, life.signal]));
      fill(main, view.element);
      main.dataset.view = kind;
      main.scrollTop = 0;
      if (shown) main.focus();
      shown = { identity, life, view };
    }
    shown.view.move?.(place);
  }
  addEventListener("hashchange", route, { signal });
  route();
}

/** The links of the top bar, and the tab's title. Both carry the count of what needs a person. */
function followCount({ attention, caller }, nav, signal) {
  function draw() {
    const [count, { kind, name }] = [attention.items.length, viewOf(currentPlace())];
    document.title = `${count ? `(${count}) ` : ""}${name ? `${name} · ` : ""}codework`;
    const entry = (place, isCurrent, ...content) =>
      h("a", { href: link(place), "aria-current": isCurrent && "page" }, content);
    redraw(
      nav,
      entry({}, kind === "home", "Inbox", count > 0 && h("span.pill", count)),
      entry({ page: "cost" }, kind === "cost", "Cost"),
      caller.may("user.list")
        ? entry({ page: "users" }, kind.startsWith("user"), "Users")
        : entry({ user: caller.user }, kind === "user", "Account"),
    );
  }
  attention.addEventListener("change", draw, { signal });
  addEventListener("hashchange", draw, { signal });
  draw();
}

export function frame(key, signOut, signal) {
  const connection = new Connection(key, signal);
  connection.addEventListener("refused", () => signOut("The sign-in has ended, or the token has changed."));
  // If this fails, polls still keep the page fresh.
  connection.addEventListener("open", () => connection.call("events.subscribe").catch(() => {}));
  const [main, nav] = [h("main", { tabindex: -1 }), h("nav.pages", { "aria-label": "Pages" })];

  function open(self) {
    const caller = new Caller(self);
    const app = { connection, caller, lists: new Lists(connection, caller, signal), commandBoxes: new Map() };
    app.attention = new Attention(app, signal);
    main.before(sidebar(app, signal));
    followAddress(app, main, signal);
    followCount(app, nav, signal);
    listenForKeys(signal);
    fill(status, ready);
  }

  // It says "Connected" only once the page can be used.
  const [status, ready] = [h("span", h("span.connection", "Connecting…")), connectionStatus(connection)];
  connection.read("token.self", {}, signal).then(open, (error) => fill(main, problem(error.message)));
  const bar = h(
    "header.bar",
    button("Skip to content", () => main.focus(), ".skip"),
    brand(),
    nav,
    status,
    themeChooser(),
    button("Sign out", () => signOut(), ".quiet"),
  );
  return h("div.frame", bar, main, messages);
}
