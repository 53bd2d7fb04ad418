// Reads something again and again, since sizes, costs and branches change with no event.

const LEAST_REST_MS = 150;
/** It rests this many times as long as a reading took, so that a busy daemon is asked less often. */
const REST_FACTOR = 5;

const pause = (ms) => new Promise((resolve) => setTimeout(resolve, ms));

/**
 * Calls `read`, which must not throw, every `ms` and after each event of the daemon's that `wakes` it.
 * A hidden tab is left alone, unless `always`. Returns a function that asks for a reading now.
 */
export function poll(connection, read, { ms, signal, wakes = () => true, always = false }) {
  let wake, hurry;
  const refresh = () => hurry?.();
  connection.addEventListener("events", ({ detail }) => detail.events.some(wakes) && wake?.(), { signal });
  connection.addEventListener("open", refresh, { signal });
  document.addEventListener("visibilitychange", refresh, { signal });
  queueMicrotask(async () => {
    for (let first = true; !signal.aborted; first = false) {
      const due = Promise.race([pause(ms), new Promise((resolve) => (wake = resolve))]);
      const wanted = new Promise((resolve) => (hurry = resolve));
      const began = performance.now();
      if (connection.isOpen && (first || always || !document.hidden)) await read();
      const rest = Math.max(LEAST_REST_MS, REST_FACTOR * (performance.now() - began));
      const rested = pause(Math.min(rest, REST_FACTOR * ms)).then(() => due);
      await Promise.race([rested, pause(LEAST_REST_MS).then(() => wanted)]);
    }
  });
  return refresh;
}
