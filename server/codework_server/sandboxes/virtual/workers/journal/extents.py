"""The space in a journal. A log is a row of extents that double in size, up to a limit."""

from __future__ import annotations

import asyncio
import ctypes
import io
import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from heapq import heappop, heappush
from typing import TYPE_CHECKING

from codework_shell.runtime import tick

from ..layout import LARGEST, SMALLEST, locate, size_of
from ..messages import LogPlace

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer, WriteableBuffer

RESERVE_BYTES = 256 * 1024
"""Of disk, held back so that a removal can be recorded when the disk is full."""
_PUNCH_HOLE = 3
"""`FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE`."""


class Space:
    """Hands out extents, and gives the disk of those that stay free back to the system."""

    def __init__(self, descriptor: int, gaps: Iterable[tuple[int, int]], end: int) -> None:
        self.descriptor = descriptor
        self._end = end
        self._filled: defaultdict[int, list[int]] = defaultdict(list)
        """Free extents that still take up disk, by size."""
        self._holes: defaultdict[int, list[int]] = defaultdict(list)
        """The rest, as heaps: using the lowest first keeps the file short."""
        self.ran_out = False
        self._reserve: int | None = None
        self._trimming = asyncio.Lock()
        os.ftruncate(descriptor, min(end, os.fstat(descriptor).st_size))
        for start, stop in gaps:
            while start < stop:
                size = min(LARGEST, 1 << (stop - start).bit_length() - 1)
                self._filled[size].append(start)
                start += size

    def take(self, size: int) -> int:
        if filled := self._filled[size]:
            return filled.pop()
        if holes := self._holes[size]:
            return heappop(holes)
        self._end += size
        return self._end - size

    def free(self, extents: list[int], first: int = 0) -> None:
        """Frees a log's extents from the `first` on."""
        for index in range(first, len(extents)):
            self._filled[size_of(index)].append(extents[index])

    async def trim(self) -> None:
        async with self._trimming:
            freed = sorted((start, size) for size, starts in self._filled.items() for start in starts)
            if freed:
                self._filled.clear()
                await asyncio.to_thread(_punch, self.descriptor, freed)
                for start, size in freed:
                    heappush(self._holes[size], start)

    def hold_reserve(self) -> None:
        if self._reserve is None and sys.platform == "linux":
            start = self.take(RESERVE_BYTES)
            try:
                os.posix_fallocate(self.descriptor, start, RESERVE_BYTES)
                self._reserve = start
            except OSError:
                self._filled[RESERVE_BYTES].append(start)

    def spend_reserve(self) -> None:
        if self._reserve is not None:
            self._filled[RESERVE_BYTES].append(self._reserve)
            self._reserve = None


def _runs(extents: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Joins neighbours, though not into a run so long that writers would wait for its removal."""
    start = length = 0
    for offset, size in extents:
        if offset != start + length or length >= 16 * LARGEST:
            if length:
                yield start, length
            start, length = offset, 0
        length += size
    yield start, length


def _punch(descriptor: int, extents: list[tuple[int, int]]) -> None:
    """Where the system cannot, the extents keep their disk until they are used again."""
    with suppress(AttributeError):
        fallocate = ctypes.CDLL(None).fallocate
        for start, length in _runs(extents):
            fallocate(descriptor, _PUNCH_HOLE, ctypes.c_int64(start), ctypes.c_int64(length))


class Log:
    """A family's records, as one stream of bytes."""

    __slots__ = ("_space", "extents", "length")

    def __init__(self, space: Space, place: LogPlace | None = None) -> None:
        self._space = space
        self.extents: list[int] = place.extents if place else []
        self.length = place.length if place else 0

    def write(self, data: ReadableBuffer, /) -> None:
        rest = memoryview(data)
        while rest:
            index, offset, room = locate(self.length)
            if index == len(self.extents):
                self.extents.append(self._space.take(size_of(index)))
            written = os.pwrite(self._space.descriptor, rest[:room], self.extents[index] + offset)
            self.length += written
            rest = rest[written:]
        tick()

    def cut(self, length: int, extents: int) -> None:
        """Goes back to an earlier length and count of extents."""
        self._space.free(self.extents, extents)
        del self.extents[extents:]
        self.length = length


class _RawReader(io.RawIOBase):
    def __init__(self, place: LogPlace) -> None:
        self._place, self._position = place, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        journal, extents, length = self._place
        if self._position == length:
            return 0
        tick()
        index, offset, room = locate(self._position)
        part = memoryview(buffer)[: min(room, length - self._position)]
        count = os.preadv(journal, [part], extents[index] + offset)
        self._position += count
        return count


def open_log(place: LogPlace) -> io.BufferedReader:
    return io.BufferedReader(_RawReader(place), 8 * SMALLEST)
