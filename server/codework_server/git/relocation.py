"""Mends the links between a repository and its worktrees in `.codework/` after a copy or a move.

Git writes absolute paths both ways, so a copy would work on the original. `git worktree repair` follows them
and changes the original too. Here only the repository's own side is ever written.
"""

from __future__ import annotations

import os
from pathlib import Path

from codework_protocol.errors import GitFailed

from ..writing import write_whole
from .repository import HostRepository
from .worktrees import ANCHOR, Worktree, registered, worktrees_folder


async def relocate(repository: HostRepository) -> None:
    """Hold the repository's `worktrees` lock."""
    folder = worktrees_folder(repository)
    for admin, path in list(registered(repository)):
        own = folder / path.name
        if path != own and path.parts[-3:-1] != (ANCHOR, "worktrees"):
            continue
        named = _admin_named_by(path)
        if named == admin or (named is None and path.exists()):
            continue
        is_copy = named is not None and named.exists()
        if path == own and is_copy:
            raise GitFailed(
                f"{path} belongs to the repository at {named}. Give each copy a {ANCHOR} folder of its own."
            )
        if path.exists() and not is_copy:
            _link(admin, path)
        elif own.is_dir() and not own.is_symlink() and _is_stranded(own, repository):
            if is_copy and (worktree := Worktree.noted_in(repository, folder.with_name("state") / own.name)):
                worktree.set_holder(None)  # Any sandbox that has it works on the original.
            _link(admin, own)
        elif is_copy:
            await Worktree(repository, path, "").unregister()


def _admin_named_by(path: Path) -> Path | None:
    pointer = path / ".git"
    if pointer.is_symlink() or not pointer.is_file():
        return None
    with pointer.open("rb") as file:
        text = os.fsdecode(file.readline(5000)).removesuffix("\n")
    is_link = text.startswith("gitdir: ") and "\0" not in text
    return Path(os.path.realpath(path / text.removeprefix("gitdir: "))) if is_link else None


def _is_stranded(path: Path, repository: HostRepository) -> bool:
    return all(known != path for _, known in registered(repository))


def _link(admin: Path, path: Path) -> None:
    """Each file is replaced, since a copy made with hard links shares it with the original."""
    for file, text in ((path / ".git", f"gitdir: {admin}\n"), (admin / "gitdir", f"{path / '.git'}\n")):
        write_whole(file, os.fsencode(text), follow_links=False)
