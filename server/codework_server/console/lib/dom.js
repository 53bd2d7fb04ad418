// The one way in which the console builds its page. A string always becomes a text node.

import { revealed } from "./text.js";

/** The reader or a pending call sets these, so drawing again leaves them. */
const LIVE_ATTRIBUTES = ["open", "aria-disabled"];

function nodes(children) {
  return children
    .flat(Infinity)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : revealed(String(child))));
}

/** `h("a.row.quiet", { href, onclick }, ...children)`. The attributes may be left out. */
export function h(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  if (classes.length > 0) element.className = classes.join(" ");
  const attributes = children[0]?.constructor === Object ? children.shift() : {};
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  element.append(...nodes(children));
  return element;
}

export function fill(element, ...children) {
  element.replaceChildren(...nodes(children));
}

function matchChildren(element, wanted) {
  const children = [...wanted.childNodes];
  const keyOf = (node) => node?.dataset?.key;
  const [oldKeys, newKeys] = [[...element.childNodes], children].map((all) => new Set(all.map(keyOf)));
  children.forEach((node, index) => {
    // An item keeps its element, and so what is typed in it, when others come or go before it.
    while (!newKeys.has(keyOf(element.childNodes[index])) && keyOf(element.childNodes[index]))
      element.childNodes[index].remove();
    const old = element.childNodes[index];
    if (!old || (keyOf(old) && !oldKeys.has(keyOf(node)))) element.insertBefore(node, old ?? null);
    else if (!old.isEqualNode(node)) match(old, node);
  });
  while (element.childNodes.length > children.length) element.lastChild.remove();
}

function match(old, wanted) {
  if (
    !(old instanceof Element) ||
    old.nodeName !== wanted.nodeName ||
    old.dataset.key !== wanted.dataset.key
  ) {
    old.replaceWith(wanted);
    return;
  }
  const stale = old
    .getAttributeNames()
    .filter((name) => !wanted.hasAttribute(name) && !LIVE_ATTRIBUTES.includes(name));
  for (const name of stale) old.removeAttribute(name);
  for (const { name, value } of wanted.attributes) old.setAttribute(name, value);
  matchChildren(old, wanted);
}

/** The element below `parent` with that `data-key`. */
export function keyed(parent, key) {
  return key ? parent.querySelector(`[data-key="${CSS.escape(key)}"]`) : null;
}

/**
 * Like `fill`, for what is drawn again and again: only what differs is touched, so a click, a selection
 * or the focus is not lost. An element with a listener needs a `data-key`, which stands for that listener.
 */
export function redraw(element, ...children) {
  const focused = element.contains(document.activeElement) && document.activeElement;
  matchChildren(element, h("div", children));
  if (focused && !focused.isConnected) keyed(element, focused.dataset.key)?.focus({ preventScroll: true });
}

/** On a phone a view's panel grows, and the whole page scrolls instead. */
export function scrollerOf(panel) {
  return getComputedStyle(panel).overflowY === "visible" ? panel.closest("main") : panel;
}

/** Runs `change`, and keeps the end in view unless the reader has scrolled away from it. */
export function followingEnd(panel, change) {
  const scroller = scrollerOf(panel);
  const atEnd = scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < 40;
  change();
  if (atEnd) scroller.scrollTop = scroller.scrollHeight;
}
