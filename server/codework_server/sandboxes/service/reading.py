"""Where a file's bytes come from, now or at a snapshot, and how a large one is read in pieces."""

from __future__ import annotations

import asyncio
import errno
import os
import posixpath
from collections.abc import AsyncIterator, Awaitable, Callable
from dataclasses import dataclass
from functools import partial
from typing import IO

from codework_protocol.errors import FileChanged

from ..interface import ReadsSnapshots, Snapshots
from .entry import Entry
from .versions import PIECE_BYTES, Read


def reader(entry: Entry, path: str, snapshot_id: str | None) -> Read:
    if snapshot_id is None:
        return partial(entry.sandbox.files.read, path)
    snapshots, key = entry.snapshot_store(), entry.find_snapshot(snapshot_id).key
    if isinstance(snapshots, ReadsSnapshots):
        return partial(snapshots.read, key, path)
    workdir = entry.sandbox.workdir
    return partial(_read_packed, snapshots, key, posixpath.relpath(posixpath.join(workdir, path), workdir))


async def _read_packed(
    snapshots: Snapshots, key: str, name: str, offset: int, length: int
) -> tuple[bytes, int]:
    import tarfile  # Here, because it is slow to load and few calls need it.

    from ..archives import spool

    def read(archive: IO[bytes]) -> tuple[bytes, int]:
        archive.seek(0)
        with tarfile.open(fileobj=archive, mode="r:") as members:
            for member in members:
                if member.isfile() and posixpath.normpath(member.name) == name:
                    archive.seek(member.offset_data + min(offset, member.size))
                    return archive.read(max(0, min(length, member.size - offset))), member.size
        raise OSError(errno.ENOENT, os.strerror(errno.ENOENT))

    with spool() as archive:
        await snapshots.pack(key, archive)
        return await asyncio.to_thread(read, archive)


@dataclass(frozen=True, slots=True)
class OpenFile:
    size: int
    whole: bytes | None
    """If it is no more than one piece."""
    read: Read
    is_unchanged: Callable[[], Awaitable[bool]]

    @classmethod
    async def open(cls, entry: Entry, path: str, snapshot_id: str | None) -> OpenFile:
        describe = partial(entry.sandbox.files.stat, path, True)
        before, read = None if snapshot_id else await describe(), reader(entry, path, snapshot_id)

        async def is_unchanged() -> bool:
            return before is None or before == await describe()

        data, size = await read(0, PIECE_BYTES if before is None or before.size < PIECE_BYTES else 0)
        if size < PIECE_BYTES and (before is None or before.size < PIECE_BYTES):
            return cls(len(data), data, read, is_unchanged)
        return cls(size, None, read, is_unchanged)

    async def pieces(self, start: int, stop: int) -> AsyncIterator[bytes]:
        """The last is held back unless all of them are of the same content."""
        if self.whole is not None:
            yield self.whole[start:stop]
            return
        for offset in range(start, stop, PIECE_BYTES):
            data, _ = await self.read(offset, length := min(PIECE_BYTES, stop - offset))
            if len(data) < length or (offset + length == stop and not await self.is_unchanged()):
                raise FileChanged("The file changed while it was read.")
            yield data
