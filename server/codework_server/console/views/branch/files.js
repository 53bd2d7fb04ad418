// A branch's diff, file by file. Each file is read when it is opened, so a huge branch stays quick.

import { h } from "../../lib/dom.js";
import { counted } from "../../lib/format.js";
import { parsePatch } from "../../lib/patch.js";
import { diffRows, fileCard, fileList, tallyOf } from "../../parts/diff.js";
import { empty, problem, warning } from "../../parts/pieces.js";

const FILES_OPEN = 20;
const LINES_OPEN = 2000;

/** With `comments`, lines can be commented on. */
export function branchFiles({ connection }, ref, { files, base }, comments, signal) {
  if (files.length === 0)
    return empty("Nothing to review", h("p", `${base} has all that this branch changes.`));

  async function content({ path }) {
    const { patch, truncated } = await connection.read("branch.diff", { ...ref, path }, signal);
    // A file that became a link comes as two parts, and one that became a folder with what is in that.
    const rows = parsePatch(patch).flatMap((file) => (file.path === path ? file.rows : []));
    const attach = comments && ((row, line) => comments.attach(path, row, line));
    return [
      diffRows(rows, attach),
      truncated && warning("The rest of this file's changes is too long to show."),
    ];
  }

  let [filesOpen, linesOpen] = [0, 0];
  function card(file) {
    linesOpen += Math.min(file.additions + file.deletions, LINES_OPEN / 2);
    const open = filesOpen++ < FILES_OPEN && linesOpen <= LINES_OPEN;
    const count = file.additions != null && tallyOf(file.additions, file.deletions);
    return fileCard(file, count, open, () => content(file).catch((error) => problem(error.message)));
  }

  const sum = (name) => files.reduce((total, file) => total + file[name], 0);
  const hint = comments && h("span.hint", "Choose a line's number to comment on it.");
  const list = fileList(files, card, [
    `${counted(files.length, "file")} changed `,
    tallyOf(sum("additions"), sum("deletions")),
    hint,
  ]);
  list.dataset.arrows = "";
  return list;
}
