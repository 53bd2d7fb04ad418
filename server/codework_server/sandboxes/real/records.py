"""What the host keeps of a real sandbox, from which another process can adopt it or clean up after it.

The record is stored twice: in the daemon's state, and in the sandbox's own folder in case that state is lost.
"""

from __future__ import annotations

import os
from collections import deque
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any, Literal

import msgspec
from msgspec import Struct, field

from codework_protocol.sandboxes import Timeouts

from ...git.disk import write_record
from ...git.repository import HostRepository
from ...git.worktrees import Worktree
from ..driver import Record, Spec

COPY_NAME = "record.json"


def sandbox_folders(home: Path) -> Path:
    """Each sandbox has a folder here, named by its key."""
    return home.resolve() / "sandboxes"


def scratch_folder(home: Path, key: str) -> Path:
    return home.resolve() / "scratch" / key


class FilesKind(StrEnum):
    WORKTREE = "worktree"
    SCRATCH = "scratch"
    """A folder in the daemon's home, empty at first."""
    FOLDER = "folder"
    """The caller's own folder, which is never removed."""


class Phase(StrEnum):
    CREATING = "creating"
    READY = "ready"
    REMOVING = "removing"
    """A close has collected all work, and is deleting the rest."""


class RealRecord(Struct, kw_only=True):
    version: Literal[1] = 1
    kind: FilesKind
    phase: Phase = Phase.CREATING
    path: str = ""
    """Where the files are on the host."""
    root: str | None = None
    """The host checkout. For scratch it only supplies `.codework/`."""
    common: str | None = None
    """The git folder that all worktrees of the repository share."""
    git_folder: str = ""
    """The host's git folder for `path`, if that is in a repository."""
    lfs_objects: str | None = None
    """The host's store of LFS content, if it is mounted."""
    branch: str | None = None
    base: str | None = None
    """The branch that `branch` started from, if that is known."""
    on_trial: bool = False
    """The files may be those of a commit that is being checked (`trials.py`)."""
    new_worktree: bool = False
    new_private_git: bool = False
    new_branch_at: str | None = None
    new_copies: list[str] = field(default_factory=list)
    """This and the three above say what the create made, for undoing it."""
    runtime: dict[str, Any] = field(default_factory=dict, name="place")
    """The runtime's own settings, which its provider chose at create."""

    def repository(self) -> HostRepository | None:
        return HostRepository(Path(self.root), Path(self.common)) if self.root and self.common else None


class RecordCopy(Struct):
    """The record in the sandbox's own folder, with enough of its `Spec` to close it."""

    sandbox_id: str
    driver: str
    options: dict[str, Any]
    record: Record
    pid: int
    version: Literal[1] = 1


class Notices:
    """Remarks that go to the sandbox's events at once, and into the result of its next call."""

    def __init__(self, spec: Spec) -> None:
        self._tell = spec.tell
        self._pending: list[str] = []
        self._remarks: deque[str] = deque(maxlen=50)

    def add(self, text: str) -> None:
        if text not in self._pending:
            self._tell(text)
            self._pending.append(text)
            self._remarks.append(text)

    def take(self) -> list[str]:
        pending, self._pending = self._pending, []
        return pending

    def take_remarks(self) -> list[str]:
        remarks = list(self._remarks)
        self._remarks.clear()
        return remarks


@dataclass(frozen=True, slots=True)
class HostSide:
    """One sandbox as the host knows it: what was asked for, what was made, and where that is."""

    spec: Spec
    record: RealRecord
    folder: Path
    """The sandbox's own folder in the daemon's home. Programs inside may only see its `state`."""
    worktree: Worktree | None
    notices: Notices

    @property
    def path(self) -> Path:
        return Path(self.record.path)

    @property
    def timeouts(self) -> Timeouts:
        return self.spec.params.timeouts or Timeouts()

    async def save(self) -> None:
        spec, record = self.spec, msgspec.to_builtins(self.record)
        await spec.save(record)
        options = {name: value for name, value in spec.params.options.items() if name != "env"}
        self.folder.parent.mkdir(mode=0o700, exist_ok=True)
        copy = RecordCopy(spec.sandbox_id, spec.params.driver, options, record, os.getpid())
        write_record(self.folder / COPY_NAME, copy)
