"""Writes what comes out of a sandbox into a folder on the caller's machine, and nowhere else."""

from __future__ import annotations

import io
import os
import secrets
import shutil
import tarfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePath
from typing import IO

from codework_protocol.archives import clean_path, parents, safe_members
from codework_protocol.errors import FileError

_PERMISSIONS = 0o777
"""Without setuid and its kin."""


class HostFolder:
    def __init__(self, root: Path) -> None:
        root.mkdir(parents=True, exist_ok=True)
        self._root = root
        self._stamps: list[tuple[Path, int, float]] = []

    def unpack(self, data: bytes) -> None:
        with tarfile.open(fileobj=io.BytesIO(data), mode="r:", encoding="utf-8") as archive:
            self.extract(archive, archive)

    def extract(self, archive: tarfile.TarFile, members: Iterable[tarfile.TarInfo]) -> None:
        for path, member in list(safe_members(members)):
            if member.isdir():
                self._stamps.append((self._folder(path), member.mode, member.mtime))
            elif member.issym():
                with self._draft(path) as draft:
                    draft.symlink_to(member.linkname)
            elif (reader := archive.extractfile(member)) is not None:
                with self.writing(path, member.mode, member.mtime) as file:
                    shutil.copyfileobj(reader, file)

    @contextmanager
    def writing(self, path: str, mode: int, mtime: float) -> Iterator[IO[bytes]]:
        """The file appears whole or not at all."""
        with self._draft(path) as draft:
            with draft.open("xb") as file:
                yield file
            _stamp(draft, mode, mtime)

    def finish(self) -> None:
        """Folders get their modes and times last, as filling one needs leave and changes its time."""
        for folder, mode, mtime in reversed(self._stamps):
            _stamp(folder, mode, mtime)

    @contextmanager
    def _draft(self, path: str) -> Iterator[Path]:
        folder, _, name = clean_path(path).rpartition("/")
        _check_name(name)
        parent = self._folder(folder)
        draft = parent / f".codework-{secrets.token_hex(6)}"
        try:
            yield draft
            # A rename replaces a link instead of following it.
            draft.replace(parent / name)
        finally:
            draft.unlink(missing_ok=True)

    def _folder(self, path: str) -> Path:
        for part in (*parents(path), path) if path else ():
            _check_name(part.rpartition("/")[2])
            folder = self._root / part
            if folder.is_symlink():
                raise FileError(
                    f"{folder} is a symbolic link, and a copy never writes through one.", errno="ELOOP"
                )
            folder.mkdir(exist_ok=True)
        return self._root / path


def _check_name(name: str) -> None:
    """Windows reads a backslash or a drive in a name as a path, which could lead out of the folder."""
    if PurePath(name).name != name:
        raise FileError(f"{name!r} cannot be a file's name on this machine.", errno="EINVAL")


def _stamp(path: Path, mode: int, mtime: float) -> None:
    path.chmod(mode & _PERMISSIONS)
    os.utime(path, (mtime, mtime))
