import { type Content, piecesOf, toBytes } from "./bytes.js";
import { Closable } from "./closable.js";
import type { Methods } from "./generated-methods.js";
import type * as wire from "./generated-types.js";
import { type Abortable, POLL_MS } from "./waiting.js";

const PIECE_BYTES = 256 * 1024;

/** A command in the background. It goes on when the handle is dropped; `await using` kills it. */
export class Process extends Closable {
  readonly id: string;
  #offsets = { stdoutOffset: 0, stderrOffset: 0 };

  constructor(
    private readonly client: Methods,
    /** As of the handle's making, or its last `wait` or `kill`. */
    public info: wire.ProcessInfo,
  ) {
    super();
    this.id = info.processId;
  }

  /** Sends to its stdin, and with `close` ends that. */
  async write(input: Content, { close, timeoutMs }: Pick<wire.WriteProcess, "close" | "timeoutMs"> = {}) {
    for (const { content, last } of piecesOf(toBytes(input), PIECE_BYTES)) {
      const params = { processId: this.id, content, close: last && close, timeoutMs };
      await this.client.processWrite({ ...params, encoding: "base64" });
    }
  }

  /** The rest of its output as it comes, also across a daemon's restart. The last has an `exitCode`. */
  async *output({ signal, encoding }: Pick<wire.ReadProcess, "encoding"> & Abortable = {}) {
    for (;;) {
      const params = { processId: this.id, ...this.#offsets, encoding, timeoutMs: POLL_MS };
      const output = await this.client.processRead(params, { signal });
      this.#offsets = { stdoutOffset: output.stdoutOffset, stderrOffset: output.stderrOffset };
      if (output.stdout || output.stderr || output.droppedBytes || output.exitCode !== null) yield output;
      if (output.exitCode !== null) return;
    }
  }

  /** After `timeoutMs` the answer has `running`. */
  async wait({ signal, timeoutMs }: Pick<wire.WaitProcess, "timeoutMs"> & Abortable = {}) {
    return (this.info = await this.client.processWait({ processId: this.id, timeoutMs }, { signal }));
  }

  /** Ends it, and all that it started. */
  async kill(signal?: wire.KillProcess["signal"]): Promise<wire.ProcessInfo> {
    return (this.info = await this.client.processKill({ processId: this.id, signal }));
  }

  close(): Promise<wire.ProcessInfo> {
    return this.kill();
  }
}
