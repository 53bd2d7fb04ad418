"""`FileAccess` on a virtual tree."""

from __future__ import annotations

import errno
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from typing import IO, TYPE_CHECKING

from codework_protocol.files import Entry, Imported
from codework_shell.fs import Files
from codework_shell.runtime import tick
from codework_shell.stat import Stat
from codework_shell.streams import CHUNK, os_error

if TYPE_CHECKING:
    from .sandbox import VirtualSandbox


class VirtualFiles:
    __slots__ = ("_sandbox",)

    def __init__(self, sandbox: VirtualSandbox) -> None:
        self._sandbox = sandbox

    async def read(self, path: str, offset: int, length: int) -> tuple[bytes, int]:
        return await self._sandbox.call(lambda files: read_range(files, path, offset, length))

    async def write(self, path: str, data: bytes, mode: int | None = None, append: bool = False) -> None:
        await self._sandbox.change(lambda files: _write(files, path, data, mode, append))

    async def stat(self, path: str, follow: bool) -> Entry:
        return await self._sandbox.call(lambda files: _entry(files, path, path, files.stat(path, follow)))

    async def entries(self, path: str, recursive: bool) -> list[Entry]:
        return await self._sandbox.call(lambda files: _entries(files, path, recursive))

    async def entries_of(self, path: str, folders: Sequence[str]) -> list[Entry]:
        return await self._sandbox.call(lambda files: _entries_of(files, path, folders))

    async def contents_of(self, path: str, names: Sequence[str], most: int) -> dict[str, bytes]:
        return await self._sandbox.call(lambda files: _contents_of(files, path, names, most))

    async def mkdir(self, path: str) -> None:
        await self._sandbox.change(lambda files: files.makedirs(path))

    async def remove(self, path: str, recursive: bool) -> None:
        await self._sandbox.change(lambda files: _remove(files, path, recursive))

    async def move(self, path: str, to: str, overwrite: bool) -> None:
        await self._sandbox.change(lambda files: _move(files, path, to, overwrite))

    async def unpack(self, path: str, archive: IO[bytes]) -> Imported:
        from .archives import unpack

        imported = self._sandbox.snapshots.imported
        return await self._sandbox.change(lambda files: unpack(files, path, archive, imported))

    async def pack(self, path: str, members: Sequence[str] | None, sink: IO[bytes]) -> None:
        from .archives import pack

        def work(files: Files) -> None:
            folder = files.tree.readable_folder(files.absolute(path))
            pack(files.tree.snapshot(), folder.ino, members, sink)

        await self._sandbox.call(work)


def _refuse_pipe(files: Files, path: str) -> None:
    """Opening one waits for its other end, and these calls have no timeout."""
    if (found := files.probe(path)) and found.is_pipe:
        raise OSError(errno.EINVAL, "Is a named pipe", path)


def read_range(files: Files, path: str, offset: int, length: int) -> tuple[bytes, int]:
    _refuse_pipe(files, path)
    with files.open(path) as stream:
        found = stream.stat()
        if found.is_dir:
            raise os_error(errno.EISDIR, path)
        stream.seek(offset)
        parts = []
        while length and (data := stream.read(min(length, CHUNK))):
            parts.append(data)
            length -= len(data)
            tick()
        return b"".join(parts), found.size


def _make_parents(files: Files, path: str) -> None:
    parent = posixpath.dirname(path.rstrip("/"))
    if parent and not (path.startswith("/dev/") and files.probe(path)):
        files.makedirs(parent)


def _write(files: Files, path: str, data: bytes, mode: int | None, append: bool) -> None:
    _refuse_pipe(files, path)
    _make_parents(files, path)
    if append:
        with files.open(path, "a") as stream:
            stream.write(data)
    else:
        files.write_bytes(path, data)
    if mode is not None:
        files.chmod(path, mode)


def _entry(files: Files, path: str, name: str, found: Stat) -> Entry:
    kind = (
        "file" if found.is_file else "directory" if found.is_dir else "symlink" if found.is_link else "other"
    )
    return Entry(
        path=name,
        type=kind,
        size=found.size,
        mode=found.permissions,
        mtime=found.mtime_ns / 1e9,
        target=files.readlink(path) if found.is_link else None,
    )


def _entries(files: Files, path: str, recursive: bool) -> list[Entry]:
    entries, pending = [], [""]
    while pending:
        prefix = pending.pop()
        for name, found in files.scandir(f"{path}/{prefix}"):
            entries.append(_entry(files, f"{path}/{prefix}{name}", prefix + name, found))
            if recursive and found.is_dir:
                pending.append(f"{prefix}{name}/")
            tick()
    return entries


def _entries_of(files: Files, path: str, folders: Sequence[str]) -> list[Entry]:
    entries = []
    for folder in folders:
        with suppress(OSError):
            for entry in _entries(files, f"{path}/{folder}", False):
                entry.path = posixpath.join(folder, entry.path)
                entries.append(entry)
        tick()
    return entries


def _contents_of(files: Files, path: str, names: Sequence[str], most: int) -> dict[str, bytes]:
    contents = {}
    for name in names:
        with suppress(OSError):
            found = files.lstat(f"{path}/{name}")
            if found.is_file and found.size <= most:
                contents[name], _ = read_range(files, f"{path}/{name}", 0, found.size)
                most -= found.size
        tick()
    return contents


def _remove(files: Files, path: str, recursive: bool) -> None:
    path = path.rstrip("/")
    if not files.lstat(path).is_dir:
        files.unlink(path)
        return
    if recursive:
        for entry in reversed(_entries(files, path, True)):
            (files.rmdir if entry.type == "directory" else files.unlink)(f"{path}/{entry.path}")
            tick()
    files.rmdir(path)


def _move(files: Files, path: str, to: str, overwrite: bool) -> None:
    files.lstat(path)
    if not overwrite and files.probe(to, follow=False):
        raise os_error(errno.EEXIST, to)
    _make_parents(files, to)
    files.rename(path, to)
