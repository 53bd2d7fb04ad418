/** Cuts text that comes in pieces into lines. Unlike Node's `readline`, it ends none at U+2028. */
export class Lines {
  /** What has come since the last line's end. */
  unfinished = "";

  /** The lines that this piece completes, without their ends. */
  add(piece: string): string[] {
    const lines = piece.split("\n");
    lines[0] = this.unfinished + lines[0];
    this.unfinished = lines.pop() ?? "";
    return lines.map((line) => (line.endsWith("\r") ? line.slice(0, -1) : line));
  }
}
