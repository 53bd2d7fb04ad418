"""Takes a run back: the files from its snapshot, and the branch to where it stood."""

from __future__ import annotations

import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from codework_protocol.errors import (
    CodeworkError,
    SandboxBusy,
    SandboxNotFound,
    SnapshotNotFound,
    StorageFailed,
)
from codework_protocol.runs import RunInfo, Undone

from ..agents.conversations import decode_stored
from ..sandboxes.interface import Repository
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.snapshots import SnapshotService
from ..store.runs import RunTable
from .patches import Patches
from .progress import Progress
from .supervisor import Supervisor


class Undo:
    def __init__(
        self,
        runs: Supervisor,
        table: RunTable,
        registry: Registry,
        snapshots: SnapshotService,
        patches: Patches,
    ) -> None:
        self._runs, self._table, self._registry = runs, table, registry
        self._snapshots, self._patches = snapshots, patches

    async def undo(self, run_id: str) -> Undone:
        info = await self._runs.describe(run_id)
        progress = decode_stored((await self._table.get(run_id)).progress, Progress, "run")
        entry = await self._sandbox_of(info, progress)
        if busy := [
            key
            for key, run in self._runs.live.items()
            if run.info.sandbox_id == entry.id and not run.ended.is_set()
        ]:
            raise SandboxBusy(f"The run {busy[0]} is working in the sandbox. Wait for it, or cancel it.")
        if info.snapshot_id is None:
            raise SnapshotNotFound(f"The run {run_id} took no snapshot, so it cannot be undone.")
        async with self._registry.use(entry.id):
            changed_since = await self._patches.changed_after(info, entry)
            repository, first, commits, rewind = entry.sandbox.repository, progress.first_commit, [], None
            if repository is not None and first and (tip := await repository.sync()) != first:
                commits, rewind = await repository.commits(first, tip), _rewound(repository, tip, first)
            # Moving the branch changes the index, so it comes first, and the snapshot's index stays.
            restored = await self._snapshots.restore(entry, info.snapshot_id, rewind)
        with suppress(StorageFailed):  # The undo has happened, and must be reported.
            await self._table.mark_undone(info, time.time())
        undone = Undone(
            replaced_snapshot_id=restored.replaced_snapshot_id, commits=commits, notices=restored.notices
        )
        if changed_since:
            undone.notices.append("The files had changed since the run ended, and that was undone too.")
        return undone

    async def _sandbox_of(self, info: RunInfo, progress: Progress) -> Entry:
        try:
            entry = await self._registry.get(info.sandbox_id or "")
            if entry.key == progress.sandbox_key:
                return entry
        except SandboxNotFound:
            pass
        raise SandboxNotFound(f"The sandbox of the run {info.run_id} is gone. {_by_hand(info)}")


@asynccontextmanager
async def _rewound(repository: Repository, tip: str, commit: str) -> AsyncIterator[None]:
    """The branch goes back to its tip if the files cannot follow it."""
    await repository.rewind(commit)
    try:
        yield
    except CodeworkError:
        with suppress(CodeworkError):  # The tip is kept under a ref in any case.
            await repository.rewind(tip)
        raise


def _by_hand(info: RunInfo) -> str:
    where = "In the folder where it worked" if info.in_place else "Where you applied its patch"
    if info.commits and (branch := info.merged_into or info.branch):
        newest_first = " ".join(commit.sha[:10] for commit in reversed(info.commits))
        return f"Take its commits back with `git revert {newest_first}` on the branch {branch}."
    return f"{where}, take the changes back with `codework apply --run {info.run_id} --reverse`."
