"""What tells apart the drivers whose files are on the host: the place where their programs run."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

from msgspec import Struct, field

from codework_protocol.base import Params

from ....git.repository import HostRepository
from ....git.worktrees import Worktree
from ...driver import Spec
from ...interface import Status
from ..sandbox import Notices
from ..shell.shells import Shells
from ..shell.transport import Transport


class BaseOptions(Params, kw_only=True):
    scratch: bool = False
    env: dict[str, str] = field(default_factory=dict)


class Saved(Struct, kw_only=True):
    """A sandbox's record, from which another process can adopt it or clean up after it."""

    version: Literal[1] = 1
    kind: Literal["worktree", "scratch", "folder"]
    phase: Literal["creating", "ready", "removing"] = "creating"
    path: str = ""
    """Of the files, on the host."""
    root: str | None = None
    """The host checkout. For scratch it only supplies `.codework/`."""
    common: str | None = None
    git_folder: str = ""
    """The host's for these files, if they are in a repository."""
    branch: str | None = None
    new_worktree: bool = False
    new_private_git: bool = False
    new_branch_at: str | None = None
    new_copies: list[str] = field(default_factory=list)
    """This and the three above say what the create made, for undoing it."""
    place: dict[str, Any] = field(default_factory=dict)

    def repository(self) -> HostRepository | None:
        return HostRepository(Path(self.root), Path(self.common)) if self.root and self.common else None


@dataclass(frozen=True, slots=True)
class Site:
    """What a place is given."""

    spec: Spec
    saved: Saved
    folder: Path
    """The sandbox's own, in the daemon's home. Its `state` is for the sandbox's use."""
    worktree: Worktree | None
    notices: Notices


class Place(ABC):
    transport: Transport
    workdir: str
    state_folder: str
    shell_setup = ""
    """Bash that each held shell runs first."""
    private_git: str | None = None
    """Where programs see the worktree's private git folder, if they are kept from the host's."""

    @abstractmethod
    async def start(self, shells: Shells) -> None:
        """Called once, when the files are ready."""

    async def revive(self) -> None:  # noqa: B027
        """Makes it able to run programs for closing, even if it has been destroyed."""

    async def remove(self) -> None:  # noqa: B027
        """Safe to repeat, and to call after any part of `start`."""

    async def hand_back(self) -> None:  # noqa: B027
        """Makes files that stay the host user's own again."""

    async def check(self) -> None:  # noqa: B027
        pass

    def status(self) -> Status:
        return Status()

    @asynccontextmanager
    async def as_root(self, shells: Shells) -> AsyncIterator[Shells]:
        """For a hook with `sudo`."""
        yield shells
