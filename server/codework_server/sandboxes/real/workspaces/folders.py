"""Whole folders, to and from a sandbox. What comes from one is untrusted, and lands only in its target."""

from __future__ import annotations

import asyncio
import filecmp
import os
import shutil
import tarfile
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import IO, cast

from codework_client.host_folder import HostFolder
from codework_protocol.archives import clean_path
from codework_protocol.errors import SandboxFailed, StorageFailed

from ....git.disk import remove_trees
from ..shell.scripts import quote
from ..shell.shells import Shells

COPY_SECONDS = 1800


def contents(folder: Path) -> list[Path]:
    """All but a worktree's own `.git`."""
    return [folder / name for name in os.listdir(folder) if name != ".git"] if folder.is_dir() else []


def adds_nothing(folder: Path, other: Path) -> bool:
    """Whether `other` has all of its contents, just the same. This blocks, and follows no link."""
    pending = contents(folder)
    while pending:
        path = pending.pop()
        twin = other / path.relative_to(folder)
        if path.is_symlink() or twin.is_symlink():
            same = path.is_symlink() and twin.is_symlink() and os.readlink(path) == os.readlink(twin)
        elif path.is_dir():
            same = twin.is_dir()
            pending += path.iterdir()
        else:
            same = twin.is_file() and filecmp.cmp(path, twin, shallow=False)
        if not same:
            return False
    return True


async def send(shells: Shells, folder: Path, target: str, changed_after_ns: int = 0) -> None:
    with tempfile.TemporaryFile() as archive:
        await asyncio.to_thread(_pack, folder, archive, changed_after_ns)
        script = f"mkdir -p {quote(target)} && tar -C {quote(target)} --no-same-owner -xpf -"
        reply = await shells.call(script, archive, timeout=COPY_SECONDS)
    if reply.code:
        raise SandboxFailed(f"Could not copy {folder} into the sandbox: {reply.message}")


def _pack(folder: Path, sink: IO[bytes], changed_after_ns: int) -> None:
    def wanted(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        is_new = (folder / member.name).lstat().st_ctime_ns > changed_after_ns
        return member if is_new or member.isdir() else None

    with tarfile.open(fileobj=sink, mode="w", format=tarfile.GNU_FORMAT) as archive:
        for path in contents(folder):
            archive.add(path, path.name, filter=wanted)


async def fetch(shells: Shells, source: str, folder: Path, with_git: bool = False) -> None:
    """Makes `folder` a copy, whole or not at all. A `.git` at its top comes along only `with_git`."""
    draft = folder.with_name(f"{folder.name}.incoming")
    await remove_trees(draft)
    draft.mkdir(parents=True)
    try:
        # Not in /tmp, which is often small.
        with tempfile.TemporaryFile(dir=folder.parent) as archive:
            sink = cast(IO[bytes], _Bounded(archive, shutil.disk_usage(draft).free // 3))
            # Status 1 only says that a file changed while it was read.
            script = f"tar -C {quote(source)} --format=gnu --hard-dereference -cf - .; (($? < 2))"
            reply = await shells.call(script, sink=sink, timeout=COPY_SECONDS)
            if reply.code:
                raise SandboxFailed(f"Could not copy {source} out of the sandbox: {reply.message}")
            await asyncio.to_thread(_unpack, archive, draft, with_git)
        await remove_trees(folder)
        draft.rename(folder)
    finally:
        await remove_trees(draft)


class _Bounded:
    """A file that a sandbox cannot fill the host's disk with."""

    def __init__(self, file: IO[bytes], room: int) -> None:
        self._file = file
        self._room = room

    def write(self, data: bytes) -> int:
        if self._file.tell() + len(data) > self._room:
            raise StorageFailed("The sandbox's files would take most of the host's free disk space.")
        return self._file.write(data)


def _unpack(file: IO[bytes], folder: Path, with_git: bool) -> None:
    file.seek(0)
    target = HostFolder(folder)
    try:
        with tarfile.open(fileobj=file, mode="r:") as archive:
            target.extract(archive, _worth_keeping(archive, with_git))
    except tarfile.TarError as error:
        raise SandboxFailed(f"The sandbox sent a damaged archive: {error}.") from None
    target.finish()


def _worth_keeping(archive: tarfile.TarFile, with_git: bool) -> Iterator[tarfile.TarInfo]:
    for member in archive:
        if member.issparse() or member.islnk():
            # Neither was asked for, and either can unpack to far more than the archive's size.
            raise tarfile.TarError(f"{member.name!r} is not stored plainly")
        is_git = clean_path(member.name).partition("/")[0].lower() == ".git"
        if not member.isdev() and (with_git or not is_git):
            yield member
