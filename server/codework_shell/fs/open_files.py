"""Streams over what a path can name: a file, a named pipe, a folder or a device."""

from __future__ import annotations

import errno
import os
from stat import S_IFCHR, S_IRUSR, S_IWUSR

from ..stat import Stat
from ..streams import CHUNK, Pipe, PipeEnds, Stream, os_error
from .locks import Lockable
from .tree import Handle, Tree


class FileStream(Lockable):
    __slots__ = ("_access", "_append", "_handle", "_offset", "_tree")

    def __init__(self, tree: Tree, handle: Handle, access: int, append: bool) -> None:
        self._holders = 1
        self._tree, self._handle, self._access, self._append = tree, handle, access, append
        self._offset = 0
        self.lock = None

    def read(self, size: int = CHUNK) -> bytes:
        """Stops at a multiple of `FILE_CHUNK`, so it can return less than `size` before the end."""
        if not self._access & S_IRUSR:
            raise os_error(errno.EBADF)
        while True:
            offset = self._offset
            data = self._handle.node.read(offset, size)
            # Another reader may have moved the shared offset while stored content was loaded.
            if offset == self._offset:
                self._offset += len(data)
                return data

    def unread(self, data: bytes) -> None:
        self._offset -= len(data)

    def write(self, data: bytes) -> None:
        if not self._access & S_IWUSR:
            raise os_error(errno.EBADF)
        if data:
            self._offset = self._tree.write(self._handle, None if self._append else self._offset, data)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        offset += (0, self._offset, self._handle.node.size)[whence]
        if offset < 0:
            raise os_error(errno.EINVAL)
        self._offset = offset
        return offset

    def truncate(self, size: int) -> None:
        self._tree.truncate(self._handle, size)

    def stat(self) -> Stat:
        return self._handle.node.stat()

    def reopen(self, access: int, how: str) -> Stream:
        """As on Linux, it has an offset of its own, and `>` empties the file."""
        handle = self._handle
        if handle.node.mode & access != access:
            raise os_error(errno.EACCES)
        if how[0] == "w":
            self._tree.truncate(handle, 0)
        handle.holders += 1
        return FileStream(self._tree, handle, access, how[0] == "a")

    def _closed(self) -> None:
        if self.lock:
            self.unlock()
        self._tree.close(self._handle)


class PipeStream(PipeEnds):
    """One end of a named pipe, or both."""

    __slots__ = ("_handle", "_tree")

    def __init__(self, tree: Tree, handle: Handle, shared: Pipe, access: int) -> None:
        super().__init__(shared, access)
        self._tree, self._handle = tree, handle

    @classmethod
    def open(cls, tree: Tree, handle: Handle, access: int) -> PipeStream:
        """Waits until the other end has been opened too."""
        shared = handle.pipe = handle.pipe or Pipe()
        stream = cls(tree, handle, shared, access)
        try:
            shared.meet()
        except BaseException:
            stream.close()
            raise
        return stream

    def stat(self) -> Stat:
        return self._handle.node.stat()

    def _closed(self) -> None:
        super()._closed()
        self._tree.close(self._handle)


class FolderStream(Lockable):
    """As on Linux, a folder can be opened for reading, and then the read fails."""

    __slots__ = ("_stat",)

    def __init__(self, stat: Stat) -> None:
        self._holders = 1
        self._stat = stat
        self.lock = None

    def read(self, size: int = CHUNK) -> bytes:
        raise os_error(errno.EISDIR)

    def stat(self) -> Stat:
        return self._stat


class Device(Stream):
    __slots__ = ("name",)

    NAMES = ("full", "null", "random", "urandom", "zero")

    def __init__(self, name: str) -> None:
        self._holders = 1
        self.name = name

    def read(self, size: int = CHUNK) -> bytes:
        if self.name == "null":
            return b""
        size = min(size, CHUNK)
        return os.urandom(size) if self.name.endswith("random") else bytes(size)

    def write(self, data: bytes) -> None:
        if self.name == "full":
            raise os_error(errno.ENOSPC)

    def seek(self, offset: int, whence: int = os.SEEK_SET) -> int:
        return 0

    def stat(self) -> Stat:
        return Stat(S_IFCHR | 0o666, ino=2**40 + self.NAMES.index(self.name))
