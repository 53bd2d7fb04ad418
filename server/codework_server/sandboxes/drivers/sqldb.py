"""A tree in SQLite, with an emulated bash: in memory, or with `persist` in a file under home."""

from __future__ import annotations

import asyncio
import errno
import os
from pathlib import Path

from codework_protocol.base import Params
from codework_protocol.errors import StorageFailed
from codework_protocol.sandboxes import Closed
from codework_shell.fs import Image
from codework_shell.runtime import wait

from ...config import Config
from ...store.trees import LIVE
from ...tasks import Tasks
from ..driver import ISOLATED, SNAPSHOTS, VIRTUAL, Driver, Record, Spec
from ..interface import Sandbox
from ..virtual.blobs import Cache
from ..virtual.sandbox import VirtualSandbox, new_tree
from ..virtual.snapshots import START, VirtualSnapshots
from ..virtual.stored_tree import StoredTree

CACHE_BYTES = 64 * 1024 * 1024
"""Shared by all the driver's sandboxes."""
SPILL_BYTES = 16 * 1024 * 1024
"""A command that writes more than this is committed as it goes."""


class Options(Params):
    persist: bool = False


class SqldbDriver(Driver):
    capabilities = frozenset({VIRTUAL, ISOLATED, SNAPSHOTS})

    def __init__(self, home: Path, config: Config) -> None:
        super().__init__(home, config)
        self._cache = Cache(CACHE_BYTES)

    def _path(self, spec: Spec) -> Path:
        return self.home / "sqldb" / f"{spec.key}.db"

    def forks(self, source: Sandbox) -> bool:
        return isinstance(source, VirtualSandbox)

    async def create(self, spec: Spec) -> Sandbox:
        if not spec.options(Options).persist:
            return await self._open(spec, None)
        await spec.save({})
        path = self._path(spec)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        try:
            return await self._open(spec, path)
        except BaseException:
            _delete(path)
            raise

    async def adopt(self, spec: Spec, record: Record) -> Sandbox:
        path = self._path(spec)
        if not path.exists() or not path.stat().st_size:
            raise StorageFailed(
                f"The files of the sandbox {spec.sandbox_id!r} were in {path}, which is missing or empty. "
                "Put it back, or close the sandbox."
            )
        return await self._open(spec, path)

    async def discard(self, spec: Spec, record: Record) -> Closed:
        await asyncio.to_thread(_delete, self._path(spec))
        return Closed()

    async def _open(self, spec: Spec, path: Path | None) -> Sandbox:
        stored = await StoredTree.open(path, self._cache)
        try:
            sandbox = SqldbSandbox(spec, path, stored, await stored.load())
            if spec.origin and isinstance(source := spec.origin.sandbox, VirtualSandbox):
                await sandbox.copy_from(source, spec.origin.snapshot_key)
            await sandbox.commit()
        except BaseException:
            await stored.close()
            raise
        return sandbox


class SqldbSandbox(VirtualSandbox):
    def __init__(self, spec: Spec, path: Path | None, stored: StoredTree, images: dict[str, Image]) -> None:
        live = images.pop(LIVE, None)
        super().__init__(new_tree(spec.limits, live), spec.params.env)
        self.durable = self.persistent = path is not None
        self.stored = stored
        self.snapshots = StoredSnapshots(self, images, new_tree(spec.limits).snapshot())
        self._path = path
        self._commits = Tasks()
        self._unsaved_bytes = 0
        self.tree.table.changed = set() if live else {node.ino for node in self.tree.snapshot().nodes()}
        self.tree.on_write = self._wrote
        self.shell.on_late_change = self._commit_soon

    async def commit(self) -> None:
        self._unsaved_bytes = 0
        if self.tree.table.changed or self.stored.busy:
            await asyncio.shield(self._commits.start(self.stored.commit(self.tree.table), awaited=True))

    def _commit_soon(self) -> None:
        self._commits.start(self.commit())

    def _wrote(self, size: int) -> None:
        self._unsaved_bytes += size
        if self._unsaved_bytes > SPILL_BYTES:
            try:
                wait(self.commit())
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
            await asyncio.to_thread(_delete, self._path)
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
        self.images[key] = await asyncio.shield(self._owner.stored.commit(self._owner.tree.table, key))

    async def restore(self, key: str) -> None:
        await super().restore(key)
        await self._owner.commit()

    async def delete(self, key: str) -> None:
        await self._owner.stored.delete(key)
        await super().delete(key)


def _delete(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
