"""Hints of changes from the host's kernel, for a sandbox that works on the host's files."""

from __future__ import annotations

import asyncio
import ctypes
import errno
import os
import posixpath
import struct
from collections.abc import Sequence

_MODIFY, _ATTRIB, _CLOSE_WRITE, _MOVE, _CREATE, _DELETE = 0x2, 0x4, 0x8, 0xC0, 0x100, 0x200
_DELETE_SELF, _MOVE_SELF, _OVERFLOW, _IGNORED = 0x400, 0x800, 0x4000, 0x8000
_ONLY_FOLDER, _DONT_FOLLOW, _NOT_UNLINKED = 0x1000000, 0x2000000, 0x4000000
# A write through mmap shows only when its file is closed.
_CHANGES = _MODIFY | _ATTRIB | _CLOSE_WRITE | _MOVE | _CREATE | _DELETE | _DELETE_SELF | _MOVE_SELF
_EVENT = struct.Struct("iIII")
_READ_BYTES = 256 * 1024

_libc = ctypes.CDLL(None, use_errno=True)


class InotifyHints:
    """Events wait in the kernel until they are asked for, so a busy sandbox cannot keep the daemon busy."""

    def __init__(self, root: str, descriptor: int) -> None:
        self._root, self._descriptor = root, descriptor
        self._folders: dict[int, str] = {}

    @classmethod
    def open(cls, root: str) -> InotifyHints | None:
        """None on another system, past the user's limit of instances, and for a path through a link."""
        if not hasattr(_libc, "inotify_init1") or os.path.realpath(root) != root:
            return None
        descriptor = _libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC)
        return None if descriptor < 0 else cls(root, descriptor)

    async def cover(self, folders: Sequence[str]) -> bool:
        mask = _CHANGES | _ONLY_FOLDER | _DONT_FOLLOW | _NOT_UNLINKED
        for folder in folders:
            path = os.fsencode(posixpath.join(self._root, folder).rstrip("/"))
            if (number := _libc.inotify_add_watch(self._descriptor, path, mask)) >= 0:
                self._folders[number] = folder
            elif not folder or ctypes.get_errno() not in (errno.ENOENT, errno.ENOTDIR):
                return False
        return True

    async def next(self) -> set[str]:
        loop, readable = asyncio.get_running_loop(), asyncio.Event()
        loop.add_reader(self._descriptor, readable.set)
        try:
            await readable.wait()
        finally:
            loop.remove_reader(self._descriptor)
        return await asyncio.to_thread(self._paths, os.read(self._descriptor, _READ_BYTES))

    async def close(self) -> None:
        await asyncio.to_thread(os.close, self._descriptor)  # The kernel takes a while to let go.

    def _paths(self, events: bytes) -> set[str]:
        paths, at = set(), 0
        while at < len(events):
            number, mask, _, length = _EVENT.unpack_from(events, at)
            at += _EVENT.size + length
            name = os.fsdecode(events[at - length : at].rstrip(b"\0"))
            if mask & _OVERFLOW:
                return {""}
            folder = self._folders.pop(number, None) if mask & _IGNORED else self._folders.get(number)
            if folder is not None and (name or not folder):
                paths.add(posixpath.join(folder, name))
        return paths
