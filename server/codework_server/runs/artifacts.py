"""The files that are kept with a run: its request, its log, and the patch of what it changed."""

from __future__ import annotations

import contextlib
import os
import re
import shutil
from pathlib import Path
from typing import TypeVar

import msgspec

from codework_protocol.errors import StorageFailed
from codework_protocol.runs import RunInfo
from codework_protocol.snapshots import Diff

from ..agents.conversations import FORMAT_VERSION, decode_stored
from .progress import Request

T = TypeVar("T")


class _StoredPatch(msgspec.Struct):
    diff: Diff
    version: int = FORMAT_VERSION


class Artifacts:
    """Its methods block."""

    def __init__(self, home: Path) -> None:
        self._home = home

    def _folder(self, run_id: str) -> Path:
        return self._home / "runs" / run_id

    def make_log(self, info: RunInfo, repository_root: str | None) -> str:
        """In the repository's `.codework/logs`, if there is one and it can be written."""
        label = re.sub(r"[^\w.-]+", "-", info.name or "", flags=re.ASCII).strip("-.")[:60]
        name = f"{info.run_id}{'-' * bool(label)}{label}.log"
        if repository_root is not None:
            logs = Path(repository_root, ".codework", "logs")
            try:
                if not (logs.is_symlink() or logs.parent.is_symlink()):  # A link may have come with a commit.
                    logs.mkdir(parents=True, exist_ok=True)
                    if not os.path.lexists(logs / ".gitignore"):
                        (logs / ".gitignore").write_text("*\n")
                    (logs / name).touch(0o600)
                    return str(logs / name)
            except OSError:
                pass
        path = self._folder(info.run_id) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch(0o600)
        return str(path)

    def save_request(self, run_id: str, request: Request) -> None:
        """It may hold keys, so it is a file that goes when the run ends: a deleted row would linger."""
        _save(self._folder(run_id) / "request.json", request)

    def load_request(self, run_id: str) -> Request:
        return _load(self._folder(run_id) / "request.json", Request)

    def forget_request(self, run_id: str) -> None:
        with contextlib.suppress(OSError):
            (self._folder(run_id) / "request.json").unlink()

    def save_patch(self, run_id: str, diff: Diff) -> None:
        _save(self._folder(run_id) / "patch.json", _StoredPatch(diff))

    def load_patch(self, run_id: str) -> Diff:
        return _load(self._folder(run_id) / "patch.json", _StoredPatch).diff

    def delete(self, info: RunInfo) -> None:
        shutil.rmtree(self._folder(info.run_id), ignore_errors=True)
        if info.log_path:
            with contextlib.suppress(OSError):
                os.unlink(info.log_path)


def _save(path: Path, value: msgspec.Struct) -> None:
    draft = path.with_suffix(".draft")
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        draft.write_bytes(msgspec.json.encode(value))
        draft.replace(path)
    except OSError as error:
        raise StorageFailed(f"Cannot write {path}: {error.strerror}. The disk may be full.") from None


def _load(path: Path, shape: type[T]) -> T:
    try:
        return decode_stored(path.read_bytes(), shape, f"{path.stem} of a run")
    except OSError as error:
        raise StorageFailed(f"Cannot read {path}: {error.strerror}.") from None
