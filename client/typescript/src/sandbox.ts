// Handles for a sandbox and for a session on it.

import type { Client } from "./client.js";
import { Closable } from "./closable.js";
import type { DriverChoice } from "./drivers.js";
import { Unsupported } from "./errors.js";
import { type EventOptions, followEvents } from "./events.js";
import { exec, type ExecOptions } from "./exec.js";
import { Files } from "./files.js";
import type * as wire from "./generated-types.js";
import { createParams, hostPath } from "./host.js";
import { Process } from "./process.js";
import { Run, type RunOptions, type RunResult, runToEnd, type StartOptions } from "./run.js";
import { type Abortable, pages } from "./waiting.js";

/** A method's params, without those that the handle knows. */
type Options<Params, Known extends keyof Params = never> = Omit<Params, "sandboxId" | Known>;

export type InteractiveOptions = Options<wire.OpenTerminal, "rows" | "columns"> & Abortable;

/** Where a command can run. */
abstract class Place extends Closable {
  constructor(
    /** For the methods that the handle lacks. */
    readonly client: Client,
    private readonly where: { sandboxId: string; sessionId?: string },
    owned?: boolean,
  ) {
    super(owned);
  }

  /** A command that fails is a result. */
  exec(command: string, options?: ExecOptions): Promise<wire.ExecResult> {
    return exec(this.client, { ...options, ...this.where, command });
  }

  /** Runs an agent here to its end. Throws `RunFailed` unless it succeeds. */
  run<T = unknown>(options: RunOptions<T>): Promise<RunResult<T>> {
    return runToEnd((options) => this.startRun(options), options);
  }

  /** Starts an agent here, and resolves at once. */
  startRun(options: StartOptions): Promise<Run> {
    const { sandboxId, sessionId } = this.where;
    return Run.start(this.client, {
      sandboxId,
      sessionId: options.resume ? undefined : sessionId,
      ...options,
    });
  }
}

/** A directory, variables and functions that last from one exec to the next, and a conversation. */
export class Session extends Place {
  readonly id: string;

  constructor(client: Client, { sandboxId, sessionId }: wire.SessionInfo) {
    super(client, { sandboxId, sessionId });
    this.id = sessionId;
  }

  async close(): Promise<void> {
    await this.client.sessionClose({ sessionId: this.id });
  }
}

export class Sandbox extends Place {
  readonly id: string;
  readonly branch: string | undefined;
  readonly worktreePath: string | undefined;
  readonly files: Files;
  /** The answer to the close, which says where uncommitted work was kept. */
  closed: wire.Closed | undefined;

  constructor(
    client: Client,
    /** As of the handle's making or its last `refresh`. */
    public info: wire.SandboxInfo,
    owned?: boolean,
  ) {
    super(client, { sandboxId: info.sandboxId }, owned);
    this.id = info.sandboxId;
    this.branch = info.branch ?? undefined;
    this.worktreePath = info.worktreePath ?? undefined;
    this.files = new Files(client, this.id);
  }

  async refresh(): Promise<wire.SandboxInfo> {
    return (this.info = await this.client.sandboxGet({ sandboxId: this.id }));
  }

  async session(sessionId?: string): Promise<Session> {
    return new Session(this.client, await this.client.sessionCreate({ sandboxId: this.id, sessionId }));
  }

  events(options?: EventOptions): AsyncGenerator<wire.Event, void> {
    return followEvents(this.client, { ...options, sandboxId: this.id });
  }

  /** Attaches the agent's own interface, or without one bash, to this process's terminal. */
  async interactive({ signal, ...options }: InteractiveOptions = {}): Promise<wire.TerminalResult> {
    if (!this.client.platform.attachTerminal) {
      throw new Unsupported("There is no terminal here. Use `terminalOpen`, with an emulator of your own.");
    }
    return this.client.platform.attachTerminal(this.client, { ...options, sandboxId: this.id }, signal);
  }

  /** Starts a command in the background, and resolves at once. */
  async start(command: string, options?: Options<wire.StartProcess, "command">): Promise<Process> {
    return new Process(
      this.client,
      await this.client.processStart({ ...options, sandboxId: this.id, command }),
    );
  }

  /** Oldest first, with those that have ended. */
  async processes(): Promise<Process[]> {
    const found = [];
    for await (const page of pages((cursor) => this.client.processList({ sandboxId: this.id, cursor }))) {
      found.push(...page.processes.map((info) => new Process(this.client, info)));
    }
    return found;
  }

  /** A merge that did not happen is a result. It works after `close` too. */
  merge(options?: Options<wire.MergeBranch, "branch" | "cwd">): Promise<wire.MergeResult> {
    return this.client.sandboxMerge({ ...options, sandboxId: this.id });
  }

  /** Takes in the commits of another branch. Conflicts are left in the sandbox. */
  update(options?: Options<wire.UpdateSandbox>): Promise<wire.UpdateResult> {
    return this.client.sandboxUpdate({ ...options, sandboxId: this.id });
  }

  /** From the host, with the host's credentials. It works after `close` too. */
  push(options?: Options<wire.PushBranch, "branch" | "cwd">): Promise<wire.PushResult> {
    return this.client.sandboxPush({ ...options, sandboxId: this.id });
  }

  /** Returns the snapshot's id. */
  async snapshot(options?: Options<wire.TakeSnapshot>): Promise<string> {
    return (await this.client.sandboxSnapshot({ ...options, sandboxId: this.id })).snapshotId;
  }

  restore(snapshotId: string): Promise<wire.Restored> {
    return this.client.sandboxRestore({ sandboxId: this.id, snapshotId });
  }

  diff(options?: Options<wire.DiffSandbox>): Promise<wire.Diff> {
    return this.client.sandboxDiff({ ...options, sandboxId: this.id });
  }

  /** A new sandbox with the same files, on this one's driver unless `sandbox` names another. */
  async fork({
    sandbox,
    cwd,
    ...rest
  }: Options<wire.ForkSandbox, "driver" | "options"> & { sandbox?: DriverChoice } = {}): Promise<Sandbox> {
    const { platform } = this.client;
    const chosen = sandbox && createParams(platform, { sandbox });
    // A fork of a worktree stays in its repository, wherever the caller is.
    cwd ??= rest.branch && !this.branch ? chosen?.cwd : undefined;
    const params = { ...rest, ...chosen, cwd: cwd && hostPath(platform, cwd), sandboxId: this.id };
    return new Sandbox(this.client, await this.client.sandboxFork(params));
  }

  async close(): Promise<wire.Closed> {
    return (this.closed ??= await this.client.sandboxClose({ sandboxId: this.id }));
  }
}
