// Makes calls, and repeats one only when that cannot repeat its effect.

import { ConnectionFailed, ConnectionLost, InvalidParams, MethodNotFound, Overloaded } from "./errors.js";
import { type MethodTable, type NotificationTable, PROTOCOL_VERSION, REPEATABLE } from "./generated-table.js";
import type { Transport } from "./transport.js";
import { type Abortable, sleep, unlessAborted } from "./waiting.js";

/** For a call with an effect that could not be sent. */
const BRIEF_RETRY_MS = 2000;
const MOST_PAUSE_MS = 500;

type Listener = { name: string; callback: (params: never) => void };

export class Caller {
  readonly #listeners = new Set<Listener>();

  constructor(
    readonly transport: Transport,
    private readonly reconnectMs: number,
  ) {
    transport.onNotification = (name, params) => {
      for (const listener of this.#listeners) {
        // A callback that throws is then reported as any other would be, and the channel reads on.
        if (listener.name === name) queueMicrotask(() => listener.callback(params as never));
      }
    };
  }

  /** Calls a method by its name on the wire. */
  async call<Name extends keyof MethodTable>(
    method: Name,
    params: MethodTable[Name]["params"],
    { signal }: Abortable = {},
  ): Promise<MethodTable[Name]["result"]> {
    try {
      return (await this.#request(method, params, signal)) as MethodTable[Name]["result"];
    } catch (error) {
      throw await this.#explain(error, method);
    }
  }

  /** Calls back for each such notification, until the returned function is called. Plain HTTP has none. */
  on<Name extends keyof NotificationTable>(
    name: Name,
    callback: (params: NotificationTable[Name]) => void,
  ): () => void {
    const listener = { name, callback };
    this.#listeners.add(listener);
    return () => void this.#listeners.delete(listener);
  }

  async #request(method: string, params: unknown, signal: AbortSignal | undefined): Promise<unknown> {
    const repeatable = REPEATABLE.has(method);
    const patience = repeatable ? this.reconnectMs : Math.min(this.reconnectMs, BRIEF_RETRY_MS);
    let deadline = 0;
    let busyUntil = 0;
    for (let pause = 20; ; pause = Math.min(2 * pause, MOST_PAUSE_MS)) {
      signal?.throwIfAborted();
      const sent = performance.now();
      try {
        return await this.transport.request(method, params, signal);
      } catch (error) {
        const now = performance.now();
        const retryAfter = error instanceof Overloaded ? error.details["retryAfterMs"] : undefined;
        if (typeof retryAfter === "number") {
          busyUntil ||= now + this.reconnectMs;
          if (now >= busyUntil) throw error;
          // Callers spread out, or they would meet again.
          await unlessAborted(sleep((retryAfter + pause) * (1 + Math.random() / 2)), signal);
          continue;
        }
        const lost = error instanceof ConnectionLost;
        // A long wait that breaks was connected until now, so it earns a fresh allowance.
        if (!deadline || (lost && now - sent > 1000)) deadline = now + patience;
        const safe =
          error instanceof ConnectionFailed || (repeatable && (lost || error instanceof Overloaded));
        if (!safe || !this.transport.reconnects || now >= deadline) throw error;
        await unlessAborted(sleep(pause), signal);
      }
    }
  }

  /** Says so if the daemon is too old for the call. */
  async #explain(error: unknown, method: string): Promise<unknown> {
    const unknownParam = error instanceof InvalidParams && error.message.includes("unknown field");
    if (method === "server.info" || !(unknownParam || error instanceof MethodNotFound)) return error;
    const { protocolVersion = 1 } = await this.call("server.info", { drivers: false });
    if (protocolVersion < PROTOCOL_VERSION) {
      error.message += " The daemon is older than this client, and may lack it: upgrade the daemon.";
    }
    return error;
  }
}
