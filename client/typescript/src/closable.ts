// Safari lacks the symbol. This is the stand-in that compilers look for.
(Symbol as { asyncDispose: symbol }).asyncDispose ??= Symbol.for("Symbol.asyncDispose");

/** `await using` closes it, unless the handle is only attached to what someone else made. */
export abstract class Closable implements AsyncDisposable {
  constructor(private readonly owned = true) {}

  abstract close(): Promise<unknown>;

  async [Symbol.asyncDispose](): Promise<void> {
    if (this.owned) await this.close();
  }
}
