import { Closable } from "./closable.js";
import { ConnectionFailed, ConnectionLost, SandboxNotFound, WatchNotFound } from "./errors.js";
import type { Methods } from "./generated-methods.js";
import type { PathChanges, WatchFiles } from "./generated-types.js";
import { POLL_MS } from "./waiting.js";

/**
 * The changes in a folder, until the watch or its sandbox is closed.
 * If the daemon or the connection goes, it watches anew and reports an overflow.
 */
export class Watch extends Closable implements AsyncIterable<PathChanges> {
  #closed = false;

  constructor(
    private readonly client: Methods,
    private readonly params: WatchFiles,
    private watchId: string,
  ) {
    super();
  }

  async *[Symbol.asyncIterator](): AsyncGenerator<PathChanges, void> {
    try {
      while (!this.#closed) {
        const found = await this.#next();
        if (found.changes.length || found.overflow) yield found;
      }
    } catch (error) {
      if (!this.#closed && !(error instanceof SandboxNotFound)) throw error;
    }
  }

  async #next(): Promise<PathChanges> {
    try {
      return await this.client.fsChanges({ ...this.#ref, timeoutMs: POLL_MS });
    } catch (error) {
      const gone = [WatchNotFound, ConnectionFailed, ConnectionLost].some((kind) => error instanceof kind);
      if (this.#closed || !gone) throw error;
    }
    await this.client.fsUnwatch(this.#ref);
    this.watchId = (await this.client.fsWatch(this.params)).watchId;
    return { ...this.#ref, changes: [], overflow: true };
  }

  get #ref() {
    return { sandboxId: this.params.sandboxId, watchId: this.watchId };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await this.client.fsUnwatch(this.#ref);
  }
}
