"""One process's view of a tree: its directory, its umask and its descriptors."""

from __future__ import annotations

import errno
import posixpath
from collections.abc import Iterator
from contextlib import contextmanager
from stat import S_IFDIR, S_IRUSR, S_IWUSR, S_IXUSR

from ..runtime import require, tick
from ..stat import Stat
from ..streams import Stream, os_error
from .nodes import File, Folder, Link, Node
from .open_files import Device, FileStream, FolderStream, PipeStream
from .tree import Tree

_STANDARD = {"stdin": 0, "stdout": 1, "stderr": 2}
_DESCRIPTORS = "/dev/fd"
_DESCRIPTORS_STAT = Stat(S_IFDIR | 0o500, ino=2**41, nlink=2)
_ACCESS = {"r": S_IRUSR, "w": S_IWUSR, "a": S_IWUSR, "x": S_IWUSR, "c": S_IWUSR}


class _Resolved(str):
    """A path that knows its node. As a current directory, it follows that folder when it is moved."""

    ino: int
    generation: int


class Files:
    """Calls like those of `os`, which raise `OSError` alike.

    Two things exist without being listed, and only by their absolute paths: the devices in `/dev`
    with the folder `/dev/fd`, and `/tmp`, which is made when it is first named.
    """

    __slots__ = ("_cwd", "fds", "tree", "umask")

    def __init__(
        self, tree: Tree, cwd: str = "/", umask: int = 0o022, fds: dict[int, Stream] | None = None
    ) -> None:
        self.tree = tree
        self._cwd = cwd
        self.umask = umask
        self.fds = {} if fds is None else fds
        """What `/dev/fd/N` and `/dev/stdin` open."""

    def fork(self, streams: dict[int, Stream] | None = None) -> Files:
        """The view of a child process. It takes over `streams`, and holds the other descriptors too."""
        fds = dict(streams) if streams else {}
        for fd, stream in self.fds.items():
            if fd not in fds:
                fds[fd] = stream.retain()
        return Files(self.tree, self._cwd, self.umask, fds)

    def lend(self, streams: dict[int, Stream]) -> Files:
        """Like `fork`, for a child that this process waits for. It holds nothing, and is never closed."""
        return Files(self.tree, self._cwd, self.umask, self.fds | streams)

    def close(self) -> None:
        fds = self.fds
        while fds:
            fds.popitem()[1].close()

    @property
    def cwd(self) -> str:
        cwd = self._cwd
        if type(cwd) is not _Resolved or cwd.generation == self.tree.paths.generation:
            return cwd
        if folder := self.tree.table.get(cwd.ino):
            self._cwd = self._resolved(folder)
        return self._cwd

    @cwd.setter
    def cwd(self, resolved: str) -> None:
        self._cwd = resolved

    def _resolved(self, node: Node) -> str:
        path = _Resolved(self.tree.path_of(node))
        path.ino, path.generation = node.ino, self.tree.paths.generation
        return path

    def absolute(self, path: str) -> str:
        """The path from the root, with nothing resolved."""
        if not path:
            raise os_error(errno.ENOENT, path)
        if path[0] != "/":
            return "/" + path if (cwd := self.cwd) == "/" else f"{cwd}/{path}"
        if (
            path.startswith("/tmp")
            and path[4:5] in ("", "/")
            and self.tree.paths.locate("/tmp", False)[2] is None
        ):
            self.tree.mkdir("/tmp", 0o1777)
        return path

    def _device(self, path: str) -> Stream | None:
        name = path[5:]
        if name in Device.NAMES:
            return Device(name)
        if name.rstrip("/") in ("fd", "fd/."):
            return FolderStream(_DESCRIPTORS_STAT)
        if name == "tty":
            raise os_error(errno.ENXIO, path)
        number = name[3:]
        if name.startswith("fd/") and number.isascii() and number.isdigit() and len(number) < 10:
            fd = int(number)
        elif name in _STANDARD:
            fd = _STANDARD[name]
        else:
            return None
        if fd not in self.fds:
            raise os_error(errno.ENOENT, path)
        return self.fds[fd]

    def _from_descriptors(self, path: str) -> str:
        """A path as it is seen from `/dev/fd`, which the tree does not hold."""
        return path and posixpath.normpath(posixpath.join(_DESCRIPTORS, path))

    def _names_descriptors(self, path: str) -> bool:
        path = self._from_descriptors(path) if self._cwd == _DESCRIPTORS else path
        return path.startswith(_DESCRIPTORS) and posixpath.normpath(path) == _DESCRIPTORS

    def stat(self, path: str, follow: bool = True) -> Stat:
        if self._cwd == _DESCRIPTORS:
            path = self._from_descriptors(path)
        if path.startswith("/dev/") and (device := self._device(path)):
            return device.stat()
        return self.tree.find(self.absolute(path), follow).stat()

    def lstat(self, path: str) -> Stat:
        return self.stat(path, False)

    def probe(self, path: str, follow: bool = True) -> Stat | None:
        """Like `stat`, with None for any failure."""
        try:
            return self.stat(path, follow)
        except OSError:
            return None

    def is_dir(self, path: str) -> bool:
        found = self.probe(path)
        return found is not None and found.is_dir

    def listdir(self, path: str) -> list[str]:
        """The names in a folder, sorted."""
        if self._names_descriptors(path):
            return sorted(map(str, self.fds))
        return sorted(self.tree.readable_folder(self.absolute(path)).entries)

    def scandir(self, path: str) -> list[tuple[str, Stat]]:
        """The names in a folder, sorted, each with its `lstat`. Much cheaper than asking one by one."""
        if self._names_descriptors(path):
            return sorted((str(fd), stream.stat()) for fd, stream in self.fds.items())
        folder = self.tree.readable_folder(self.absolute(path))
        if folder.entries and not folder.mode & S_IXUSR:
            raise os_error(errno.EACCES, path)
        found, entries, lookup = [], folder.entries, self.tree.table.get
        for name in sorted(entries):
            if node := lookup(entries.get(name, 0)):
                found.append((name, node.stat()))
            tick()
        return found

    def readlink(self, path: str) -> str:
        node = self.tree.find(self.absolute(path), False)
        if not isinstance(node, Link):
            raise os_error(errno.EINVAL, path)
        return node.target

    def realpath(self, path: str) -> str:
        """The path of something that exists, with every link resolved."""
        if self._cwd == _DESCRIPTORS:
            path = self._from_descriptors(path)
        if path.startswith("/dev/") and self._device(path):
            return posixpath.normpath(path)
        return self._resolved(self.tree.find(self.absolute(path)))

    def mkdir(self, path: str, mode: int = 0o777) -> None:
        whole = path if path.rstrip("/") == "/tmp" else self.absolute(path)
        self.tree.mkdir(whole, mode & ~self.umask & 0o1777)

    def makedirs(self, path: str) -> None:
        """Makes a folder and its missing parents. One that exists is no error."""
        if self.is_dir(path):
            return
        prefix = ""
        for part in self.absolute(path).split("/"):
            prefix += part + "/"
            try:
                self.tree.find(prefix)
            except FileNotFoundError:
                self.mkdir(prefix)

    def mkfifo(self, path: str, mode: int = 0o666) -> None:
        self.tree.mkfifo(self.absolute(path), mode & ~self.umask & 0o777)

    def symlink(self, target: str, path: str) -> None:
        self.tree.symlink(target, self.absolute(path))

    def unlink(self, path: str) -> None:
        self.tree.unlink(self.absolute(path))

    def rmdir(self, path: str) -> None:
        self.tree.rmdir(self.absolute(path))

    def rename(self, source: str, target: str) -> None:
        self.tree.rename(self.absolute(source), self.absolute(target))

    def chmod(self, path: str, mode: int) -> None:
        self.tree.chmod(self.absolute(path), mode)

    def utime(self, path: str, atime_ns: int | None, mtime_ns: int | None, follow: bool = True) -> None:
        """None leaves that time alone."""
        if not (path.startswith("/dev/") and self._device(path)):
            self.tree.utime(self.absolute(path), atime_ns, mtime_ns, follow)

    def truncate(self, path: str, size: int) -> None:
        handle = self.tree.open(self.absolute(path), S_IWUSR)
        try:
            self.tree.truncate(handle, size)
        finally:
            self.tree.close(handle)

    def open(self, path: str, how: str = "r", mode: int = 0o666) -> Stream:
        """`how` is as for C's `fopen` ("r", "w", "a", "x"), or "c": create if missing, keep the content.

        With "+" the stream both reads and writes.
        """
        kind, tree = how[0], self.tree
        access = S_IRUSR | S_IWUSR if "+" in how else _ACCESS[kind]
        if self._cwd == _DESCRIPTORS:
            path = self._from_descriptors(path)
        if path.startswith("/dev/") and (device := self._device(path)):
            return device.reopen(access, how)
        whole = self.absolute(path)
        try:
            handle = tree.open(whole, access, None if kind == "r" else mode & ~self.umask, kind == "x")
        except IsADirectoryError:
            if how != "r":
                raise
            return FolderStream(tree.readable_folder(whole).stat())
        except FileNotFoundError:
            if device := self._linked_device(whole):
                return device.reopen(access, how)
            raise
        if handle.node.is_pipe:
            return PipeStream.open(tree, handle, access)
        if kind == "w":
            tree.truncate(handle, 0)
        return FileStream(tree, handle, access, kind == "a")

    def _linked_device(self, path: str) -> Stream | None:
        try:
            target = self.readlink(path)
        except OSError:
            return None
        return self._device(target) if target.startswith("/dev/") else None

    def peek(self, path: str) -> bytes | None:
        """A file of one chunk, for less than opening it costs. None for all else, and for any failure."""
        if self._cwd == _DESCRIPTORS or path.startswith("/dev/") or path.endswith("/"):
            return None
        try:
            node = self.tree.paths.locate(self.absolute(path))[2]
        except OSError:
            return None
        if type(node) is File and len(node.chunks) == 1 and node.mode & S_IRUSR:
            return node.read(0, node.size)
        return None

    def read_bytes(self, path: str) -> bytes:
        """A whole file. It must fit in the shell's memory, and is not charged to it."""
        with self.open(path) as stream:
            parts, size = [], 0
            for data in stream.chunks():
                size += len(data)
                require(size)
                parts.append(data)
            return b"".join(parts)

    def write_bytes(self, path: str, data: bytes, mode: int = 0o666) -> None:
        """Replaces a file's content in one step. If that fails, the file is as it was."""
        if path.startswith("/dev/") and (device := self._device(path)):
            device.write(data)
            return
        whole = self.absolute(path)
        existing = self.tree.paths.locate(whole)[2]
        if isinstance(existing, File) and existing.is_pipe:
            with self.open(path, "w") as stream:
                stream.write(data)
            return
        handle = self.tree.open(whole, S_IWUSR, mode & ~self.umask)
        try:
            self.tree.replace_content(handle, data)
        except OSError:
            if existing is None:
                self.tree.unlink(self.tree.path_of(handle.node))
            raise
        finally:
            self.tree.close(handle)

    @contextmanager
    def replacing(self, path: str) -> Iterator[Stream]:
        """For an edit in place: what is written takes the file's name and mode if the block succeeds."""
        whole = self.absolute(path)
        folder, _, original = self.tree.paths.locate(whole, False)
        if isinstance(original, Folder):
            raise os_error(errno.EISDIR, path)
        draft = f"{self.tree.path_of(folder)}/.edit{self.tree.table.next_ino}"
        stream = self.open(draft, "x")
        try:
            with stream:
                if found := self.probe(whole):
                    self.chmod(draft, found.permissions)
                yield stream
            self.rename(draft, whole)
        except BaseException:
            if self.probe(draft):
                self.unlink(draft)
            raise
