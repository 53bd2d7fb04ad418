// Assertions that need nothing of Node.

export function same(found: unknown, wanted: unknown): void {
  const [a, b] = [JSON.stringify(found), JSON.stringify(wanted)];
  if (a !== b) throw new Error(`found ${a?.slice(0, 500)}, wanted ${b?.slice(0, 500)}`);
}

export async function fails<E extends Error>(
  call: Promise<unknown>,
  kind: abstract new (...args: never[]) => E,
  message = /./,
): Promise<E> {
  const outcome = await call.catch((error: unknown) => error);
  if (outcome instanceof kind && message.test(outcome.message)) return outcome;
  throw new Error(`wanted a ${kind.name} like ${message}, found ${outcome}`, { cause: outcome });
}

export async function all<T>(items: AsyncIterable<T>): Promise<T[]> {
  const found = [];
  for await (const item of items) found.push(item);
  return found;
}
