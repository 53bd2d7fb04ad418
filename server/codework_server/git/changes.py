"""What commits change, and which attributes apply to it. No file of a checkout is read."""

from __future__ import annotations

import os
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import NamedTuple

from codework_protocol.archives import parents

from .command import Git, join_names, split_names

GITLINK = "160000"
SYMLINK = "120000"


class Change(NamedTuple):
    """A path that a commit has added or changed. A merge changes what differs from all of its parents."""

    commit: str
    path: str
    mode: str
    object_id: str
    before: str
    """The object in the first parent, or zeros."""

    @property
    def is_file(self) -> bool:
        return self.mode.startswith("100")


async def changes_in(git: Git, tips: Sequence[str], beyond: Sequence[str]) -> list[Change]:
    """Of the commits that only the tips reach. `beyond` has revisions, or options like `--branches`."""
    commits = await git.run("rev-list", "--ignore-missing", *tips, "--not", *beyond, "--")
    if not commits:
        return []
    options = ("-r", "-c", "-z", "--raw", "--root", "--no-renames", "--ignore-submodules=none")
    fields = iter(split_names(await git.run("diff-tree", "--stdin", *options, stdin=f"{commits}\n".encode())))
    changes, commit = [], ""
    for field in fields:
        if not field.startswith(":"):
            commit = field
            continue
        # For each parent and then the commit a mode, likewise an object, and last the status.
        words, path = field.lstrip(":").split(), next(fields)
        sides = len(words) // 2
        if int(words[sides - 1]):
            changes.append(Change(commit, path, words[sides - 1], words[-2], words[sides]))
    return changes


async def describe(git: Git, names: Sequence[str]) -> list[tuple[str, int] | None]:
    """The id and the size of the blob that each name gives, if it gives one."""
    if not names:
        return []
    lines = os.fsencode("".join("\n" if "\n" in name else f"{name}\n" for name in names))
    found = await git.run("cat-file", "--batch-check=%(objecttype) %(objectname) %(objectsize)", stdin=lines)
    rows = (line.split(" ") for line in found.split("\n"))
    return [(row[1], int(row[2])) if row[0] == "blob" and row[-1].isdigit() else None for row in rows]


async def read_blobs(git: Git, object_ids: Iterable[str]) -> dict[str, bytes]:
    """For small ones, which must all exist."""
    wanted = "".join(f"{each}\n" for each in set(object_ids))
    done = await git.attempt("cat-file", "--batch", stdin=wanted.encode()) if wanted else None
    blobs, at = {}, 0
    while done and at < len(done.stdout):
        start = done.stdout.index(b"\n", at) + 1
        object_id, _, size = done.stdout[at:start].split()
        at = start + int(size) + 1
        blobs[object_id.decode()] = done.stdout[start : at - 1]
    return blobs


async def attribute_of(git: Git, attribute: str, changes: Sequence[Change]) -> dict[Change, str]:
    """Its value, where it has one, by the attributes of each change's own commit and the user's."""
    wanted = sorted(
        {
            (commit, f"{folder}/.gitattributes".lstrip("/"))
            for commit, path, *_ in changes
            for folder in ("", *parents(path))
        }
    )
    rules: dict[str, str] = defaultdict(str)
    found = await describe(git, [f"{commit}:{path}" for commit, path in wanted])
    for (commit, path), blob in zip(wanted, found, strict=True):
        rules[commit] += f"100644 {blob[0]}\t{path}\0" if blob else ""
    alike = defaultdict(list)
    for change in changes:
        alike[rules[change.commit]].append(change)

    values: dict[Change, str] = {}
    for entries, group in alike.items():
        with tempfile.TemporaryDirectory() as scratch:
            # Before 2.40, an index is the only way to give git the attributes of a commit.
            indexed = git.with_env(GIT_INDEX_FILE=str(Path(scratch, "index")))
            if entries:
                await indexed.run("update-index", "-z", "--index-info", stdin=os.fsencode(entries))
            paths = join_names([each.path for each in group])
            said = await indexed.run("check-attr", "--cached", "-z", "--stdin", attribute, stdin=paths)
        values |= dict(zip(group, split_names(said)[2::3], strict=True))
    return {change: value for change, value in values.items() if value not in ("unspecified", "unset", "set")}
