// The daemon's errors, and those that only a client can have.

import { CodeworkError } from "./base-error.js";
import type { RunInfo } from "./generated-types.js";

export * from "./generated-errors.js";
export { CodeworkError };

/** The daemon could not be reached. The call was not sent, so it had no effect. */
export class ConnectionFailed extends CodeworkError {
  override readonly kind = "connection_failed";
}

/** The connection broke before the answer came. The call may or may not have had its effect. */
export class ConnectionLost extends CodeworkError {
  override readonly kind = "connection_lost";

  constructor(message = "The daemon went away before it answered. The call may have had effect.") {
    super(message);
  }
}

/** A run did not succeed. `kind` is its error's, or `cancelled`. `run` has its commits. */
export class RunFailed extends CodeworkError {
  constructor(readonly run: RunInfo) {
    const cause = run.error ? `: ${run.error.message}` : ".";
    super(`The run ${run.runId} ${run.status}${cause}`, {}, run.error?.kind ?? run.status);
  }
}
