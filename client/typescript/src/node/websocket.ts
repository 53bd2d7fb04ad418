// The client's half of RFC 6455. Node 20 has no `WebSocket`, and later ones' cannot use a unix socket, pin a
// certificate or say why the daemon refused.

import { randomBytes } from "node:crypto";
import type { IncomingMessage } from "node:http";
import type { Socket } from "node:net";
import { text } from "node:stream/consumers";
import { LimitExceeded } from "../errors.js";
import { decodeMessage, outcomeOf } from "../messages.js";
import type { Channel, Receiver } from "../transport.js";
import type { NodeAddress } from "./discovery.js";
import { encodeFrame, type Frame, FrameReader, Opcode } from "./frames.js";
import { openRequest, unreachable } from "./http.js";

/** The daemon pings a quiet connection every 30 seconds. */
const SILENCE_MS = 90_000;
const TOO_BIG = 1009;

export function openWebSocket(address: NodeAddress, receiver: Receiver): Promise<Channel> {
  const headers = {
    Connection: "Upgrade",
    Upgrade: "websocket",
    "Sec-WebSocket-Version": "13",
    "Sec-WebSocket-Key": randomBytes(16).toString("base64"),
  };
  return new Promise((resolve, reject) => {
    const request = openRequest(address, { headers }, (why) => {
      reject(why.kind === "connection_lost" ? unreachable(address, "it did not answer") : why);
    });
    request
      .setTimeout(SILENCE_MS, () => request.destroy())
      .on("response", (response) => throwRefusal(address, response).catch(reject))
      .on("upgrade", (_, socket, head) => {
        socket.unshift(head);
        resolve(channelOn(socket, receiver));
      })
      .end();
  });
}

async function throwRefusal(address: NodeAddress, response: IncomingMessage): Promise<never> {
  if (response.headers["content-type"]?.startsWith("application/json")) {
    outcomeOf(decodeMessage(await text(response)));
  }
  response.destroy();
  throw unreachable(address, `it answered with HTTP ${response.statusCode}`);
}

function channelOn(socket: Socket, receiver: Receiver): Channel {
  const reader = new FrameReader();
  const parts: Buffer[] = [];
  const send = (opcode: number, payload: Buffer) =>
    socket.writable && socket.write(encodeFrame(opcode, payload));
  const take = ({ opcode, payload, final }: Frame) => {
    if (opcode === Opcode.ping) {
      send(Opcode.pong, payload);
    } else if (opcode === Opcode.close) {
      const tooBig = payload.length >= 2 && payload.readUInt16BE() === TOO_BIG;
      const message = "A request was far larger than the limit `requestBytes`.";
      receiver.ended(tooBig ? new LimitExceeded(message, { limit: "requestBytes" }) : undefined);
      socket.destroy();
    } else if (opcode !== Opcode.pong) {
      parts.push(payload);
      if (final) receiver.message(Buffer.concat(parts.splice(0)).toString());
    }
  };
  socket
    .setNoDelay()
    .setTimeout(SILENCE_MS, () => socket.destroy())
    .on("data", (chunk: Buffer) => reader.read(chunk).forEach(take));
  for (const event of ["end", "error", "close"]) socket.on(event, () => receiver.ended());
  return {
    send: (message) => send(Opcode.text, Buffer.from(message)),
    setBusy: (busy) => (busy ? socket.ref() : socket.unref()),
    async close() {
      send(Opcode.close, Buffer.alloc(0));
      socket.destroySoon();
    },
  };
}
