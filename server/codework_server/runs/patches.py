"""What a run changed: the snapshot before it, and the patch from there."""

from __future__ import annotations

import asyncio
import codecs
import hashlib
import os
import tempfile
from contextlib import AsyncExitStack
from typing import IO

from msgspec.structs import replace

from codework_protocol.errors import CodeworkError, InvalidParams, LimitExceeded, SnapshotNotFound
from codework_protocol.runs import PatchPiece, RunInfo
from codework_protocol.snapshots import ChangedFile, Diff

from ..in_flight import make_room
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.snapshots import SnapshotService
from .artifacts import Artifacts
from .run import Run

_MOST_AT_ONCE = 512 * 1024 * 1024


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
            files, size = await self._write(run.info.run_id, entry, run.info.snapshot_id)
        except (CodeworkError, OSError) as error:
            await asyncio.to_thread(self._artifacts.discard_patch, run.info.run_id)
            # A sandbox that is not durable holds the only copy of the work.
            run.progress.keep_sandbox = not entry.sandbox.durable
            kept = f" Its work is in the sandbox {entry.id}, which stays open." * run.progress.keep_sandbox
            run.journal.warn(f"The run's patch could not be stored: {error}{kept}")
            return
        run.info.files_changed = len(files)
        run.progress.stored_bytes += size

    async def _write(self, run_id: str, entry: Entry, snapshot_id: str) -> tuple[list[ChangedFile], int]:
        with await asyncio.to_thread(self._artifacts.new_patch, run_id) as patch:
            files = await self._snapshots.write_changes(entry, snapshot_id, patch)
            size = patch.seek(0, os.SEEK_END)
        await asyncio.to_thread(self._artifacts.save_changed_files, run_id, files)
        return files, size

    async def whole(self, info: RunInfo) -> Diff:
        piece = await self.piece(info, 0, None)
        return Diff(patch=piece.text, files=piece.files)

    async def piece(self, info: RunInfo, offset: int, length: int | None) -> PatchPiece:
        """Of the stored patch. While there is none, the changes so far come as one piece."""
        if info.files_changed is None:
            if offset:
                raise InvalidParams(f"The run {info.run_id} has no stored patch, so `offset` must be 0.")
            return await self._so_far(info)
        with await asyncio.to_thread(self._artifacts.open_patch, info.run_id) as patch:
            piece = await _read_piece(patch, offset, length)
        if not offset:
            piece.files = await asyncio.to_thread(self._artifacts.changed_files, info.run_id)
        return piece

    async def _so_far(self, info: RunInfo) -> PatchPiece:
        if info.snapshot_id is None or info.sandbox_id is None:
            raise SnapshotNotFound(f"The run {info.run_id} took no snapshot, so it has no patch.")
        with tempfile.TemporaryFile() as patch:
            async with self._registry.use(info.sandbox_id) as entry:
                files = await self._snapshots.write_changes(entry, info.snapshot_id, patch)
            return replace(await _read_piece(patch, 0, None), files=files)

    async def changed_after(self, info: RunInfo, entry: Entry) -> bool:
        """Whether the sandbox's files are no longer as the run left them. False if that is not known."""
        if info.files_changed is None or info.snapshot_id is None:
            return False
        with tempfile.TemporaryFile() as now:
            await self._snapshots.write_changes(entry, info.snapshot_id, now)
            with await asyncio.to_thread(self._artifacts.open_patch, info.run_id) as then:
                return await asyncio.to_thread(lambda: _digest(now) != _digest(then))


async def _read_piece(patch: IO[bytes], offset: int, length: int | None) -> PatchPiece:
    size = patch.seek(0, os.SEEK_END)
    start = patch.seek(min(offset, size))
    length = min(size - start, length or size)
    if length > _MOST_AT_ONCE:
        raise LimitExceeded(
            f"The patch has {size} bytes, too many for one answer. Once the run has ended, read it with "
            "`run.patch` or `codework diff --run`."
        )
    await make_room(length)
    data = await asyncio.to_thread(patch.read, length)
    try:
        text, taken = codecs.utf_8_decode(data, "strict", start + length == size)
    except UnicodeDecodeError:
        raise InvalidParams("`offset` is within a character. Give 0, or a `nextOffset`.") from None
    return PatchPiece(text=text, next_offset=start + taken if start + taken < size else None)


def _digest(file: IO[bytes]) -> bytes:
    file.seek(0)
    digest = hashlib.sha256()
    while data := file.read(1024 * 1024):
        digest.update(data)
    return digest.digest()
