"""A tree in SQLite, with an emulated bash: in memory, or with `persist` in a file under home."""

from __future__ import annotations

import asyncio
from pathlib import Path

from codework_protocol.drivers import SqldbOptions
from codework_protocol.sandboxes import Closed

from ...store.trees import delete_tree_file
from ..driver import Record, Spec
from ..interface import Sandbox
from ..virtual.driver import VirtualDriver
from ..virtual.sandbox import VirtualSandbox
from ..virtual.sqldb import open_sqldb


class SqldbDriver(VirtualDriver):
    def _path(self, spec: Spec) -> Path:
        return self.home / "sqldb" / f"{spec.key}.db"

    def options_type(self) -> type[SqldbOptions]:
        return SqldbOptions

    async def create(self, spec: Spec) -> Sandbox:
        if not spec.options(SqldbOptions).persist:
            return await self._open(spec, None, new=True)
        await spec.save({})
        path = self._path(spec)
        path.parent.mkdir(mode=0o700, exist_ok=True)
        try:
            return await self._open(spec, path, new=True)
        except BaseException:
            delete_tree_file(path)
            raise

    async def adopt(self, spec: Spec, record: Record) -> Sandbox:
        return await self._open(spec, self._path(spec), new=False)

    async def discard(self, spec: Spec, record: Record) -> Closed:
        await asyncio.to_thread(delete_tree_file, self._path(spec))
        return Closed()

    async def _open(self, spec: Spec, path: Path | None, new: bool) -> Sandbox:
        if self.worker_pool is not None:
            return await self.worker_pool.open(spec, sqldb=True, path=path, new=new)
        sandbox = await open_sqldb(spec.limits, spec.params.env, path, new=new)
        if spec.origin and isinstance(source := spec.origin.sandbox, VirtualSandbox):
            try:
                await sandbox.copy_from(source, spec.origin.snapshot_key)
            except BaseException:
                await sandbox.close()
                raise
        return sandbox
