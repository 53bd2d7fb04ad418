"""A virtual sandbox whose tree is in SQLite: in memory, or in a file that outlives the process."""

from __future__ import annotations

import asyncio
import errno
import os
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import TypeVar

from codework_protocol.errors import StorageFailed
from codework_protocol.sandboxes import Closed
from codework_protocol.server import ServerLimits
from codework_shell.fs import Files, Image
from codework_shell.runtime import wait

from ...store.trees import LIVE, delete_tree_file
from ...tasks import Tasks
from ..interface import ExecOutcome, ExecRequest
from .blobs import Cache
from .sandbox import VirtualSandbox, new_tree
from .snapshots import START, VirtualSnapshots
from .stored_tree import StoredTree

T = TypeVar("T")

CACHE_BYTES = 64 * 1024 * 1024
"""Shared by all the sandboxes of a process."""
SPILL_BYTES = 16 * 1024 * 1024
"""A command that writes more than this is committed as it goes."""

_cache = Cache(CACHE_BYTES)


async def open_sqldb(
    limits: ServerLimits, env: Mapping[str, str], path: Path | None, *, new: bool, live: Image | None = None
) -> SqldbSandbox:
    """`live` fills a database that is in memory. No other sandbox may share its nodes."""
    if path is not None and new:
        delete_tree_file(path)
    elif path is not None and not (path.exists() and path.stat().st_size):
        raise StorageFailed(
            f"The sandbox's files were in {path}, which is missing or empty. "
            "Put it back, or close the sandbox."
        )
    stored = await StoredTree.open(path, _cache)
    try:
        sandbox = SqldbSandbox(limits, env, path, stored, await stored.load(), None if path else live)
        await sandbox.commit()
    except BaseException:
        await stored.close()
        raise
    return sandbox


class SqldbSandbox(VirtualSandbox):
    def __init__(
        self,
        limits: ServerLimits,
        env: Mapping[str, str],
        path: Path | None,
        stored: StoredTree,
        images: dict[str, Image],
        unstored: Image | None,
    ) -> None:
        live = images.pop(LIVE, None)
        super().__init__(new_tree(limits, live or unstored), env)
        self.durable = self.persistent = path is not None
        self.stored = stored
        self.snapshots = StoredSnapshots(self, images, new_tree(limits).snapshot())
        self._path = path
        self._commits = Tasks()
        self._unsaved_bytes = 0
        self._failure: StorageFailed | None = None
        self.tree.table.changed = set() if live else {node.ino for node in self.tree.snapshot().nodes()}
        self.tree.on_write = self._wrote
        self.shell.on_late_change = self._commit_soon

    async def exec(self, request: ExecRequest) -> ExecOutcome:
        with self._unless_taken_back():
            return await super().exec(request)

    async def change(self, function: Callable[[Files], T]) -> T:
        with self._unless_taken_back():
            return await super().change(function)

    @contextmanager
    def _unless_taken_back(self) -> Iterator[None]:
        """Calls that run side by side share their commits, and so their failures."""
        before = self._failure
        yield
        if self._failure and self._failure is not before:
            raise StorageFailed(self._failure.message)

    async def commit(self) -> None:
        """What cannot be stored is taken back. Left in the tree, it would fail every later commit too."""
        try:
            await self._save()
        except StorageFailed as error:
            # Its frames hold the tree, whose content could then not be reclaimed until a collection.
            traceback.clear_frames(error.__traceback__)
            if not await self.stored.take_back(self.tree):
                raise
            message = f"{error.message} The changes that were not yet stored have been taken back."
            self._failure = StorageFailed(message)
            raise StorageFailed(message) from None

    async def _save(self) -> None:
        self._unsaved_bytes = 0
        if self.tree.table.changed or self.stored.busy:
            await asyncio.shield(self._commits.start(self.stored.commit(self.tree.table), awaited=True))

    def _commit_soon(self) -> None:
        self._commits.start(self._save())

    def _wrote(self, size: int) -> None:
        self._unsaved_bytes += size
        if self._unsaved_bytes > SPILL_BYTES:
            try:
                wait(self._save())
            except StorageFailed as error:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC)) from error

    async def release(self) -> None:
        await self.shell.stop()
        try:
            await self.commit()
        finally:
            await self._disconnect()

    async def close(self) -> Closed:
        await self.shell.stop()
        await self._disconnect()
        if self._path is not None:
            await asyncio.to_thread(delete_tree_file, self._path)
        return await super().close()

    async def _disconnect(self) -> None:
        await self._commits.finish()
        self.tree.table.changed = None
        await self.stored.close()


class StoredSnapshots(VirtualSnapshots):
    def __init__(self, sandbox: SqldbSandbox, images: dict[str, Image], start: Image) -> None:
        super().__init__(sandbox)
        self._owner = sandbox
        self.images = {START: start, **images}

    async def take(self, key: str, restoring: str | None = None) -> None:
        if self._owner.durable:
            self.images[key] = await asyncio.shield(self._owner.stored.commit(self._owner.tree.table, key))
        else:
            await super().take(key, restoring)  # Nothing would ever read its rows.

    async def restore(self, key: str) -> None:
        await super().restore(key)
        await self._owner.commit()

    async def delete(self, key: str) -> None:
        if self._owner.durable:
            await self._owner.stored.delete(key)
        await super().delete(key)
