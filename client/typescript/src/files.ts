import { type Content, fromBase64, piecesOf, randomId, toBytes, toText } from "./bytes.js";
import { FileChanged, FileError } from "./errors.js";
import type { Methods } from "./generated-methods.js";
import type * as wire from "./generated-types.js";
import { pages } from "./waiting.js";
import { Watch } from "./watch.js";

/** So much goes in one call without asking for the daemon's limit. */
export const SMALL_BYTES = 128 * 1024;
const PIECE_BYTES = 6 * 1024 * 1024;
const LARGEST_PAGE = 100_000;

type Options<Params, Given extends keyof Params> = Omit<Params, Given | "sandboxId" | "cursor" | "limit">;

/** A sandbox's files, of any size. A relative path starts at its `workdir`. */
export class Files {
  constructor(
    private readonly client: Methods,
    private readonly sandboxId: string,
  ) {}

  /** However many calls it takes, the file changes whole or not at all. Returns its version. */
  async write(path: string, content: Content, options: Pick<wire.WriteFile, "mode" | "ifVersion"> = {}) {
    const bytes = toBytes(content);
    const size = bytes.length <= SMALL_BYTES ? SMALL_BYTES : await this.#pieceBytes(bytes.length);
    const uploadId = randomId();
    let version: string | null = null;
    for (const { content, offset, last } of piecesOf(bytes, size)) {
      const part = bytes.length > size ? { uploadId, offset, last } : undefined;
      const params = { ...options, sandboxId: this.sandboxId, path, content, part };
      ({ version } = await this.client.fsWrite({ ...params, encoding: "base64" }));
    }
    return version ?? undefined;
  }

  async read(path: string, options?: Pick<wire.ReadFile, "snapshotId">): Promise<string> {
    const bytes = await this.readBytes(path, options);
    try {
      return toText(bytes);
    } catch {
      throw new FileError(`${path} is not UTF-8. Read it with \`readBytes\`.`, { errno: "EILSEQ" });
    }
  }

  /** A change between two parts of a large file is a `FileChanged`. */
  async readBytes(path: string, { snapshotId }: Pick<wire.ReadFile, "snapshotId"> = {}): Promise<Uint8Array> {
    const file = { sandboxId: this.sandboxId, path };
    const readRange = async (offset: number, length: number) =>
      fromBase64(
        (await this.client.fsRead({ ...file, snapshotId, offset, length, encoding: "base64" })).content,
      );
    const describe = async () =>
      snapshotId ?? JSON.stringify(await this.client.fsStat({ ...file, follow: true }));

    const small = await readRange(0, SMALL_BYTES);
    if (small.length < SMALL_BYTES) return small;
    const [size, before] = await Promise.all([this.#pieceBytes(), describe()]);
    const pieces = [await readRange(0, size)];
    while (pieces.at(-1)?.length === size) pieces.push(await readRange(size * pieces.length, size));
    if (pieces.length > 1 && before !== (await describe())) {
      throw new FileChanged(`${path} changed while it was read in parts. Read it again, or at a snapshot.`);
    }
    const whole = new Uint8Array(pieces.reduce((sum, piece) => sum + piece.length, 0));
    pieces.forEach((piece, index) => whole.set(piece, size * index));
    return whole;
  }

  /** The text, and its version for the `ifVersion` of a `write`. The file must fit one answer. */
  async readVersioned(path: string): Promise<{ content: string; version: string | undefined }> {
    const { content, version } = await this.client.fsRead({
      sandboxId: this.sandboxId,
      path,
      encoding: "utf-8",
    });
    return { content, version: version ?? undefined };
  }

  /** Returns the number of replacements. */
  async edit(path: string, oldText: string, newText: string, options?: Pick<wire.EditFile, "replaceAll">) {
    const params = { ...options, sandboxId: this.sandboxId, path, oldText, newText };
    return (await this.client.fsEdit(params)).replacements;
  }

  list(path = ".", options?: Options<wire.ListFiles, "path">): Promise<wire.Entry[]> {
    const params = { ...options, sandboxId: this.sandboxId, path, limit: LARGEST_PAGE };
    return allEntries((cursor) => this.client.fsList({ ...params, cursor }));
  }

  glob(pattern: string, options?: Options<wire.GlobFiles, "pattern">): Promise<wire.Entry[]> {
    const params = { ...options, sandboxId: this.sandboxId, pattern, limit: LARGEST_PAGE };
    return allEntries((cursor) => this.client.fsGlob({ ...params, cursor }));
  }

  /** The matching lines, fetched a page at a time. What could not be searched is warned of. */
  async *search(
    pattern: string,
    options?: Options<wire.SearchFiles, "pattern">,
  ): AsyncGenerator<wire.Match, void> {
    const params = { ...options, sandboxId: this.sandboxId, pattern };
    for await (const page of pages((cursor) => this.client.fsSearch({ ...params, cursor }))) {
      for (const notice of page.notices) console.warn(notice);
      yield* page.matches;
    }
  }

  /** Every change after this resolves is reported. */
  async watch(options?: Options<wire.WatchFiles, "notify">): Promise<Watch> {
    const params = { ...options, sandboxId: this.sandboxId, notify: false };
    return new Watch(this.client, params, (await this.client.fsWatch(params)).watchId);
  }

  /** How much one call can carry. The first release's daemon can only be written to `whole`. */
  async #pieceBytes(whole?: number): Promise<number> {
    const { limits, protocolVersion } = await this.client.serverInfo({ drivers: false });
    if (whole && !protocolVersion) return whole;
    return Math.min(PIECE_BYTES, Math.floor(limits.requestBytes / 2));
  }
}

async function allEntries(fetchPage: (cursor?: string) => Promise<wire.EntryPage>): Promise<wire.Entry[]> {
  const found = [];
  for await (const page of pages(fetchPage)) found.push(page.entries);
  return found.flat();
}
