import type { Methods } from "./generated-methods.js";
import type { Event, ReadEvents } from "./generated-types.js";
import { type Abortable, POLL_MS } from "./waiting.js";

export type EventOptions = Pick<ReadEvents, "after"> & Abortable;

/** Each event once and in order, until the stream ends. It resumes after a dropped connection. */
export async function* followEvents(
  client: Methods,
  { after, signal, ...stream }: Pick<ReadEvents, "runId" | "sandboxId"> & EventOptions,
): AsyncGenerator<Event, void> {
  for (;;) {
    const { events, ended } = await client.eventsRead({ ...stream, after, waitMs: POLL_MS }, { signal });
    yield* events;
    if (ended) return;
    after = events.at(-1)?.seq ?? after;
  }
}
