// HTTP and WebSocket as a browser has them.

import { type Address, authorization } from "./address.js";
import { ConnectionFailed, ConnectionLost } from "./errors.js";
import { type Channel, DuplexTransport, PostTransport, type Receiver, type Transport } from "./transport.js";

/** A browser does not tell a page why it could not connect. */
const CAUSES =
  "Is `codework serve` running there, is the token right, and is this page's origin in its " +
  "`server.allowed_origins`?";

export function webTransport(address: Address): Transport {
  return address.duplex
    ? new DuplexTransport((receiver) => openWebSocket(address, receiver), true)
    : new PostTransport((body, signal) => post(address, body, signal));
}

async function post(address: Address, body: string, signal: AbortSignal): Promise<string> {
  const headers = { ...authorization(address), "Content-Type": "application/json" };
  try {
    const answer = await fetch(`${address.url}/rpc`, {
      method: "POST",
      headers,
      body,
      signal,
      redirect: "error",
    });
    return await answer.text();
  } catch {
    throw new ConnectionLost(`No answer from ${address.url}. The call may have had effect. ${CAUSES}`);
  }
}

function openWebSocket({ url, token }: Address, receiver: Receiver): Promise<Channel> {
  return new Promise((resolve, reject) => {
    // It can have no header, so the token goes as a second subprotocol.
    const socket = new WebSocket(`${url.replace(/^http/, "ws")}/rpc`, token ? ["codework", token] : []);
    socket.onmessage = ({ data }: MessageEvent<string>) => receiver.message(data);
    socket.onclose = () => reject(new ConnectionFailed(`Cannot reach a daemon at ${url}. ${CAUSES}`));
    socket.onopen = () => {
      socket.onclose = () => receiver.ended();
      resolve({ send: (message) => socket.send(message), close: async () => socket.close() });
    };
  });
}
