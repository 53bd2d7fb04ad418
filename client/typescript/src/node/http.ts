// Node's `fetch` gives up on an answer after five minutes and has no unix sockets, so this uses `node:http`.

import { X509Certificate } from "node:crypto";
import http from "node:http";
import https from "node:https";
import { text } from "node:stream/consumers";
import { authorization } from "../address.js";
import { ConnectionFailed, ConnectionLost } from "../errors.js";
import type { NodeAddress } from "./discovery.js";

const CONNECT_MS = 10_000;

/** On a connection of its own, so that `fail` can be told whether anything was sent. */
export function openRequest(
  address: NodeAddress,
  { headers, ...options }: https.RequestOptions,
  fail: (why: ConnectionFailed | ConnectionLost) => void,
): http.ClientRequest {
  const secure = address.url.startsWith("https:");
  const request = (secure ? https : http).request(`${address.url}/rpc`, {
    ...options,
    ...pinning(address.certificate),
    headers: { ...headers, ...authorization(address) },
    socketPath: address.socket,
    agent: false,
  });
  let connected = false;
  const timer = setTimeout(() => request.destroy(new Error("timed out")), CONNECT_MS);
  request.on("close", () => clearTimeout(timer));
  request.on("socket", (socket) => {
    socket.once(secure ? "secureConnect" : "connect", () => {
      connected = true;
      clearTimeout(timer);
      socket.setKeepAlive(true, 30_000);
    });
  });
  request.on("error", (error: NodeJS.ErrnoException) => {
    fail(connected ? new ConnectionLost() : unreachable(address, error.message || String(error.code)));
  });
  return request;
}

export function unreachable({ socket, url }: NodeAddress, cause: string): ConnectionFailed {
  return new ConnectionFailed(
    `Cannot reach a daemon at ${socket ?? url}: ${cause}. Is \`codework serve\` running there?`,
  );
}

export function post(address: NodeAddress, body: string, signal: AbortSignal): Promise<string> {
  return new Promise((resolve, reject) => {
    openRequest(address, { method: "POST", headers: { "Content-Type": "application/json" }, signal }, reject)
      .on("response", (response) => text(response).then(resolve, () => reject(new ConnectionLost())))
      .end(body);
  });
}

function pinning(
  certificate: string | undefined,
): https.RequestOptions & { allowPartialTrustChain?: boolean } {
  if (!certificate) return {};
  const wanted = new X509Certificate(certificate).fingerprint256;
  return {
    ca: certificate,
    allowPartialTrustChain: true,
    checkServerIdentity: (_, { fingerprint256 }) =>
      fingerprint256 === wanted ? undefined : new Error("it has another certificate than the one expected"),
  };
}
