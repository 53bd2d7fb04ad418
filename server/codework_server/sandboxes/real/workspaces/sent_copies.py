"""Tells whether the files of `copyToWorktree` were edited in a workspace that the host cannot see."""

from __future__ import annotations

import asyncio
from collections.abc import Mapping

from ....git import copies
from ....git.worktrees import Copy, Worktree
from ..history.checkout import Checkout
from ..shell.scripts import quote

_TAR = "tar -cf - --format=gnu --sort=name --mtime=@0 --owner=0 --group=0 --numeric-owner " + " ".join(
    f"--exclude={name}" for name in sorted(copies.GENERATED)
)


async def _digest(checkout: Checkout, path: str) -> bytes:
    """Empty if it is gone."""
    name = quote(f"./{path}")
    return await checkout.run(f"if [[ -e {name} || -L {name} ]]; then {_TAR} {name} | sha256sum; fi")


async def note_as_sent(worktree: Worktree, checkout: Checkout) -> None:
    """Call it while the host still has them. One that an earlier sandbox edited stays work."""
    note = worktree.note()
    if note.copies:
        edited = await asyncio.to_thread(copies.edited, worktree.path, note.copies)
        for path, copy in note.copies.items():
            is_edited = any(copies.is_copied(each, {path: copy}) for each in edited)
            copy.inside = None if is_edited else (await _digest(checkout, path)).decode()
        worktree.write_note(note)


async def any_edited(noted: Mapping[str, Copy], checkout: Checkout) -> bool:
    for path, copy in noted.items():
        if (await _digest(checkout, path)).decode() not in ("", copy.inside):
            return True
    return False


def explains(noted: Mapping[str, Copy], status: str, path: str) -> bool:
    """Whether git sees this change only because of a copy, given that none was edited."""
    is_covered = copies.is_copied(path, noted) and copies.GENERATED.isdisjoint(path.split("/"))
    return is_covered and status in ("??", " M", " T")
