import { Backlog } from "./backlog.js";
import { InvalidParams } from "./errors.js";
import { followEvents } from "./events.js";
import { Methods } from "./generated-methods.js";
import { CREATE_FIELDS } from "./generated-table.js";
import type * as wire from "./generated-types.js";
import { createParams, hostPath, type Platform, type SandboxOptions } from "./host.js";
import { Run, type RunOptions, type RunResult, runToEnd, type WaitOptions } from "./run.js";
import { Sandbox } from "./sandbox.js";
import type { Transport } from "./transport.js";
import { pages } from "./waiting.js";

/** The options of a sandbox and of a run together. `idleTimeoutSeconds` is the run's. */
export interface OneShotOptions<T = unknown> extends RunOptions<T>, Omit<SandboxOptions, keyof RunOptions> {
  /**
   * `head` works in the host's folder itself, which only `local()` can. Without a `branch` that is its
   * default, and that of the other real drivers is `merge-to-head`.
   */
  branchStrategy?:
    { type: "branch"; branch: string; baseBranch?: string } | { type: "merge-to-head" | "head" } | undefined;
}

export interface BacklogOptions extends Omit<wire.StartBacklog, "sandbox"> {
  /** As for `createSandbox`. Each task gets one like this. */
  sandbox: SandboxOptions;
}

/** A connection to a daemon: every method of the protocol, and handles for the common ones. */
export class Client extends Methods {
  private constructor(
    transport: Transport,
    readonly platform: Platform,
    reconnectSeconds: number,
  ) {
    super(transport, reconnectSeconds * 1000);
  }

  /** Makes one call, so that a wrong address or token shows at once. */
  static async open(transport: Transport, platform: Platform, reconnectSeconds = 30): Promise<Client> {
    try {
      await transport.request("server.info", { drivers: false });
    } catch (error) {
      await transport.close();
      throw error;
    }
    return new Client(transport, platform, reconnectSeconds);
  }

  /** `await using` closes the sandbox. */
  async createSandbox(options: SandboxOptions = {}): Promise<Sandbox> {
    return new Sandbox(this, await this.sandboxCreate(createParams(this.platform, options)));
  }

  /** `await using` leaves the sandbox open. */
  async attach(sandboxId: string): Promise<Sandbox> {
    return new Sandbox(this, await this.sandboxGet({ sandboxId }), false);
  }

  async attachRun(runId: string): Promise<Run> {
    return new Run(this, await this.runGet({ runId }));
  }

  async attachBacklog(backlogId: string): Promise<Backlog> {
    return new Backlog(this, await this.backlogGet({ backlogId }));
  }

  /** One shot: the daemon creates a sandbox, runs the agent, and closes the sandbox. */
  async startRun(options: Omit<OneShotOptions, keyof WaitOptions>): Promise<Run> {
    const [where, { branchStrategy, ...forRun }] = split(options);
    const { type, ...branch } = branchStrategy ?? {};
    const sandbox = createParams(this.platform, { ...where, ...branch, labels: forRun.labels });
    const inPlace = sandbox.driver === "local";
    if (type === "head" && !inPlace) {
      throw new InvalidParams("Only `local()` can work on the host's own files. Use `merge-to-head`.");
    }
    const merging = type ? type === "merge-to-head" : sandbox.cwd && !sandbox.branch && !inPlace;
    return Run.start(this, { ...forRun, sandbox, branchStrategy: merging ? "merge-to-head" : undefined });
  }

  /** `startRun`, and a wait for its end. Throws `RunFailed` unless it succeeds. */
  run<T = unknown>(options: OneShotOptions<T>): Promise<RunResult<T>> {
    const [where, { branchStrategy, ...forRun }] = split(options);
    return runToEnd((next) => this.startRun({ ...where, branchStrategy, ...next }), forRun);
  }

  async startBacklog({ sandbox, run, ...rest }: BacklogOptions): Promise<Backlog> {
    run &&= { ...run, promptFile: run.promptFile && hostPath(this.platform, run.promptFile) };
    const params = { ...rest, run, sandbox: createParams(this.platform, sandbox) };
    return new Backlog(this, await this.backlogStart(params));
  }

  /** All pages of `sandbox.list`. */
  async sandboxes(filter?: Omit<wire.ListSandboxes, "cursor" | "limit">): Promise<wire.SandboxInfo[]> {
    const found = [];
    for await (const page of pages((cursor) => this.sandboxList({ ...filter, cursor }))) {
      found.push(...page.sandboxes);
    }
    return found;
  }

  /** The events of a run or a sandbox; with neither id, the daemon's. */
  events(options: Parameters<typeof followEvents>[1] = {}): AsyncGenerator<wire.Event, void> {
    return followEvents(this, options);
  }

  close(): Promise<void> {
    return this.transport.close();
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.close();
  }
}

/** The options that are the sandbox's, and the others. An unknown one is left for the daemon to refuse. */
function split<Options extends OneShotOptions>(options: Options) {
  const entries = Object.entries(options);
  const isSandboxes = ([name]: [string, unknown]) => name === "sandbox" || CREATE_FIELDS.has(name);
  return [
    Object.fromEntries(entries.filter(isSandboxes)) as Omit<SandboxOptions, keyof RunOptions>,
    Object.fromEntries(entries.filter((entry) => !isSandboxes(entry))) as Omit<
      Options,
      Exclude<keyof SandboxOptions, keyof RunOptions>
    >,
  ] as const;
}
