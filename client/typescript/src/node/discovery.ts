// Where a daemon is, and the token for it.

import { readFile } from "node:fs/promises";
import { homedir } from "node:os";
import { join, resolve } from "node:path";
import { type Address, type ConnectOptions, parseAddress } from "../address.js";
import { ConnectionFailed } from "../errors.js";

export interface NodeConnectOptions extends ConnectOptions {
  /** By default CODEWORK_HOME, else `~/.codework`. */
  home?: string | undefined;
  /** Speak to this program on its stdio, such as `["/opt/venv/bin/codework"]`. It is given `serve --stdio`. */
  command?: [string, ...string[]] | undefined;
}

export interface NodeAddress extends Address {
  socket?: string | undefined;
  /** The very certificate that the daemon must present. */
  certificate?: string | undefined;
  /** It was found on the home. */
  own?: boolean;
}

interface Logins {
  version: number;
  current?: string | null;
  servers?: Record<string, { token: string; cert?: string | null }>;
}

interface RunningDaemon {
  url: string;
  pid: number;
  socket?: string | null;
  tlsCert?: string | null;
}

const LOGINS_VERSION = 1;

export function expandHome(path: string): string {
  return path.replace(/^~(?=\/|$)/, homedir);
}

export function findHome(given: string | undefined): string {
  return resolve(expandHome(given || process.env["CODEWORK_HOME"] || "~/.codework"));
}

/** The one given, else CODEWORK_SERVER, else the last login, else the daemon running on the home. */
export async function findAddress(
  server: string | undefined,
  token: string | undefined,
  home: string,
): Promise<NodeAddress | undefined> {
  token ||= process.env["CODEWORK_TOKEN"]?.trim() || undefined;
  const given = server || process.env["CODEWORK_SERVER"];
  const logins = await readLogins(join(home, "logins.json"));
  const chosen = given || logins.current;
  if (!chosen) return findRunning(home, token);
  const address = { ...parseServer(chosen), token };
  const login = logins.servers?.[address.url];
  if (login) {
    const duplex = address.duplex || !given;
    return { ...address, duplex, token: token ?? login.token, certificate: await readText(login.cert) };
  }
  // The token in this machine's home is for this machine's daemon: no other host gets to see it.
  if (!address.socket && isLoopback(address)) address.token ??= await readText(join(home, "token"));
  return address;
}

/** Whether the daemon shares this machine's files. On Windows it is in a virtual machine at best. */
export function isLocal(address: NodeAddress): boolean {
  return process.platform !== "win32" && (address.own || isLoopback(address));
}

function isLoopback({ url }: Address): boolean {
  return /^(localhost|127(\.\d+){3}|\[::1\])$/.test(new URL(url).hostname);
}

function parseServer(given: string): NodeAddress {
  if (given.includes("://") && !given.startsWith("unix:")) return parseAddress(given);
  const socket = given.replace(/^unix:(\/\/)?/, "");
  const isPath = socket.includes("/") || !socket.includes(":");
  return isPath ? { url: "http://localhost", duplex: true, socket } : parseAddress(`http://${given}`);
}

async function findRunning(home: string, token: string | undefined): Promise<NodeAddress | undefined> {
  let daemon: RunningDaemon;
  try {
    daemon = JSON.parse(await readFile(join(home, "server.json"), "utf8")) as RunningDaemon;
    process.kill(daemon.pid, 0); // Sends nothing, and throws if the file was left by a crash.
  } catch {
    return undefined;
  }
  if (daemon.socket) return { ...parseServer(`unix:${daemon.socket}`), token };
  token ??= await readText(join(home, "token"));
  return { url: daemon.url, duplex: true, own: true, token, certificate: await readText(daemon.tlsCert) };
}

async function readLogins(path: string): Promise<Logins> {
  let logins: Logins;
  try {
    logins = JSON.parse((await readText(path)) ?? "{}") as Logins;
  } catch (error) {
    throw new ConnectionFailed(`Cannot read ${path}: ${error}. Delete it, and log in again.`);
  }
  if (logins.version > LOGINS_VERSION) {
    throw new ConnectionFailed(`${path} is from a newer codework. Upgrade this package.`);
  }
  return logins;
}

/** Trimmed, which also drops a byte order mark. Undefined if it cannot be read. */
async function readText(path: string | null | undefined): Promise<string | undefined> {
  return path ? (await readFile(path, "utf8").catch(() => undefined))?.trim() : undefined;
}
