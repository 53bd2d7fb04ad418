// An exec with input of any size, whose output can be passed on as it comes, on any transport.

import { type Content, fromBase64, randomId, toBase64 } from "./bytes.js";
import { FileError } from "./errors.js";
import { followEvents } from "./events.js";
import { Files, SMALL_BYTES } from "./files.js";
import type { Methods } from "./generated-methods.js";
import type { Exec, ExecResult } from "./generated-types.js";
import { Lines } from "./lines.js";
import type { Abortable } from "./waiting.js";

type Params = Exec & { sandboxId: string };
type OnOutput = (stream: string, text: string) => void;

export interface ExecOptions
  extends Omit<Exec, "sandboxId" | "sessionId" | "command" | "stdin" | "stream">, Abortable {
  /** Text is in the exec's `encoding`. */
  stdin?: Content | undefined;
  /** Given `stdout` or `stderr`, and the text. If it throws, the command is killed. */
  onOutput?: OnOutput | undefined;
  /** Given each line of stdout, without its end. */
  onLine?: ((line: string) => void) | undefined;
}

export async function exec(
  client: Methods,
  { stdin = "", onOutput, onLine, signal, ...params }: Omit<Params, "stdin"> & ExecOptions,
): Promise<ExecResult> {
  return withInput(client, params, stdin, async (params) => {
    if (!onOutput && !onLine) return client.sandboxExec(params, { signal });
    const lines = new Lines();
    const result = await stream(client, params, signal, (name, text) => {
      onOutput?.(name, text);
      if (onLine && name === "stdout") for (const line of lines.add(text)) onLine(line);
    });
    if (lines.unfinished) onLine?.(lines.unfinished);
    return result;
  });
}

/** Input that does not fit the call waits in a temporary file of the sandbox. */
async function withInput(
  client: Methods,
  params: Params,
  stdin: Content,
  send: (params: Params) => Promise<ExecResult>,
): Promise<ExecResult> {
  const { sandboxId } = params;
  const isBase64 = params.encoding === "base64";
  if (stdin.length <= SMALL_BYTES) {
    if (typeof stdin === "string") return send({ ...params, stdin });
    if (isBase64) return send({ ...params, stdin: toBase64(stdin) });
  }
  const made = await client.sandboxExec({ sandboxId, command: "mktemp" });
  if (made.exitCode) throw new FileError(`The sandbox has no place for the input: ${made.stderr.trim()}`);
  const path = made.stdout.replace(/\n$/, "");
  try {
    const content = isBase64 && typeof stdin === "string" ? fromBase64(stdin) : stdin;
    await new Files(client, sandboxId).write(path, content, { mode: params.user ? 0o644 : undefined });
    return await send({ ...params, command: `eval -- ${quote(params.command)} <${quote(path)}` });
  } finally {
    await client.fsRemove({ sandboxId, path }).catch(() => {});
  }
}

function quote(word: string): string {
  return `'${word.replaceAll("'", "'\\''")}'`;
}

async function stream(client: Methods, given: Params, signal: AbortSignal | undefined, onOutput: OnOutput) {
  const params = { ...given, stream: true, execId: given.execId ?? `ex-${randomId()}` };
  const stop = new AbortController();
  const either = signal ? AbortSignal.any([signal, stop.signal]) : stop.signal;
  const unlisten = client.on("sandbox.output", ({ execId, sandboxId, stream, text }) => {
    try {
      if (execId === params.execId && sandboxId === params.sandboxId && !either.aborted)
        onOutput(stream, text);
    } catch (error) {
      stop.abort(error);
    }
  });
  try {
    const result = client.transport.duplex
      ? await client.sandboxExec(params, { signal: either })
      : await poll(client, params, either, onOutput);
    stop.signal.throwIfAborted();
    return result;
  } finally {
    unlisten();
    stop.abort();
  }
}

async function poll(client: Methods, params: Params, signal: AbortSignal, onOutput: OnOutput) {
  const { sandboxId } = params;
  const after = (await client.sandboxGet({ sandboxId }, { signal })).lastSeq;
  let whole = true;
  const follow = async () => {
    for await (const event of followEvents(client, { sandboxId, after, signal })) {
      whole &&= event.type !== "gap";
      if (event.execId !== params.execId) continue;
      if (event.type === "exec.ended") return;
      onOutput(event.stream ?? "stdout", event.text ?? "");
    }
  };
  const [result] = await Promise.all([client.sandboxExec(params, { signal }), follow()]);
  if (!whole)
    result.notices.push("some streamed output came faster than it was polled; a WebSocket drops none");
  return result;
}
