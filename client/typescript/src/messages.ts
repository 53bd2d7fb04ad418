// JSON-RPC messages, to and from text.

import { CodeworkError, ConnectionLost, InvalidParams, KINDS } from "./errors.js";

export interface Message {
  id?: number | null;
  result?: unknown;
  error?: { message: string; data?: { kind?: string } };
  method?: string;
  params?: unknown;
}

export function encodeRequest(id: number | undefined, method: string, params: unknown): string {
  return JSON.stringify({ jsonrpc: "2.0", id, method, params }, (name, value: unknown) => {
    // JSON would make the first null, and the daemon would refuse the second without saying which call it was.
    if (typeof value === "number" && !Number.isFinite(value)) {
      throw new InvalidParams(`The param \`${name}\` of ${method} is ${value}, which JSON cannot hold.`);
    }
    if (typeof value === "string" && /\p{Surrogate}/u.test(name + " " + value)) {
      throw new InvalidParams(`The param \`${name}\` of ${method} is not valid Unicode.`);
    }
    return value;
  });
}

export function decodeMessage(text: string): Message {
  try {
    const message = JSON.parse(text) as Message & { jsonrpc?: string };
    if (message.jsonrpc === "2.0") return message;
  } catch {
    // Reported below.
  }
  throw new ConnectionLost(
    `The answer is not that of a codework daemon: ${JSON.stringify(text.slice(0, 80))}.`,
  );
}

/** The result, or else it throws the error as its class. */
export function outcomeOf({ result, error }: Message): unknown {
  if (!error) return result;
  const { kind = "unknown", ...details } = error.data ?? {};
  throw new (KINDS.get(kind) ?? CodeworkError)(error.message, details, kind);
}
