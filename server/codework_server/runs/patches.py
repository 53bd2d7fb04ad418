"""What a run changed: the snapshot before it, and the patch from there."""

from __future__ import annotations

import asyncio
from contextlib import AsyncExitStack

from codework_protocol.errors import CodeworkError, SnapshotNotFound
from codework_protocol.runs import RunInfo
from codework_protocol.snapshots import Diff, DiffSandbox
from codework_protocol.tools import without_saved_output

from ..sandboxes.service.entry import Entry
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.snapshots import SnapshotService
from .artifacts import Artifacts
from .run import Run


class Patches:
    def __init__(self, registry: Registry, snapshots: SnapshotService, artifacts: Artifacts) -> None:
        self._registry, self._snapshots, self._artifacts = registry, snapshots, artifacts

    async def take_snapshot(self, run: Run, entry: Entry) -> None:
        if entry.sandbox.snapshots is not None:
            try:
                label = f"before {run.info.run_id}"
                snapshot = await self._snapshots.take(entry, label=label, automatic=True)
                run.info.snapshot_id = snapshot.snapshot_id
            except CodeworkError as error:
                run.journal.warn(f"This run has no patch and cannot be undone: {error}")

    def keep_snapshot(self, run: Run, entry: Entry, held: AsyncExitStack) -> None:
        """Keeps retention from dropping the run's snapshot while the run needs it for its patch."""
        if (snapshot_id := run.info.snapshot_id) is not None:
            entry.needed_snapshots.add(snapshot_id)
            held.callback(entry.needed_snapshots.discard, snapshot_id)

    async def store(self, run: Run, entry: Entry) -> None:
        if run.info.snapshot_id is None or run.info.files_changed is not None:
            return
        try:
            diff = await self.changes_since(entry, run.info.snapshot_id)
            await asyncio.to_thread(self._artifacts.save_patch, run.info.run_id, diff)
        except CodeworkError as error:
            # A sandbox that is not durable holds the only copy of the work.
            run.progress.keep_sandbox = not entry.sandbox.durable
            kept = f" Its work is in the sandbox {entry.id}, which stays open." * run.progress.keep_sandbox
            run.journal.warn(f"The run's patch could not be stored: {error}{kept}")
            return
        run.info.files_changed = len(diff.files)
        run.progress.stored_bytes += len(diff.patch)

    async def of(self, info: RunInfo) -> Diff:
        """The stored patch, or while there is none, the changes so far."""
        if info.files_changed is not None:
            return await asyncio.to_thread(self._artifacts.load_patch, info.run_id)
        if info.snapshot_id is None or info.sandbox_id is None:
            raise SnapshotNotFound(f"The run {info.run_id} took no snapshot, so it has no patch.")
        async with self._registry.use(info.sandbox_id) as entry:
            return await self.changes_since(entry, info.snapshot_id)

    async def changes_since(self, entry: Entry, snapshot_id: str) -> Diff:
        diff = await self._snapshots.diff(entry, DiffSandbox(sandbox_id=entry.id, snapshot_id=snapshot_id))
        return without_saved_output(diff)
