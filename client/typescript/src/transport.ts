// What carries calls: one POST for each, or a channel that stays open.

import { type CodeworkError, ConnectionFailed, ConnectionLost } from "./errors.js";
import { decodeMessage, encodeRequest, type Message, outcomeOf } from "./messages.js";
import { pollSockets, unlessAborted } from "./waiting.js";

export interface Transport {
  /** Whether notifications arrive. */
  readonly duplex: boolean;
  /** Whether a later call can succeed after the connection broke. */
  readonly reconnects: boolean;
  onNotification?: (name: string, params: unknown) => void;
  /** Sends it once. Throws `ConnectionFailed` only if it is certain that nothing was sent. */
  request(method: string, params: unknown, signal?: AbortSignal): Promise<unknown>;
  close(): Promise<void>;
}

const CLOSED = "The connection to the daemon is closed.";
const QUIET_MS = 1000;

/** Posts a body, and gives that of the answer. */
export type Post = (body: string, signal: AbortSignal) => Promise<string>;

export class PostTransport implements Transport {
  readonly duplex = false;
  reconnects = true;
  readonly #inFlight = new Set<AbortController>();

  constructor(private readonly post: Post) {}

  async request(method: string, params: unknown, signal?: AbortSignal): Promise<unknown> {
    if (!this.reconnects) throw new ConnectionFailed(CLOSED);
    const body = encodeRequest(1, method, params);
    const call = new AbortController();
    this.#inFlight.add(call);
    try {
      return outcomeOf(decodeMessage(await unlessAborted(this.post(body, call.signal), signal)));
    } finally {
      this.#inFlight.delete(call);
      call.abort(); // Hanging up is what cancels a call.
    }
  }

  async close(): Promise<void> {
    this.reconnects = false;
    for (const call of this.#inFlight) call.abort();
  }
}

export interface Channel {
  /** If it cannot be sent, the channel ends. */
  send(message: string): void;
  /** Told whether any call is in flight. */
  setBusy?(busy: boolean): void;
  close(): Promise<void>;
}

export interface Receiver {
  message(text: string): void;
  ended(why?: CodeworkError): void;
}

export type OpenChannel = (receiver: Receiver) => Promise<Channel>;

interface Pending {
  size: number;
  resolve(answer: Message): void;
  reject(why: unknown): void;
}

export class DuplexTransport implements Transport {
  readonly duplex = true;
  onNotification?: (name: string, params: unknown) => void;
  readonly #pending = new Map<number, Pending>();
  #channel: Promise<Channel> | undefined;
  #ended = false;
  #lastId = 0;
  #heardAt = Date.now();

  constructor(
    private readonly openChannel: OpenChannel,
    public reconnects: boolean,
  ) {}

  async request(method: string, params: unknown, signal?: AbortSignal): Promise<unknown> {
    const id = ++this.#lastId;
    const text = encodeRequest(id, method, params);
    // A program that blocked its loop, as `execSync` does, has yet to notice that it was hung up on.
    if (Date.now() - this.#heardAt > QUIET_MS) await pollSockets();
    const channel = await unlessAborted(this.#open(), signal);
    if (this.#ended) throw new ConnectionFailed(CLOSED);
    const answer = new Promise<Message>((resolve, reject) => {
      this.#pending.set(id, { size: text.length, resolve, reject });
    });
    try {
      channel.setBusy?.(true);
      channel.send(text);
      return outcomeOf(await unlessAborted(answer, signal));
    } finally {
      if (this.#pending.delete(id)) channel.send(encodeRequest(undefined, "$/cancelRequest", { id }));
      channel.setBusy?.(this.#pending.size > 0);
    }
  }

  #open(): Promise<Channel> {
    if (this.#ended && !this.reconnects) throw new ConnectionFailed(CLOSED);
    if (this.#ended || !this.#channel) {
      this.#ended = false;
      const opening = this.openChannel({
        message: (text) => this.#deliver(text),
        ended: (why) => this.#channel === opening && this.#end(why),
      });
      opening.catch(() => (this.#ended = true));
      this.#channel = opening;
    }
    return this.#channel;
  }

  #deliver(text: string): void {
    this.#heardAt = Date.now();
    let message: Message;
    try {
      message = decodeMessage(text);
    } catch (error) {
      return this.#failAll(error);
    }
    if (message.method !== undefined) return this.onNotification?.(message.method, message.params);
    // An error without an id is about a request that the daemon would not even read: the largest.
    const id = message.id ?? [...this.#pending].sort(([, a], [, b]) => b.size - a.size)[0]?.[0] ?? 0;
    this.#pending.get(id)?.resolve(message);
    this.#pending.delete(id);
  }

  #end(why: CodeworkError = new ConnectionLost()): void {
    this.#ended = true;
    this.#failAll(why);
  }

  #failAll(why: unknown): void {
    for (const call of this.#pending.values()) call.reject(why);
    this.#pending.clear();
  }

  async close(): Promise<void> {
    this.reconnects = false;
    this.#end(new ConnectionLost("The client was closed before the answer came."));
    const channel = await this.#channel?.catch(() => undefined);
    await channel?.close();
  }
}
