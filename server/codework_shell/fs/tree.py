"""A tree of files with POSIX rules, for one unprivileged user who owns everything in it.

Each operation is atomic: one that must wait for stored content does so before it changes anything.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from errno import (
    EACCES,
    EBUSY,
    EEXIST,
    EINVAL,
    EISDIR,
    ENAMETOOLONG,
    ENOENT,
    ENOSPC,
    ENOTDIR,
    ENOTEMPTY,
)
from os import strerror
from stat import S_IFDIR, S_IFIFO, S_IFLNK, S_IFMT, S_IFREG, S_IRUSR, S_IWUSR, S_IXUSR
from time import time_ns

from ..limits import Limits
from ..runtime import notice
from ..runtime.total import total
from ..streams import FILE_CHUNK, Pipe, os_error
from .locks import Lock
from .nodes import ROOT, File, Folder, Link, Node
from .paths import Paths, Place
from .table import PAGE_BITS, Image, Table
from .weights import NODE_BYTES

LINK_MAX = 4096


class TreeFull(OSError):
    """A full disk to a script. `limit` says which quota it was."""

    def __init__(self, limit: str | None = None) -> None:
        """With no name, it is the limit of all sandboxes together."""
        super().__init__(ENOSPC, strerror(ENOSPC))
        self.limit = f"virtual tree limit exceeded ({limit})" if limit else total.describe()
        notice(self.limit)


class Handle:
    """A file that is open. It outlives its name."""

    __slots__ = ("holders", "linked", "node", "pipe")

    def __init__(self, node: File) -> None:
        self.node = node
        self.holders = 0
        self.linked = True
        self.pipe: Pipe | None = None
        """Of a named pipe. What it holds is gone when the last holder closes it."""


class Tree:
    """Paths are absolute. Failures are `OSError`, with the errno that Linux would give."""

    __slots__ = (
        "_handles",
        "_overwritten",
        "_unlinked_bytes",
        "ceiling",
        "limits",
        "locks",
        "on_write",
        "paths",
        "table",
    )

    def __init__(self, limits: Limits, image: Image | None = None) -> None:
        self.limits = limits
        self.ceiling: tuple[int, str] | None = None
        """A size that it may not grow past for now, and what to call that limit."""
        self.table = Table(image or Image.of([Folder(S_IFDIR | 0o755, time_ns())]))
        self.on_write: Callable[[int], None] | None = None
        """Told the size of each write once it is whole. It may suspend the writer."""
        self._handles: dict[int, Handle] = {}
        self.locks: dict[int, Lock] = {}
        self.paths = Paths(self.table)
        self._unlinked_bytes = self._overwritten = 0

    def used_bytes(self) -> int:
        return self.table.size + self._unlinked_bytes

    def footprint(self) -> int:
        """Rises by what a change may take in memory. So does overwriting a hole or a shared chunk."""
        return self.table.size + self._unlinked_bytes + self._overwritten + self.table.entries * NODE_BYTES

    def snapshot(self) -> Image:
        return self.table.freeze()

    def restore(self, image: Image) -> None:
        """Files that are open stay so, as if they had been deleted."""
        for handle in list(self._handles.values()):
            self._detach(handle)
        self.table.load(image)
        self.paths.forget()

    # Names

    def find(self, path: str, follow: bool = True) -> Node:
        wants_folder = path.endswith("/")
        node = self.paths.locate(path, follow or wants_folder)[2]
        if node is None:
            raise os_error(ENOENT, path)
        if wants_folder and type(node) is not Folder:
            raise os_error(ENOTDIR, path)
        return node

    def path_of(self, node: Node) -> str:
        names = []
        while node.ino != ROOT:
            names.append(node.name)
            node = self.node(node.parent)
        return "/" + "/".join(reversed(names))

    def node(self, ino: int) -> Node:
        return self.table.pages[ino >> PAGE_BITS][ino]

    def readable_folder(self, path: str) -> Folder:
        folder = self.find(path)
        if not isinstance(folder, Folder):
            raise os_error(ENOTDIR, path)
        if not folder.mode & S_IRUSR:
            raise os_error(EACCES, path)
        return folder

    def mkdir(self, path: str, mode: int) -> None:
        self._create(self.paths.locate(path, False), Folder(S_IFDIR | mode, time_ns()), path)

    def mkfifo(self, path: str, mode: int) -> None:
        self._create_named(path, File(S_IFIFO | mode, time_ns()))

    def symlink(self, target: str, path: str) -> None:
        if not target or len(target) >= LINK_MAX:
            raise os_error(ENAMETOOLONG if target else ENOENT, path)
        self._create_named(path, Link(S_IFLNK | 0o777, time_ns(), target))

    def _create_named(self, path: str, node: Node) -> None:
        place = self.paths.locate(path, False)
        if place[2] is None and path.endswith("/"):
            raise os_error(ENOENT, path)
        self._create(place, node, path)

    def unlink(self, path: str) -> None:
        folder, name, node = self.paths.locate(path, False)
        if node is None:
            raise os_error(ENOENT, path)
        if isinstance(node, Folder) or path.endswith("/"):
            raise os_error(EISDIR if isinstance(node, Folder) else ENOTDIR, path)
        _require_writable(folder, path)
        self._remove(folder, name, node)

    def rmdir(self, path: str) -> None:
        folder, name, node = self.paths.locate(path, False)
        if node is None:
            raise os_error(ENOENT, path)
        if name in (".", ".."):
            raise os_error(ENOTEMPTY if name == ".." else EINVAL if path.strip("/") else EBUSY, path)
        _require_writable(folder, path)
        if not isinstance(node, Folder):
            raise os_error(ENOTDIR, path)
        if node.entries:
            raise os_error(ENOTEMPTY, path)
        self._remove(folder, name, node)

    def rename(self, source: str, target: str) -> None:
        old_folder, old_name, node = self.paths.locate(source, False)
        new_folder, new_name, replaced = self.paths.locate(target, False)
        if old_name in (".", "..") or new_name in (".", ".."):
            raise os_error(EBUSY, source)
        if node is None:
            raise os_error(ENOENT, source)
        if not isinstance(node, Folder) and (source.endswith("/") or target.endswith("/")):
            raise os_error(ENOTDIR, source)
        if replaced is node:
            return
        if self._contains(node, new_folder):
            raise os_error(EINVAL, target)
        if replaced is not None and self._contains(replaced, old_folder):
            raise os_error(ENOTEMPTY, target)
        _require_writable(old_folder, source)
        _require_writable(new_folder, target)
        if replaced is not None:
            if isinstance(replaced, Folder) != isinstance(node, Folder):
                raise os_error(ENOTDIR if isinstance(node, Folder) else EISDIR, target)
            if isinstance(replaced, Folder) and replaced.entries:
                raise os_error(ENOTEMPTY, target)
            self._remove(new_folder, new_name, replaced)
        if isinstance(node, Folder):
            self.paths.forget()
        self._leave(old_folder.ino, old_name, node)
        node = self._own(node)
        node.ctime = time_ns()
        self._enter(new_folder.ino, new_name, node)

    def chmod(self, path: str, mode: int) -> None:
        node = self._own(self.find(path))
        if isinstance(node, Folder) and not mode & S_IXUSR:
            self.paths.forget()
        node.mode, node.ctime = S_IFMT(node.mode) | mode & 0o7777, time_ns()

    def utime(self, path: str, atime: int | None, mtime: int | None, follow: bool = True) -> None:
        node = self._own(self.find(path, follow))
        node.ctime = time_ns()
        # Clamped to what a stored tree can hold, as a real filesystem clamps.
        if atime is not None:
            node.atime = max(-(2**63), min(atime, 2**63 - 1))
        if mtime is not None:
            node.mtime = max(-(2**63), min(mtime, 2**63 - 1))

    def _contains(self, ancestor: Node, node: Node) -> bool:
        while node.ino != ancestor.ino:
            if node.ino == ROOT:
                return False
            node = self.node(node.parent)
        return True

    def _own(self, node: Node) -> Node:
        node = self.table.own(node)
        if (handle := self._handles.get(node.ino)) and isinstance(node, File):
            handle.node = node
        return node

    def _create(self, place: Place, node: Node, path: str) -> None:
        folder, name, existing = place
        if existing is not None:
            raise os_error(EEXIST, path)
        _require_writable(folder, path)
        if self.table.entries >= self.limits.tree_entries:
            raise TreeFull(f"treeEntries: {self.limits.tree_entries}")
        if not total.can_store(NODE_BYTES):
            raise TreeFull
        self.table.add(node)
        self._enter(folder.ino, name, node)

    def _changed_folder(self, ino: int) -> Folder:
        folder = self.table.own(self.node(ino))
        assert isinstance(folder, Folder)
        folder.mtime = folder.ctime = time_ns()
        return folder

    def _enter(self, parent: int, name: str, node: Node) -> None:
        folder = self._changed_folder(parent)
        folder.entries[name] = node.ino
        folder.subfolders += isinstance(node, Folder)
        node.parent, node.name = parent, name

    def _leave(self, parent: int, name: str, node: Node) -> None:
        folder = self._changed_folder(parent)
        del folder.entries[name]
        folder.subfolders -= isinstance(node, Folder)

    def _remove(self, folder: Folder, name: str, node: Node) -> None:
        self._leave(folder.ino, name, node)
        self.table.drop(node.ino)
        if isinstance(node, File):
            self.table.size -= node.size
            if handle := self._handles.get(node.ino):
                self._detach(handle)

    def _detach(self, handle: Handle) -> None:
        del self._handles[handle.node.ino]
        handle.node, handle.linked = handle.node.copy(), False
        self._unlinked_bytes += handle.node.size

    # Content

    def open(self, path: str, access: int, create: int | None = None, exclusive: bool = False) -> Handle:
        """`access` holds `S_IRUSR`, `S_IWUSR` or both. `create` is the mode of a file that is missing."""
        place = self.paths.locate(path, not exclusive and (create is None or not path.endswith("/")))
        node = place[2]
        if create is not None and path.endswith("/"):
            raise os_error(EISDIR, path)
        if create is not None and (node is None or exclusive):
            node = File(S_IFREG | create, time_ns())
            self._create(place, node, path)
        elif node is None:
            raise os_error(ENOENT, path)
        elif not isinstance(node, File):
            raise os_error(EISDIR, path)
        elif path.endswith("/"):
            raise os_error(ENOTDIR, path)
        elif node.mode & access != access:
            raise os_error(EACCES, path)
        handle = self._handles.get(node.ino)
        if handle is None:
            handle = self._handles[node.ino] = Handle(node)
        handle.holders += 1
        return handle

    def close(self, handle: Handle) -> None:
        handle.holders -= 1
        if handle.holders:
            return
        if handle.linked:
            del self._handles[handle.node.ino]
        else:
            self._unlinked_bytes -= handle.node.size

    def write(self, handle: Handle, offset: int | None, data: bytes) -> int:
        """Writes all of the data or none, at the end if `offset` is None. Returns where it ended."""
        while True:
            start = handle.node.size if offset is None else offset
            if self._in_memory(handle, start, start + len(data)):
                break
        end = start + len(data)
        size = handle.node.size
        self._reserve(handle, max(end, size), len(data)).write(start, data)
        if start < size:
            self._overwritten += min(end, size) - start
        if self.on_write:
            self.on_write(len(data))
        return end

    def truncate(self, handle: Handle, size: int) -> None:
        while not self._in_memory(handle, size):
            pass
        self._reserve(handle, size, max(0, size - handle.node.size) // FILE_CHUNK * 8).resize(size)

    def _in_memory(self, handle: Handle, *offsets: int) -> bool:
        """Loads a chunk that a change needs. That can let others run, so then ask again."""
        missing = handle.node.stored_at(*offsets)
        if missing is None:
            return True
        index, stored = missing
        data = stored.load()
        if handle.node.chunks[index : index + 1] == [stored]:
            if handle.linked:
                handle.node = self.table.own(handle.node)
            handle.node.chunks[index] = data
        return False

    def _reserve(self, handle: Handle, size: int, fresh: int) -> File:
        """Accounts for a file's new size and for `fresh` bytes of memory, and returns the file to change."""
        if handle.node.is_pipe:
            raise os_error(EINVAL)
        growth = size - handle.node.size
        if growth > 0 and self.used_bytes() + growth > self.limits.tree_bytes:
            raise TreeFull(f"treeBytes: {self.limits.tree_bytes}")
        if growth > 0 and self.ceiling and self.used_bytes() + growth > self.ceiling[0]:
            raise TreeFull(self.ceiling[1])
        if fresh > 0 and not total.can_store(fresh):
            raise TreeFull
        if handle.linked:
            handle.node = self.table.own(handle.node)
            self.table.size += growth
        else:
            self._unlinked_bytes += growth
        node = handle.node
        node.mtime = node.ctime = time_ns()
        return node

    def replace_content(self, handle: Handle, data: bytes) -> None:
        """Swaps all of a file's content in one step: if it does not fit, the file stays as it was."""
        node = self._reserve(handle, len(data), len(data) - handle.node.size)
        node.resize(0)
        node.write(0, data)
        if self.on_write:
            self.on_write(len(data))

    def replace_chunks(self, handle: Handle, size: int, changed: Mapping[int, bytes]) -> None:
        """Swaps whole chunks, by index, in one step. Each chunk that is new or of a new length is given."""
        node = self._reserve(handle, size, size - handle.node.size)
        count = -(-size // FILE_CHUNK)
        node.chunks[count:] = [b""] * (count - len(node.chunks))
        for index, chunk in changed.items():
            node.chunks[index] = chunk
        node.size = size
        if self.on_write:
            self.on_write(sum(map(len, changed.values())))


def _require_writable(folder: Folder, path: str) -> None:
    if not folder.mode & S_IWUSR:
        raise os_error(EACCES, path)
