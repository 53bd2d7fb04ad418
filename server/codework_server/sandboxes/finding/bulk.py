"""Reads of many paths, for a driver that can only do one at a time."""

from __future__ import annotations

import posixpath
from collections.abc import Sequence
from contextlib import suppress

from codework_protocol.files import Entry

from ..interface import FileAccess, ReadsInBulk


def in_bulk(files: FileAccess) -> ReadsInBulk:
    return files if isinstance(files, ReadsInBulk) else OneByOne(files)


class OneByOne:
    def __init__(self, files: FileAccess) -> None:
        self._files = files

    async def entries_of(self, path: str, folders: Sequence[str]) -> list[Entry]:
        found = []
        for folder in folders:
            with suppress(OSError):
                for entry in await self._files.entries(posixpath.join(path, folder), False):
                    entry.path = posixpath.join(folder, entry.path)
                    found.append(entry)
        return found

    async def contents_of(self, path: str, names: Sequence[str], most: int) -> dict[str, bytes]:
        found = {}
        for name in names:
            with suppress(OSError):
                data, size = await self._files.read(posixpath.join(path, name), 0, most)
                if size <= most:
                    found[name], most = data, most - size
        return found
