"""A file's version is the SHA-256 of its content, so it is the same on every driver and after a restart."""

from __future__ import annotations

import asyncio
import hashlib
import posixpath
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from functools import partial
from weakref import WeakValueDictionary

from codework_protocol.errors import FileChanged
from codework_protocol.files import ABSENT, path_to_wire

from ...slices import in_slices
from .entry import Entry

Read = Callable[[int, int], Awaitable[tuple[bytes, int]]]
"""From an offset and a length, the bytes and the size of the whole file."""

PIECE_BYTES = 4 * 1024 * 1024


async def version_of(data: bytes) -> str:
    digest = hashlib.sha256()
    await in_slices(digest.update, data)
    return digest.hexdigest()


async def read_version(read: Read) -> str:
    digest, offset = hashlib.sha256(), 0
    while True:
        data, _ = await read(offset, PIECE_BYTES)
        await in_slices(digest.update, data)
        if len(data) < PIECE_BYTES:
            return digest.hexdigest()
        offset += len(data)


class Turns:
    """Lets one call at a time change a path, so that none comes between another's check and its write."""

    def __init__(self) -> None:
        self._locks: WeakValueDictionary[tuple[str, str], asyncio.Lock] = WeakValueDictionary()

    @asynccontextmanager
    async def at(self, entry: Entry, path: str, if_version: str | None = None) -> AsyncIterator[None]:
        whole = posixpath.normpath(posixpath.join(entry.sandbox.workdir, path))
        async with self._locks.setdefault((entry.key, whole), asyncio.Lock()):
            if if_version is None:
                yield
                return
            async with entry.edit_turn:  # Also against edits, restores, and other names of the file.
                await _require_version(entry, path, if_version)
                yield


async def _require_version(entry: Entry, path: str, expected: str) -> None:
    try:
        found = await read_version(partial(entry.sandbox.files.read, path))
    except FileNotFoundError:
        found = ABSENT
    if found != expected:
        what = "exists" if expected == ABSENT else "is gone" if found == ABSENT else "has changed"
        raise FileChanged(
            f"{path_to_wire(path)} {what}, so nothing was written. Read it again.", version=found
        )
