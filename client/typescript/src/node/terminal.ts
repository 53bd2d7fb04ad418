// Attaches this process's terminal to one in a sandbox.

import { ConnectionFailed, ConnectionLost } from "../errors.js";
import type { Methods } from "../generated-methods.js";
import type { OpenTerminal, TerminalResult } from "../generated-types.js";

const READ_WAIT_MS = 10_000;
const END_OF_FILE = Buffer.from([4]);
/** What a program that is killed leaves on: the other screen, a hidden cursor, mouse and key reports. */
const RESET =
  "\x1b[?1047l\x1b[?25h\x1b[?1000l\x1b[?1002l\x1b[?1003l\x1b[?1006l\x1b[?1004l\x1b[?2004l\x1b[<u\x1b[0m";

/** Resolves when the process in the sandbox ends. */
export async function attachTerminal(
  client: Methods,
  params: OpenTerminal,
  signal?: AbortSignal,
): Promise<TerminalResult> {
  const passedOn = Object.entries(process.env).filter(
    ([name, value]) => /^(COLOR)?TERM$/.test(name) && value,
  );
  const env = { ...(Object.fromEntries(passedOn) as Record<string, string>), ...params.env };
  const { terminalId } = await client.terminalOpen({ ...params, env, ...size() }, { signal });
  const failed = new AbortController();
  const detach = sendInput(client, terminalId, failed);
  let result: TerminalResult | undefined;
  try {
    await showOutput(client, terminalId, AbortSignal.any(signal ? [signal, failed.signal] : [failed.signal]));
    return (result = await client.terminalClose({ terminalId }));
  } finally {
    detach();
    if (process.stdout.isTTY && (!result || result.exitCode > 128)) process.stdout.write(RESET);
    if (!result) await client.terminalClose({ terminalId }).catch(() => {}); // Its lease runs out anyway.
  }
}

function size(): { rows: number; columns: number } {
  return { rows: process.stdout.rows || 24, columns: process.stdout.columns || 80 };
}

async function showOutput(client: Methods, terminalId: string, signal: AbortSignal): Promise<void> {
  for (let offset = 0, ended = false; !ended;) {
    const output = await client.terminalRead({ terminalId, offset, waitMs: READ_WAIT_MS }, { signal });
    await new Promise((written) => process.stdout.write(Buffer.from(output.data, "base64"), written));
    ({ offset, ended } = output);
  }
}

/** Passes on keys and sizes, in their order, until the returned function is called. */
function sendInput(client: Methods, terminalId: string, failed: AbortController): () => void {
  const { stdin, stdout } = process;
  let sent: Promise<unknown> = Promise.resolve();
  const inTurn = (call: () => Promise<unknown>) => {
    sent = sent.then(call).catch((error: unknown) => {
      // Keys that may or may not have arrived must not be typed twice.
      if (!(error instanceof ConnectionFailed || error instanceof ConnectionLost)) failed.abort(error);
    });
  };
  const type = (keys: Buffer | string = END_OF_FILE) => {
    inTurn(() => client.terminalWrite({ terminalId, data: Buffer.from(keys).toString("base64") }));
  };
  const resize = () => inTurn(() => client.terminalResize({ terminalId, ...size() }));
  const wasRaw = stdin.isRaw;
  if (stdin.isTTY) stdin.setRawMode(true); // Ctrl-C and the like then go to the sandbox as keys.
  if (stdin.readableEnded) type();
  stdin.on("data", type).on("end", type).resume();
  stdout.on("resize", resize);
  return () => {
    stdout.off("resize", resize);
    stdin.off("data", type).off("end", type).pause();
    if (stdin.isTTY) stdin.setRawMode(wasRaw);
  };
}
