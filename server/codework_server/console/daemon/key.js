// The key that signs this browser in. It is in localStorage, which unlike a cookie belongs to one port.

const ITEM = "codework.key";

export const storedKey = () => localStorage.getItem(ITEM);

export const forgetKey = () => localStorage.removeItem(ITEM);

/** Also calls back when another tab signs in or out. */
export function watchKey(callback) {
  addEventListener("storage", (event) => [ITEM, null].includes(event.key) && callback());
}

function post(path, secret, body) {
  return fetch(path, { method: "POST", headers: { Authorization: `Bearer ${secret}` }, body });
}

/** Trades a ticket or the token for a key. Returns whether the daemon took it. */
export async function obtainKey(secret) {
  // A header is bytes, and the daemon reads them as UTF-8.
  const response = await post("console/key", String.fromCharCode(...new TextEncoder().encode(secret)));
  if (response.status === 401) return false;
  if (!response.ok) throw new Error((await response.json()).error.message);
  localStorage.setItem(ITEM, (await response.json()).key);
  return true;
}

const call = (key, method, params = {}) =>
  post("rpc", key, JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }));

/** A WebSocket does not say why it failed, so this asks over HTTP. */
export async function isRefused(key) {
  const response = await call(key, "token.self").catch(() => null);
  return response?.status === 401;
}

/** Ends the key, and so every copy of it. Returns whether it is known to have ended. */
export async function revokeKey(key) {
  try {
    const self = await call(key, "token.self");
    if (self.status === 401) return true;
    const { tokenId } = (await self.json()).result.token;
    return "result" in (await (await call(key, "token.revoke", { tokenId })).json());
  } catch {
    return false;
  }
}
