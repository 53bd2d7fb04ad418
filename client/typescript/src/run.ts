import type { Client } from "./client.js";
import { RunFailed } from "./errors.js";
import { type EventOptions, followEvents } from "./events.js";
import type * as wire from "./generated-types.js";
import { hostPath } from "./host.js";
import type { Output } from "./output.js";
import { type Abortable, POLL_MS } from "./waiting.js";

/** The params of `run.start`, without those that say where. */
export interface StartOptions<T = unknown> extends Omit<
  wire.StartRun,
  "sandboxId" | "sandbox" | "closeSandbox" | "branchStrategy" | "output"
> {
  output?: Output<T> | undefined;
}

export interface WaitOptions extends Abortable {
  /** It is awaited before the next event. */
  onEvent?: ((event: wire.Event, run: Run) => unknown) | undefined;
}

/** Here `signal` cancels the run itself, and so does an `onEvent` that throws. */
export interface RunOptions<T = unknown> extends StartOptions<T>, WaitOptions {}

type Continue = <T = unknown>(prompt: string, options?: RunOptions<T>) => Promise<RunResult<T>>;

export interface RunResult<T = unknown> extends Omit<wire.RunInfo, "completionSignal" | "output"> {
  /** The signal that the agent said, if any. */
  completionSignal: string | undefined;
  output: T;
  /** Another run of the same agent in the same place, which continues the conversation. */
  resume: Continue;
  /** The same, on a copy of the conversation. */
  fork: Continue;
}

/** The run belongs to the daemon: it goes on if a wait is aborted, or the connection drops. */
export class Run {
  readonly id: string;

  constructor(
    private readonly client: Client,
    /** As of the last answer. */
    public info: wire.RunInfo,
  ) {
    this.id = info.runId;
  }

  static async start(client: Client, params: wire.StartRun): Promise<Run> {
    const promptFile = params.promptFile && hostPath(client.platform, params.promptFile);
    return new Run(client, await client.runStart({ ...params, promptFile }));
  }

  async refresh(): Promise<wire.RunInfo> {
    return (this.info = await this.client.runGet({ runId: this.id }));
  }

  /** Each event once and in order, through a restart of the daemon too. */
  events(options?: EventOptions): AsyncGenerator<wire.Event, void> {
    return followEvents(this.client, { ...options, runId: this.id });
  }

  /** A run that fails is a result. */
  async wait({ onEvent, signal }: WaitOptions = {}): Promise<wire.RunInfo> {
    if (onEvent) for await (const event of this.events({ signal })) await onEvent(event, this);
    while (this.info.status === "running") {
      this.info = await this.client.runWait({ runId: this.id, timeoutMs: POLL_MS }, { signal });
    }
    return this.info;
  }

  /** A message for the agent, or the answer to what it waits for. */
  send(text: string, options?: Omit<wire.SendMessage, "runId" | "text">): Promise<wire.MessageInfo> {
    return this.client.runSend({ ...options, runId: this.id, text });
  }

  /** Resolves once the run has ended. */
  async cancel(): Promise<wire.RunInfo> {
    return (this.info = await this.client.runCancel({ runId: this.id }));
  }

  diff(): Promise<wire.Diff> {
    return this.client.runDiff({ runId: this.id });
  }

  undo(): Promise<wire.Undone> {
    return this.client.runUndo({ runId: this.id });
  }
}

/** Throws `RunFailed` unless the run succeeds. */
export async function runToEnd<T>(
  start: (options: StartOptions) => Promise<Run>,
  { signal, onEvent, ...options }: RunOptions<T>,
): Promise<RunResult<T>> {
  signal?.throwIfAborted();
  // The signal does not stop this call: without the answer, a run that had begun could not be cancelled.
  const run = await start(options);
  let callbackFailed = false;
  const noting: WaitOptions["onEvent"] = async (event) => {
    callbackFailed = true;
    await onEvent?.(event, run);
    callbackFailed = false;
  };
  const info = await run.wait({ signal, onEvent: onEvent && noting }).catch(async (error: unknown) => {
    if (signal?.aborted || callbackFailed) await run.cancel();
    throw error;
  });
  if (info.status !== "succeeded") throw new RunFailed(info);
  const next = (fork: boolean): Continue => {
    return (prompt, more) => runToEnd(start, { agent: options.agent, prompt, resume: run.id, fork, ...more });
  };
  const completionSignal = info.completionSignal ?? undefined;
  return { ...info, completionSignal, output: info.output as T, resume: next(false), fork: next(true) };
}
