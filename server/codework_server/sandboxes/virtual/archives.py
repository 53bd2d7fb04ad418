"""Tar archives into and out of a virtual tree. These run as tasks of the sandbox."""

from __future__ import annotations

import errno
import tarfile
from collections.abc import Sequence
from stat import S_ISVTX
from typing import IO

from codework_protocol.archives import parents, safe_members
from codework_protocol.files import Imported
from codework_shell.fs import Files, Image
from codework_shell.fs.nodes import File, Link
from codework_shell.runtime import tick
from codework_shell.streams import CHUNK, os_error

from .images import content, descend, walk


def pack(image: Image, folder: int, members: Sequence[str] | None, sink: IO[bytes]) -> None:
    chosen = walk(image, folder) if members is None else ((m, descend(image, m, folder)) for m in members)
    for path, node in chosen:
        member = tarfile.TarInfo(path)
        member.mode, member.mtime = node.mode & 0o7777, node.mtime / 1e9
        if isinstance(node, File):
            member.size = node.size
        elif isinstance(node, Link):
            member.type, member.linkname = tarfile.SYMTYPE, node.target
        else:
            member.type = tarfile.DIRTYPE
        sink.write(member.tobuf(tarfile.PAX_FORMAT, "utf-8"))
        if isinstance(node, File):
            for data in content(node):
                sink.write(data)
            sink.write(bytes(-node.size % tarfile.BLOCKSIZE))
        tick()
    sink.write(bytes(2 * tarfile.BLOCKSIZE))


def unpack(files: Files, path: str, source: IO[bytes], placed: set[str]) -> Imported:
    files.makedirs(path)
    # Relative names from here on, so that a member called "tmp" or "dev" is nothing special.
    top = files.realpath(path)
    files = Files(files.tree, top)
    made: set[str] = set()
    folders: list[tuple[str, tarfile.TarInfo]] = []
    entries = size = 0
    with tarfile.open(fileobj=source, mode="r:", encoding="utf-8") as archive:
        for name, member in safe_members(archive):
            for folder in (*parents(name), name) if member.isdir() else parents(name):
                if folder not in made:
                    _make_folder(files, folder)
                    made.add(folder)
            if member.isdir():
                folders.append((name, member))
            else:
                _place(files, name, member, archive)
                if len(placed) < files.tree.limits.tree_entries:
                    placed.add(f"{top}/{name}".lstrip("/"))
            entries, size = entries + 1, size + member.size
            tick()
    # Last, because filling a folder changes its time and needs leave to write in it.
    for name, member in reversed(folders):
        _stamp(files, name, member)
    if top == "/" and "tmp" in made and (mode := files.stat("tmp").mode) & S_ISVTX:
        files.chmod("tmp", mode & 0o755)  # It is the project's now, and no longer the scratch folder.
    return Imported(entries=entries, size=size)


def _make_folder(files: Files, name: str) -> None:
    found = files.probe(name, follow=False)
    if found is None:
        files.mkdir(name)
    elif not found.is_dir:
        raise OSError(errno.ENOTDIR, f"{name} is in the way of a folder of the archive")


def _place(files: Files, name: str, member: tarfile.TarInfo, archive: tarfile.TarFile) -> None:
    found = files.probe(name, follow=False)
    if found is not None and found.is_dir:
        raise OSError(errno.EISDIR, f"the folder {name} is in the way of a file of the archive")
    if member.issym():
        if found is not None:
            files.unlink(name)
        files.symlink(member.linkname, name)
    else:
        reader = archive.extractfile(member)
        if reader is None:
            raise os_error(errno.EINVAL, name)
        if found is None and member.isreg() and member.size <= CHUNK:
            files.write_bytes(name, reader.read())
        else:
            with files.replacing(name) as stream:
                while data := reader.read(CHUNK):
                    stream.write(data)
                    tick()
    _stamp(files, name, member)


def _stamp(files: Files, name: str, member: tarfile.TarInfo) -> None:
    moment = round(member.mtime * 1_000_000) * 1000
    files.utime(name, moment, moment, follow=False)
    if not member.issym():
        files.chmod(name, member.mode)
