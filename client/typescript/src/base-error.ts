/** The message names the cause and the cure. `details` are the other members of `error.data`. */
export class CodeworkError extends Error {
  readonly kind: string;
  readonly details: Record<string, unknown>;

  constructor(message: string, details: Record<string, unknown> = {}, kind = "unknown") {
    super(message);
    this.name = new.target.name;
    this.kind = kind;
    this.details = details;
  }
}
