// JSON-RPC on a WebSocket that comes back by itself.
// Its events are `open`, `lost`, `refused`, and each notification under its own name.

import { plain } from "../lib/wording.js";
import { isRefused } from "./key.js";

const FIRST_PAUSE_MS = 250;
const LONGEST_PAUSE_MS = 3000;
const LOST = "connection_lost";

class CallError extends Error {
  constructor(message, kind) {
    super(message);
    this.kind = kind;
  }
}

export class Connection extends EventTarget {
  #key;
  #signal;
  #socket;
  #pending = new Map();
  #lastId = 0;
  #pause = FIRST_PAUSE_MS;

  /** It ends with `signal`. */
  constructor(key, signal) {
    super();
    [this.#key, this.#signal] = [key, signal];
    signal.addEventListener("abort", () => this.#socket.close());
    this.#open();
  }

  get isOpen() {
    return this.#socket.readyState === WebSocket.OPEN;
  }

  /** Tries once: a call that changes something is never repeated. */
  async call(method, params = {}, signal = null) {
    signal?.throwIfAborted();
    if (!this.isOpen) throw new CallError("The daemon cannot be reached. Nothing was done.", LOST);
    const id = ++this.#lastId;
    const cancel = () => this.isOpen && this.#send({ method: "$/cancelRequest", params: { id } });
    signal?.addEventListener("abort", cancel);
    try {
      return await new Promise((resolve, reject) => {
        this.#pending.set(id, { resolve, reject });
        this.#send({ id, method, params });
      });
    } finally {
      signal?.removeEventListener("abort", cancel);
      signal?.throwIfAborted();
    }
  }

  /** For a call that only reads: it waits out a restart of the daemon. */
  async read(method, params, signal = null) {
    for (;;) {
      try {
        return await this.call(method, params, signal);
      } catch (error) {
        if (![LOST, "overloaded"].includes(error.kind) || this.#signal.aborted) throw error;
        await new Promise((resolve) => setTimeout(resolve, FIRST_PAUSE_MS));
      }
    }
  }

  /** Every page of a list, whose items are in the result's `field`. */
  async readAll(method, params, field, signal = null) {
    const items = [];
    let cursor = null;
    do {
      const page = await this.read(method, { ...params, cursor }, signal);
      items.push(...page[field]);
      cursor = page.nextCursor;
    } while (cursor);
    return items;
  }

  #send(message) {
    this.#socket.send(JSON.stringify({ jsonrpc: "2.0", ...message }));
  }

  #open() {
    if (this.#signal.aborted) return;
    const url = new URL("rpc", location.href).href.replace(/^http/, "ws");
    this.#socket = new WebSocket(url, ["codework", this.#key]);
    this.#socket.onmessage = (event) => this.#receive(JSON.parse(event.data));
    this.#socket.onclose = () => this.#recover();
    this.#socket.onopen = () => {
      this.#pause = FIRST_PAUSE_MS;
      this.dispatchEvent(new Event("open"));
    };
  }

  #receive({ id, method, params, result, error }) {
    if (method) this.dispatchEvent(new CustomEvent(method, { detail: params }));
    else if (error) this.#pending.get(id)?.reject(new CallError(plain(error.message), error.data?.kind));
    else this.#pending.get(id)?.resolve(result);
    this.#pending.delete(id);
  }

  async #recover() {
    const lost = new CallError("The connection was lost. The call may or may not have taken effect.", LOST);
    for (const { reject } of this.#pending.values()) reject(lost);
    this.#pending.clear();
    if (this.#signal.aborted) return;
    this.dispatchEvent(new Event("lost"));
    if (await isRefused(this.#key)) {
      if (!this.#signal.aborted) this.dispatchEvent(new Event("refused"));
      return;
    }
    setTimeout(() => this.#open(), this.#pause);
    this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE_MS);
  }
}
