import { ConnectionFailed } from "./errors.js";

export interface ConnectOptions {
  token?: string | undefined;
  /** How long to repeat a call that has no effect, while the daemon is away. By default 30. */
  reconnectSeconds?: number | undefined;
}

export interface Address {
  /** The base address, always with http or https. */
  url: string;
  /** Whether to hold a WebSocket open, as opposed to one POST for each call. */
  duplex: boolean;
  token?: string | undefined;
}

export function parseAddress(server: string): Address {
  const url = URL.canParse(server) ? new URL(server) : undefined;
  if (!url || !/^(http|ws)s?:$/.test(url.protocol) || url.username) {
    throw new ConnectionFailed("The server must be a URL such as http://HOST:7433 or ws://HOST:7433.");
  }
  const path = url.pathname.replace(/(\/rpc)?\/*$/, "");
  return { url: url.origin.replace(/^ws/, "http") + path, duplex: url.protocol.startsWith("ws") };
}

export function authorization({ token }: Address): Record<string, string> {
  return token ? { Authorization: `Bearer ${token}` } : {};
}
