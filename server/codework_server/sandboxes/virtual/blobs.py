"""Chunks of files that are rows of a database, read through a bounded cache.

Trees, snapshots and open files share a chunk by sharing its `Blob`, so a row is garbage exactly when
that object is gone.
"""

from __future__ import annotations

import errno
import os
import weakref
import zlib
from collections import OrderedDict
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codework_protocol.errors import StorageFailed
from codework_shell.fs.nodes import Stored
from codework_shell.runtime import notice, wait

if TYPE_CHECKING:
    from ...store.trees import TreeFile

READ_AHEAD = 16
"""Chunks that were written together tend to be read together, and each query is a thread hop."""
_ENTRY_OVERHEAD = 200

Key = tuple[object, int]


class Cache:
    def __init__(self, budget: int) -> None:
        self._room = budget
        self._chunks: OrderedDict[Key, bytes] = OrderedDict()

    def get(self, key: Key) -> bytes | None:
        data = self._chunks.get(key)
        if data is not None:
            self._chunks.move_to_end(key)
        return data

    def put(self, key: Key, data: bytes) -> None:
        self.drop(key)
        self._chunks[key] = data
        self._room -= len(data) + _ENTRY_OVERHEAD
        while self._room < 0:
            self.drop(next(iter(self._chunks)))

    def drop(self, key: Key) -> None:
        if (data := self._chunks.pop(key, None)) is not None:
            self._room += len(data) + _ENTRY_OVERHEAD


class Blob(Stored):
    __slots__ = ("__weakref__", "_blobs", "id")

    def __init__(self, blobs: Blobs, blob_id: int) -> None:
        self._blobs, self.id = blobs, blob_id

    def load(self) -> bytes:
        return self._blobs.load(self.id)


class Blobs:
    def __init__(self, file: TreeFile, cache: Cache) -> None:
        self._file, self._cache = file, cache
        self._name = object()
        self._alive: dict[int, weakref.ref[Blob]] = {}
        self._garbage: list[int] = []
        self.next_id = 1

    def __iter__(self) -> Iterator[int]:
        """The ids that are in use."""
        return iter(self._alive)

    def get(self, blob_id: int) -> Blob:
        known = self._alive.get(blob_id)
        blob = known() if known else None
        if blob is None:
            blob, garbage = Blob(self, blob_id), self._garbage
            self._alive[blob_id] = weakref.ref(blob, lambda _: garbage.append(blob_id))
        return blob

    def remember(self, blob_id: int, data: bytes) -> Blob:
        """For a chunk that has just been stored."""
        self._cache.put((self._name, blob_id), data)
        return self.get(blob_id)

    def take_garbage(self) -> list[int]:
        ids = self._garbage[:]
        del self._garbage[: len(ids)]
        for blob_id in ids:
            self._alive.pop(blob_id, None)
            self._cache.drop((self._name, blob_id))
        return ids

    def add_garbage(self, ids: list[int]) -> None:
        self._garbage += ids

    def load(self, blob_id: int) -> bytes:
        data = self._cache.get((self._name, blob_id))
        if data is not None:
            return data
        try:
            found = wait(self._file.blobs_from(blob_id, READ_AHEAD))
            rows = {
                each: data for each, data, crc in found if type(data) is bytes and zlib.crc32(data) == crc
            }
            if blob_id not in rows:
                raise StorageFailed(
                    "The sandbox's database is damaged: part of a file is missing or has changed."
                )
        except StorageFailed as error:
            notice(error.message)
            raise OSError(errno.EIO, os.strerror(errno.EIO)) from error
        for each, chunk in rows.items():
            self._cache.put((self._name, each), chunk)
        return bytes(rows[blob_id])

    def clear_cache(self) -> None:
        for blob_id in self._alive:
            self._cache.drop((self._name, blob_id))
