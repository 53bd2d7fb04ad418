"""A container's own git folder, which borrows the host's objects and cannot change anything of the host's.

The host writes it once, before any container has had it. After that it is untrusted, and only git inside
the container reads it.
"""

from __future__ import annotations

import asyncio
import os
import re
import shutil
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Literal

from msgspec import Struct

from .carried import carried_settings, ignore_patterns, personal_file, text_of
from .disk import read_record, write_record
from .repository import HostRepository
from .worktrees import Worktree

PRIVATE_GIT = "/codework/git"
"""Where programs inside see it."""
MIRRORED = ("refs/heads/", "refs/tags/", "refs/remotes/")


class Mirrored(Struct):
    refs: dict[str, str]
    version: Literal[1] = 1


def object_folders(repository: HostRepository) -> list[Path]:
    """The repository's objects, and those that it borrows in turn."""
    folders = [(repository.common / "objects").resolve()]
    for folder in folders:
        listed = folder / "info" / "alternates"
        for line in os.fsdecode(listed.read_bytes()).splitlines() if listed.exists() else []:
            borrowed = (folder / line).resolve()
            if line and not line.startswith("#") and borrowed.is_dir() and borrowed not in folders:
                folders.append(borrowed)
    return folders


async def write_private_git(
    worktree: Worktree, borrowed: Sequence[str], hidden: Sequence[str]
) -> dict[str, str]:
    """Returns its refs.

    `borrowed` is where the container sees `object_folders`. Git is to ignore the paths in `hidden`.
    """
    repository = worktree.repository
    settings = await worktree.settings()
    refs, symbolic = await refs_to_mirror(worktree)
    tip = refs.pop(worktree.ref)
    updates = [f"update {worktree.synced_ref} {tip}"]
    branches = {commit for ref, commit in refs.items() if not ref.startswith("refs/tags/")} - {tip}
    if branches:
        updates.append(f"update {worktree.lent_ref} {await _tie_together(repository, branches)}")
    await repository.update_refs(*updates)
    note_mirrored(worktree, refs)
    name, email = await repository.identity()
    patterns = [re.sub(r"([][*?\\ ])", r"\\\1", path) for path in hidden]
    own = {
        "user.name": name,
        "user.email": email,
        "core.attributesfile": f"{PRIVATE_GIT}/info/user-attributes",
    }
    texts = {
        "HEAD": f"ref: {worktree.ref}\n",
        "config": config_text(
            [*carried_settings(repository, await worktree.listed_settings()), *own.items()]
        ),
        **{ref: f"ref: {target}\n" for ref, target in symbolic.items()},
        "packed-refs": "".join(f"{commit} {ref}\n" for ref, commit in refs.items()),
        worktree.ref: f"{tip}\n",
        "objects/info/alternates": "".join(f"{folder}\n" for folder in borrowed),
        "info/exclude": "\n".join([ignore_patterns(repository, settings), *patterns, ""]),
        "info/attributes": text_of(repository.common / "info/attributes"),
        "info/user-attributes": personal_file(repository, settings, "core.attributesfile", "attributes"),
    }
    if sparse := text_of(worktree.admin / "info/sparse-checkout"):
        texts["info/sparse-checkout"] = sparse
    await asyncio.to_thread(_write, worktree, texts)
    return {**refs, worktree.ref: tip}


async def refs_to_mirror(worktree: Worktree) -> tuple[dict[str, str], dict[str, str]]:
    """The object of each plain ref, and the target of each symbolic one. The branch's upstream comes too."""
    repository, fields = worktree.repository, "%(refname) %(objectname) %(symref) %(upstream)"
    listed = await repository.git.run("for-each-ref", f"--format={fields}", *MIRRORED)
    rows = [line.split(" ") for line in listed.split("\n") if line]
    refs = {ref: commit for ref, commit, target, _ in rows if not target}
    symbolic = {ref: target for ref, _, target, _ in rows if target}
    upstreams = [upstream for ref, _, _, upstream in rows if ref == worktree.ref and upstream]
    if more := {*symbolic.values(), *upstreams} - refs.keys():
        refs |= await repository.refs(*more)
    return refs, symbolic


def mirrored_refs(worktree: Worktree) -> dict[str, str]:
    """The host's refs as the private git folder last got them."""
    return (read_record(worktree.state / "mirrored.json", Mirrored) or Mirrored({})).refs


def note_mirrored(worktree: Worktree, refs: dict[str, str]) -> None:
    write_record(worktree.state / "mirrored.json", Mirrored(refs))


async def lend(worktree: Worktree, refs: Mapping[str, str]) -> None:
    """Keeps `git gc` on the host from taking these branches, or any that were lent before."""
    repository = worktree.repository
    tips = {commit for ref, commit in refs.items() if not ref.startswith("refs/tags/")}
    if await repository.resolve(worktree.lent_ref):
        lines = "".join(f"{each}\n" for each in (f"{worktree.lent_ref}^@", *(f"^{tip}" for tip in tips)))
        rows = (await repository.git.run("rev-list", "--parents", "--stdin", stdin=lines.encode())).split(
            "\n"
        )
        commits = [row.split() for row in rows if row]
        tips |= {row[0] for row in commits} - {parent for row in commits for parent in row[1:]}
    if tips:
        await repository.update_refs(f"update {worktree.lent_ref} {await _tie_together(repository, tips)}")


async def _tie_together(repository: HostRepository, commits: Collection[str]) -> str:
    """A commit with these parents, which may be too many for a command line."""
    empty = await repository.git.run("mktree")
    signature = "codework <codework@localhost> 0 +0000"
    lines = [f"tree {empty}", *(f"parent {commit}" for commit in sorted(commits))]
    lines += [f"author {signature}", f"committer {signature}", "", "Branches lent to a sandbox", ""]
    return await repository.git.run(
        "hash-object", "-w", "-tcommit", "--stdin", stdin="\n".join(lines).encode()
    )


def _write(worktree: Worktree, texts: Mapping[str, str]) -> None:
    draft = worktree.state / "git.draft"
    shutil.rmtree(draft, ignore_errors=True)
    for name, text in texts.items():
        (draft / name).parent.mkdir(parents=True, exist_ok=True)
        (draft / name).write_bytes(os.fsencode(text))
    (draft / "hooks").mkdir()
    admin = worktree.admin
    # With its time, by which git knows which entries of an index it must not trust.
    for source in (admin / "index", *admin.glob("sharedindex.*"), worktree.repository.common / "shallow"):
        if source.exists():
            shutil.copy2(source, draft)
    draft.rename(worktree.private_git)


def config_text(settings: Iterable[tuple[str, str]]) -> str:
    lines = []
    for name, value in settings:
        scope, _, key = name.rpartition(".")
        section, has_subsection, subsection = scope.partition(".")
        header = f"{section} {_quoted(subsection)}" if has_subsection else section
        lines.append(f"[{header}]\n\t{key} = {_quoted(value)}\n")
    return "".join(lines)


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"').replace("\n", "\\n") + '"'
