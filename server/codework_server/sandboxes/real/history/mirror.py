"""Keeps the host's other branches, remote branches and tags current in a sandbox's own git folder."""

from __future__ import annotations

import os
import time
from collections.abc import Callable

from ....git.command import name_some
from ....git.private import MIRRORED, lend, mirrored_refs, note_mirrored, refs_to_mirror
from ....git.worktrees import Worktree
from ..shell.scripts import decode, words
from .checkout import OBJECT_ID, Checkout

SETTLED_NS = 20_000_000
"""A folder that has just changed can change again within the same tick of the filesystem's clock."""
LIST = f"""git for-each-ref --format='%(refname) %(objectname) %(if)%(worktreepath)%(then)out%(end)' \\
    {words(MIRRORED)}; git symbolic-ref -q HEAD || true"""
# One name that clashes with a ref made inside must not hold back the rest.
APPLY = """mapfile -t all
    update() { printf '%s\\n' "$@" | git update-ref --no-deref -m 'codework: host' --stdin; }
    update "${all[@]}" || for each in "${all[@]}"; do update "$each" || printf '%s\\n' "$each"; done"""


class Mirror:
    """A ref that was moved inside stays as it is. With `shared`, git inside borrows the host's objects."""

    def __init__(
        self, worktree: Worktree, checkout: Checkout, shared: bool, notify: Callable[[str], None]
    ) -> None:
        self._worktree, self._host, self._checkout = worktree, worktree.repository, checkout
        self._shared, self._notify = shared, notify
        self._stamps: dict[str, int] = {}
        """The times of the folders and files that hold the host's refs, when they were last mirrored."""
        self._behind: list[str] = []

    def is_stale(self) -> bool:
        """This costs no process."""
        return not self._stamps or any(_time_of(path) != then for path, then in self._stamps.items())

    async def refresh(self) -> dict[str, tuple[str | None, str]]:
        """Returns each ref that has moved, with its old and its new object."""
        self._stamps, stamps = {}, self.take_stamps()
        refs, _ = await refs_to_mirror(self._worktree)
        refs.pop(self._worktree.ref, None)
        before = mirrored_refs(self._worktree)
        changed = sorted(ref for ref in refs.keys() | before.keys() if refs.get(ref) != before.get(ref))
        moved, waiting = await self._apply(changed, before, refs) if changed else ({}, [])
        if changed:
            kept = {ref: before[ref] for ref in waiting if ref in before}
            note_mirrored(self._worktree, {ref: refs[ref] for ref in refs.keys() - waiting} | kept)
        if not waiting:
            self.note_current(stamps)
        return moved

    def note_current(self, stamps: dict[str, int]) -> None:
        """Git inside has the refs as they were read after these stamps were taken."""
        if time.time_ns() - max(stamps.values()) > SETTLED_NS:
            self._stamps = stamps

    def take_stamps(self) -> dict[str, int]:
        common = self._host.common
        paths = [f"{common}/{name}" for name in ("packed-refs", "reftable", *MIRRORED)]
        paths += [folder for top in MIRRORED for folder, _, _ in os.walk(f"{common}/{top}")]
        return {path: _time_of(path) for path in paths}

    async def _apply(
        self, changed: list[str], before: dict[str, str], refs: dict[str, str]
    ) -> tuple[dict[str, tuple[str | None, str]], list[str]]:
        """Also returns the refs that must wait, because they are checked out inside."""
        inside, checked_out = await self._inside()
        moved, deleted, waiting, behind = {}, [], [], []
        for ref in changed:
            ours, new = inside.get(ref), refs.get(ref)
            if ours == new:
                continue
            if ref in checked_out:
                waiting.append(ref)
            elif new is None:
                deleted += [f"delete {ref} {ours}"] * (ours == before[ref])
            elif ours in (None, before.get(ref)) or await self._host.is_ancestor(ours or "", new):
                moved[ref] = (ours, new)
            elif not ref.startswith("refs/remotes/"):  # Else git inside has fetched something newer.
                behind.append(ref)
        if moved:
            await lend(self._worktree, refs)
        if moved and not self._shared:
            had = await self._host.resolve_each(*set(inside.values()))
            await self._checkout.receive_commits(
                self._host, [new for _, new in moved.values()], [each for each in had if each]
            )
        updates = [f"update {ref} {new} {old or '0' * len(new)}" for ref, (old, new) in moved.items()]
        for lines in filter(None, (deleted, updates)):
            failed = await self._checkout.run(APPLY, os.fsencode("\n".join(lines)), files=False)
            behind += [line.split(" ")[1] for line in decode(failed).splitlines() if " " in line]
        if (behind := behind + waiting) and behind != self._behind:
            self._notify(
                "These have moved on the host, but not in the sandbox, where they are checked out or "
                f"were changed: {name_some(behind)}."
            )
        self._behind = behind
        return moved, waiting

    async def _inside(self) -> tuple[dict[str, str], set[str]]:
        rows = [line.split(" ") for line in decode(await self._checkout.run(LIST, files=False)).split("\n")]
        refs = {row[0]: row[1] for row in rows if len(row) == 3 and OBJECT_ID.fullmatch(row[1])}
        return refs, {row[0] for row in rows if row[-1]}


def _time_of(path: str) -> int:
    try:
        return os.stat(path).st_ctime_ns
    except OSError:
        return 0
