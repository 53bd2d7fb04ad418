/** How long one long poll lasts. */
export const POLL_MS = 30_000;

export interface Abortable {
  /** Cancels the call in the daemon too. The promise then rejects with the signal's reason. */
  signal?: AbortSignal | undefined;
}

/** Settles as `promise` does, unless the signal comes first. */
export function unlessAborted<T>(promise: Promise<T>, signal: AbortSignal | undefined): Promise<T> {
  if (!signal) return promise;
  return new Promise((resolve, reject) => {
    const abort = () => reject(signal.reason);
    if (signal.aborted) abort();
    signal.addEventListener("abort", abort);
    promise.then(resolve, reject).finally(() => signal.removeEventListener("abort", abort));
  });
}

export function sleep(ms: number): Promise<void> {
  return new Promise((resolve) => setTimeout(resolve, ms));
}

/** Each page of a list, fetched when the one before has been used. */
export async function* pages<Page extends { nextCursor: string | null }>(
  fetchPage: (cursor: string | undefined) => Promise<Page>,
): AsyncGenerator<Page, void> {
  let cursor: string | undefined;
  do {
    const page = await fetchPage(cursor);
    yield page;
    cursor = page.nextCursor ?? undefined;
  } while (cursor !== undefined);
}

/** Lets the event loop read what has arrived. In Node a timer can fire before that, however long it is. */
export async function pollSockets(): Promise<void> {
  if (typeof setImmediate === "undefined") return sleep(0);
  // The first turn may be half over, and a socket's end can follow its last data by one.
  for (let turn = 0; turn < 3; turn++) await new Promise((next) => setImmediate(next));
}
