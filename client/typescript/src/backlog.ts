import type { Methods } from "./generated-methods.js";
import type * as wire from "./generated-types.js";
import { type Abortable, POLL_MS } from "./waiting.js";

/** Tasks that the daemon takes from a prompt to a tested commit. It goes on without the caller. */
export class Backlog {
  readonly id: string;

  constructor(
    private readonly client: Methods,
    /** As of the last answer. */
    public info: wire.BacklogInfo,
  ) {
    this.id = info.backlogId;
  }

  async refresh(): Promise<wire.BacklogInfo> {
    return (this.info = await this.client.backlogGet({ backlogId: this.id }));
  }

  /** Until every task has ended. A task that fails is a result. */
  async wait({ signal }: Abortable = {}): Promise<wire.BacklogInfo> {
    do {
      this.info = await this.client.backlogWait({ backlogId: this.id, timeoutMs: POLL_MS }, { signal });
    } while (this.info.status === "running");
    return this.info;
  }

  async add(tasks: wire.TaskSpec[]): Promise<wire.BacklogInfo> {
    return (this.info = await this.client.backlogAdd({ backlogId: this.id, tasks }));
  }

  async retry(options?: Omit<wire.RetryTasks, "backlogId">): Promise<wire.BacklogInfo> {
    return (this.info = await this.client.backlogRetry({ ...options, backlogId: this.id }));
  }

  async cancel(options?: Omit<wire.ChooseTasks, "backlogId">): Promise<wire.BacklogInfo> {
    return (this.info = await this.client.backlogCancel({ ...options, backlogId: this.id }));
  }
}
