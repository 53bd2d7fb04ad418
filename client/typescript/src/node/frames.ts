// WebSocket frames, as a client writes and reads them.

import { randomBytes } from "node:crypto";

export const Opcode = { text: 1, close: 8, ping: 9, pong: 10 } as const;

const FINAL = 0x80;
const MASKED = 0x80;
/** In place of a length, these say that it follows in 2 or in 8 bytes. */
const SHORT = 126;
const LONG = 127;

export interface Frame {
  opcode: number;
  final: boolean;
  payload: Buffer;
}

export function encodeFrame(opcode: number, payload: Buffer): Buffer {
  const size = payload.length < SHORT ? payload.length : payload.length < 0x10000 ? SHORT : LONG;
  const head = Buffer.alloc(headBytes(size));
  head.set([FINAL | opcode, MASKED | size]);
  if (size === SHORT) head.writeUInt16BE(payload.length, 2);
  if (size === LONG) head.writeBigUInt64BE(BigInt(payload.length), 2);
  const mask = randomBytes(4);
  const frame = Buffer.concat([head, mask, payload]);
  const body = frame.subarray(head.length + mask.length);
  for (let index = 0; index < body.length; index++) body[index]! ^= mask[index & 3]!;
  return frame;
}

export class FrameReader {
  #chunks: Buffer[] = [];
  /** Chunks are joined only once this many more bytes have come, so that a large frame is copied once. */
  #missing = 0;

  /** The frames that this chunk completes. */
  read(chunk: Buffer): Frame[] {
    this.#chunks.push(chunk);
    if ((this.#missing -= chunk.length) > 0) return [];
    const frames = [];
    let rest = Buffer.concat(this.#chunks);
    for (;;) {
      const [start, end] = payloadRange(rest);
      if ((this.#missing = end - rest.length) > 0) break;
      const first = rest.readUInt8(0);
      frames.push({ opcode: first & 0x0f, final: first >= FINAL, payload: rest.subarray(start, end) });
      rest = rest.subarray(end);
    }
    this.#chunks = [rest];
    return frames;
  }
}

function headBytes(size: number): number {
  return size === LONG ? 10 : size === SHORT ? 4 : 2;
}

/** Of the first frame. While its head is incomplete, the end is that of the head. */
function payloadRange(data: Buffer): [number, number] {
  const size = (data[1] ?? 0) & ~MASKED;
  const start = headBytes(size);
  if (data.length < start) return [start, start];
  const length =
    size === LONG ? Number(data.readBigUInt64BE(2)) : size === SHORT ? data.readUInt16BE(2) : size;
  return [start, start + length];
}
