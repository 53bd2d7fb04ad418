"""The files and the snapshots of a sandbox that lives in a worker."""

from __future__ import annotations

import os
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING, cast

from codework_protocol.errors import Overloaded
from codework_protocol.files import Entry, Imported
from codework_protocol.snapshots import Diff

from .calls import OnOutput

if TYPE_CHECKING:
    from .proxy import WorkerSandbox


class WorkerFiles:
    __slots__ = ("_sandbox",)

    def __init__(self, sandbox: WorkerSandbox) -> None:
        self._sandbox = sandbox

    async def read(self, path: str, offset: int, length: int) -> tuple[bytes, int]:
        found = await self._sandbox.call("read_files", ("read", path, offset, length), "none")
        return cast(tuple[bytes, int], found)

    async def write(self, path: str, data: bytes, mode: int | None = None, append: bool = False) -> None:
        await self._sandbox.call("change_files", ("write", path, data, mode, append), "files")

    async def stat(self, path: str, follow: bool) -> Entry:
        return cast(Entry, await self._sandbox.call("read_files", ("stat", path, follow), "none"))

    async def entries(self, path: str, recursive: bool) -> list[Entry]:
        return cast(list[Entry], await self._sandbox.call("read_files", ("entries", path, recursive), "none"))

    async def entries_of(self, path: str, folders: Sequence[str]) -> list[Entry]:
        found = await self._sandbox.call("read_files", ("entries_of", path, folders), "none")
        return cast(list[Entry], found)

    async def contents_of(self, path: str, names: Sequence[str], most: int) -> dict[str, bytes]:
        found = await self._sandbox.call("read_files", ("contents_of", path, names, most), "none")
        return cast(dict[str, bytes], found)

    async def mkdir(self, path: str) -> None:
        await self._sandbox.call("change_files", ("mkdir", path), "files")

    async def remove(self, path: str, recursive: bool) -> None:
        await self._sandbox.call("change_files", ("remove", path, recursive), "files")

    async def move(self, path: str, to: str, overwrite: bool) -> None:
        await self._sandbox.call("change_files", ("move", path, to, overwrite), "files")

    async def unpack(self, path: str, archive: IO[bytes]) -> Imported:
        size = archive.seek(0, os.SEEK_END)
        return cast(Imported, await self._sandbox.call("unpack", (path, size), "files", archive=archive))

    async def pack(self, path: str, members: Sequence[str] | None, sink: IO[bytes]) -> None:
        await self._sandbox.call("pack", (path, members), "none", _into(sink))


class WorkerSnapshots:
    __slots__ = ("_sandbox",)

    def __init__(self, sandbox: WorkerSandbox) -> None:
        self._sandbox = sandbox

    async def take(self, key: str, restoring: str | None = None) -> None:
        await self._sandbox.call("take", (key, restoring), "none")

    async def restore(self, key: str) -> None:
        await self._sandbox.call("restore", (key,), "files")

    async def delete(self, key: str) -> None:
        with suppress(Overloaded):  # Nothing names it any more, so at worst it stays until the close.
            await self._sandbox.call("delete", (key,), "none")

    async def diff(self, since: str | None, until: str | None, folder: str | None) -> Diff:
        return cast(Diff, await self._sandbox.call("read_snapshots", ("diff", since, until, folder), "none"))

    async def pack(self, key: str, sink: IO[bytes]) -> None:
        await self._sandbox.call("pack_snapshot", (key,), "none", _into(sink))

    async def read(self, key: str, path: str, offset: int, length: int) -> tuple[bytes, int]:
        found = await self._sandbox.call("read_snapshots", ("read", key, path, offset, length), "none")
        return cast(tuple[bytes, int], found)

    async def known_paths(self) -> set[str]:
        return cast(set[str], await self._sandbox.call("read_snapshots", ("known_paths",), "none"))


def _into(sink: IO[bytes]) -> OnOutput:
    async def write(stream: str, data: bytes) -> None:
        sink.write(data)

    return write
