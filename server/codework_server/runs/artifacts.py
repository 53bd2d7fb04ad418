"""The files that are kept with a run: its request, its log, and the patch of what it changed."""

from __future__ import annotations

import contextlib
import io
import os
import re
import shutil
from pathlib import Path
from typing import IO, TypeVar

import msgspec

from codework_protocol.errors import StorageFailed
from codework_protocol.runs import RunInfo
from codework_protocol.snapshots import ChangedFile, Diff

from ..agents.conversations import FORMAT_VERSION, decode_stored
from ..store.logs import run_folder
from ..writing import write_whole
from .progress import Request

T = TypeVar("T")


class _Changes(msgspec.Struct):
    files: list[ChangedFile]
    version: int = FORMAT_VERSION


class _StoredPatch(msgspec.Struct):
    """Version 0.1 kept the patch and its list of files together, as JSON."""

    diff: Diff
    version: int = FORMAT_VERSION


class Artifacts:
    """Its methods block."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def folder(self, run_id: str) -> Path:
        return run_folder(self._home, run_id)

    def make_log(self, info: RunInfo, repository_root: str | None) -> tuple[str, str]:
        """Returns the file's name in the run's folder, and the path to show for it.

        That is a link in the repository's `.codework/logs`, if one can be made there. The file itself is
        in the home, since the run's events need it after a `git clean`.
        """
        label = re.sub(r"[^\w.-]+", "-", info.name or "", flags=re.ASCII).strip("-.")[:60]
        path = self.folder(info.run_id) / f"{info.run_id}{'-' * bool(label)}{label}.log"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        link = repository_root and _link_into(Path(repository_root, ".codework", "logs"), path)
        return path.name, str(link or path)

    def save_request(self, run_id: str, request: Request) -> None:
        """It may hold keys, so it is a file that goes when the run ends: a deleted row would linger."""
        _save(self.folder(run_id) / "request.json", request)

    def load_request(self, run_id: str) -> Request:
        return _load(self.folder(run_id) / "request.json", Request)

    def forget_request(self, run_id: str) -> None:
        with contextlib.suppress(OSError):
            (self.folder(run_id) / "request.json").unlink()

    def new_patch(self, run_id: str) -> IO[bytes]:
        """An empty file for the patch. It counts only once `save_changed_files` has been called."""
        self.folder(run_id).mkdir(mode=0o700, parents=True, exist_ok=True)
        return (self.folder(run_id) / "changes.patch").open("w+b")

    def save_changed_files(self, run_id: str, files: list[ChangedFile]) -> None:
        _save(self.folder(run_id) / "changes.json", _Changes(files))

    def discard_patch(self, run_id: str) -> None:
        with contextlib.suppress(OSError):
            (self.folder(run_id) / "changes.patch").unlink()

    def changed_files(self, run_id: str) -> list[ChangedFile]:
        if old := self._version_1_patch(run_id):
            return old.files
        return _load(self.folder(run_id) / "changes.json", _Changes).files

    def open_patch(self, run_id: str) -> IO[bytes]:
        if old := self._version_1_patch(run_id):
            return io.BytesIO(old.patch.encode())
        path = self.folder(run_id) / "changes.patch"
        try:
            return path.open("rb")
        except OSError as error:
            raise StorageFailed(f"Cannot read {path}: {error.strerror}.") from None

    def _version_1_patch(self, run_id: str) -> Diff | None:
        path = self.folder(run_id) / "patch.json"
        return _load(path, _StoredPatch).diff if path.exists() else None

    def delete(self, info: RunInfo) -> None:
        shutil.rmtree(self.folder(info.run_id), ignore_errors=True)
        if info.log_path:
            with contextlib.suppress(OSError):
                os.unlink(info.log_path)


def _link_into(logs: Path, path: Path) -> Path | None:
    if logs.is_symlink() or logs.parent.is_symlink():  # A link may have come with a commit.
        return None
    try:
        logs.mkdir(parents=True, exist_ok=True)
        if not os.path.lexists(logs / ".gitignore"):
            write_whole(logs / ".gitignore", b"*\n", follow_links=False)
        try:
            (logs / path.name).hardlink_to(path)
        except OSError:  # The home is on another filesystem.
            (logs / path.name).symlink_to(path.absolute())
    except OSError:
        return None
    return logs / path.name


def _save(path: Path, value: msgspec.Struct) -> None:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(path, msgspec.json.encode(value))
    except OSError as error:
        raise StorageFailed(f"Cannot write {path}: {error.strerror}. The disk may be full.") from None


def _load(path: Path, shape: type[T]) -> T:
    try:
        return decode_stored(path.read_bytes(), shape, f"{path.stem} of a run")
    except OSError as error:
        raise StorageFailed(f"Cannot read {path}: {error.strerror}.") from None
