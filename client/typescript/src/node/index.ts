// The package in Node.

import { resolve } from "node:path";
import { Client, type OneShotOptions } from "../client.js";
import type { Closed, TerminalResult } from "../generated-types.js";
import type { SandboxOptions } from "../host.js";
import type { RunResult } from "../run.js";
import type { InteractiveOptions, Sandbox } from "../sandbox.js";
import { DuplexTransport, type OpenChannel, PostTransport } from "../transport.js";
import { expandHome, findAddress, findHome, isLocal, type NodeConnectOptions } from "./discovery.js";
import { post } from "./http.js";
import { openChild } from "./stdio.js";
import { attachTerminal } from "./terminal.js";
import { openWebSocket } from "./websocket.js";

export * from "../common.js";
export type { NodeConnectOptions };

/**
 * Connects to `server`: an http(s) or ws(s) URL, or the path of a unix socket.
 *
 * Without one it tries CODEWORK_SERVER, the last `codework login`, then the daemon running on the home, and
 * else starts `codework serve --stdio` as a child, whose sandboxes end with the connection.
 */
export function connect(server?: string, options: NodeConnectOptions = {}): Promise<Client> {
  return open(server, options, true);
}

async function open(server: string | undefined, options: NodeConnectOptions, keepsAlive: boolean) {
  const home = findHome(options.home);
  const find = () => findAddress(server, options.token, home);
  const address = options.command ? undefined : await find();
  const openChannel: OpenChannel = async (receiver) => {
    // A daemon that was found on the home may have come back on another port.
    const channel = address
      ? await openWebSocket((await find()) ?? address, receiver)
      : await openChild(options.command ?? ["codework"], home, receiver);
    return keepsAlive ? { send: channel.send, close: channel.close } : channel;
  };
  const transport =
    address?.duplex === false
      ? new PostTransport((body, signal) => post(address, body, signal))
      : new DuplexTransport(openChannel, address !== undefined);
  const resolvePath = !address || isLocal(address) ? (path: string) => resolve(expandHome(path)) : undefined;
  return Client.open(transport, { resolve: resolvePath, attachTerminal }, options.reconnectSeconds);
}

let shared: Promise<Client> | undefined;

/** The connection of the functions below. It is never closed, and lets the program end when it is idle. */
function sharedClient(): Promise<Client> {
  return (shared ??= open(undefined, {}, false).catch((error: unknown) => {
    shared = undefined;
    throw error;
  }));
}

/** On the daemon that `connect()` would find. `await using` closes the sandbox. */
export async function createSandbox(options?: SandboxOptions): Promise<Sandbox> {
  return (await sharedClient()).createSandbox(options);
}

/** Creates a sandbox, runs the agent and closes the sandbox. Throws `RunFailed` unless the run succeeds. */
export async function run<T = unknown>(options: OneShotOptions<T>): Promise<RunResult<T>> {
  return (await sharedClient()).run(options);
}

/** Creates a sandbox, attaches this process's terminal to it, and closes it afterwards. */
export async function interactive({
  agent,
  prompt,
  signal,
  ...where
}: SandboxOptions & Omit<InteractiveOptions, "env">): Promise<TerminalResult & Closed> {
  const sandbox = await createSandbox(where);
  try {
    return { ...(await sandbox.interactive({ agent, prompt, signal })), ...(await sandbox.close()) };
  } finally {
    await sandbox.close();
  }
}
