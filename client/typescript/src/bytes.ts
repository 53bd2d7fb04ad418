export type Content = string | Uint8Array;

/** As many arguments as any engine takes in one call. */
const CHUNK = 0x2000;

export function toBytes(content: Content): Uint8Array {
  return typeof content === "string" ? new TextEncoder().encode(content) : content;
}

/** Throws a `TypeError` if it is not UTF-8. A byte order mark is kept. */
export function toText(bytes: Uint8Array): string {
  return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
}

export function toBase64(bytes: Uint8Array): string {
  const chunks = [];
  for (let start = 0; start < bytes.length; start += CHUNK) {
    chunks.push(Reflect.apply(String.fromCharCode, null, bytes.subarray(start, start + CHUNK)));
  }
  return btoa(chunks.join(""));
}

export function fromBase64(text: string): Uint8Array {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let index = 0; index < binary.length; index++) bytes[index] = binary.charCodeAt(index);
  return bytes;
}

/** There is always one, even of nothing. */
export function* piecesOf(bytes: Uint8Array, size: number) {
  for (let offset = 0; offset === 0 || offset < bytes.length; offset += size) {
    const content = toBase64(bytes.subarray(offset, offset + size));
    yield { content, offset, last: offset + size >= bytes.length };
  }
}

export function randomId(): string {
  return crypto.getRandomValues(new Uint32Array(2)).join("-");
}
