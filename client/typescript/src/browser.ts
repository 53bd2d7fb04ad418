// The package in a browser, or anywhere else that has `fetch` and `WebSocket`.

import { type ConnectOptions, parseAddress } from "./address.js";
import { Client } from "./client.js";
import { webTransport } from "./web.js";

export * from "./common.js";

/** `server` is an http(s) URL, for one POST for each call, or a ws(s) URL. */
export async function connect(server: string, options: ConnectOptions = {}): Promise<Client> {
  const transport = webTransport({ ...parseAddress(server), token: options.token });
  return Client.open(transport, {}, options.reconnectSeconds);
}
