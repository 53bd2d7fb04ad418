"""Files, folders and symbolic links. There are no hard links, so a node has one parent and one name."""

from __future__ import annotations

from abc import ABC, abstractmethod
from stat import S_ISFIFO
from typing import Self

from ..stat import Stat
from ..streams import FILE_CHUNK

FOLDER_SIZE = 4096
ROOT = 1
_ZEROS = bytes(FILE_CHUNK)


class Stored(ABC):
    """A chunk of a file that is kept outside memory."""

    __slots__ = ()

    @abstractmethod
    def load(self) -> bytes:
        """May suspend the calling task."""


Chunk = bytes | bytearray | Stored


class Node:
    __slots__ = ("atime", "ctime", "ino", "mode", "mtime", "name", "owner", "parent")

    def __init__(self, mode: int, now: int) -> None:
        self.mode = mode
        self.mtime = self.atime = self.ctime = now
        self.ino = self.parent = ROOT
        self.name = ""
        self.owner: object = None
        """The one table that may change this node in place. Any other copies it first."""

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin.mode, twin.ino, twin.parent, twin.name = self.mode, self.ino, self.parent, self.name
        twin.mtime, twin.atime, twin.ctime, twin.owner = self.mtime, self.atime, self.ctime, None
        return twin

    def stat(self) -> Stat:
        raise NotImplementedError


class Link(Node):
    __slots__ = ("target",)

    def __init__(self, mode: int, now: int, target: str) -> None:
        super().__init__(mode, now)
        self.target = target

    def copy(self) -> Self:
        twin = super().copy()
        twin.target = self.target
        return twin

    def stat(self) -> Stat:
        size = len(self.target.encode("utf-8", "surrogateescape"))
        return Stat(self.mode, size, self.ino, 1, self.mtime, self.atime, self.ctime)


class Folder(Node):
    __slots__ = ("entries", "subfolders")

    def __init__(self, mode: int, now: int) -> None:
        super().__init__(mode, now)
        self.entries: dict[str, int] = {}
        self.subfolders = 0

    def copy(self) -> Self:
        twin = super().copy()
        twin.entries, twin.subfolders = self.entries.copy(), self.subfolders
        return twin

    def stat(self) -> Stat:
        links = 2 + self.subfolders
        return Stat(self.mode, FOLDER_SIZE, self.ino, links, self.mtime, self.atime, self.ctime)


class File(Node):
    """Every chunk but the last holds exactly `FILE_CHUNK` bytes. Only the last can be a `bytearray`.

    A named pipe is a file of that type, and stays empty.
    """

    __slots__ = ("chunks", "size")

    def __init__(self, mode: int, now: int) -> None:
        super().__init__(mode, now)
        self.chunks: list[Chunk] = []
        self.size = 0

    def copy(self) -> Self:
        twin = super().copy()
        twin.chunks, twin.size = self.chunks.copy(), self.size
        twin.seal()
        return twin

    def stat(self) -> Stat:
        # Every walk asks this of every file, and calling the class takes twice as long.
        return tuple.__new__(Stat, (self.mode, self.size, self.ino, 1, self.mtime, self.atime, self.ctime))

    @property
    def is_pipe(self) -> bool:
        return S_ISFIFO(self.mode)

    def seal(self) -> None:
        """Makes the last chunk immutable, so that it can be shared."""
        if self.chunks and isinstance(last := self.chunks[-1], bytearray):
            self.chunks[-1] = bytes(last)

    def read(self, offset: int, size: int) -> bytes:
        """Reads no further than the end of the chunk."""
        if offset >= self.size:
            return b""
        index, start = divmod(offset, FILE_CHUNK)
        chunk = self.chunks[index]
        if type(chunk) is bytes:
            return chunk[start : start + size]
        return bytes((chunk.load() if isinstance(chunk, Stored) else chunk)[start : start + size])

    def stored_at(self, *offsets: int) -> tuple[int, Stored] | None:
        """A chunk that a change at one of these offsets would cut through, if it is not in memory."""
        for offset in offsets:
            index, start = divmod(min(offset, self.size), FILE_CHUNK)
            if start and isinstance(chunk := self.chunks[index], Stored):
                return index, chunk
        return None

    def write(self, offset: int, data: bytes) -> None:
        """The chunks at both ends of the range must be in memory."""
        if offset > self.size:
            self.resize(offset)
        chunks, done = self.chunks, 0
        while done < len(data):
            index, start = divmod(offset + done, FILE_CHUNK)
            part = data[done : done + FILE_CHUNK - start]
            done += len(part)
            if index == len(chunks):
                chunks.append(part)
            elif not start and len(part) >= min(FILE_CHUNK, self.size - index * FILE_CHUNK):
                chunks[index] = part
            else:
                self._patch(index, start, part)
        self.size = max(self.size, offset + len(data))

    def _patch(self, index: int, start: int, part: bytes) -> None:
        chunk = self.chunks[index]
        assert not isinstance(chunk, Stored)
        buffer = chunk if isinstance(chunk, bytearray) else bytearray(chunk)
        buffer[start : start + len(part)] = part
        self.chunks[index] = bytes(buffer) if len(buffer) == FILE_CHUNK else buffer

    def resize(self, size: int) -> None:
        """The chunk at the shorter of the two lengths must be in memory."""
        whole, rest = divmod(size, FILE_CHUNK)
        if size < self.size:
            del self.chunks[whole + bool(rest) :]
            if rest:
                last = self.chunks[whole]
                assert not isinstance(last, Stored)
                self.chunks[whole] = bytes(last[:rest])
        elif size > self.size:
            index, used = divmod(self.size, FILE_CHUNK)
            if used:
                self._patch(index, used, _ZEROS[: min(FILE_CHUNK - used, size - self.size)])
            self.chunks += [_ZEROS] * (whole - len(self.chunks))
            if rest and len(self.chunks) == whole:
                self.chunks.append(_ZEROS[:rest])
        self.size = size
