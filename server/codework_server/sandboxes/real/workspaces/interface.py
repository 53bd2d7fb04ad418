"""What a workspace must do. Its methods are in the order of a sandbox's life."""

from __future__ import annotations

from abc import ABC, abstractmethod

from codework_protocol.sandboxes import Closed

from ..history.branches import HostBranch
from ..history.checkout import Checkout
from ..shell.shells import Shells
from .host_files import HostFiles


class Workspace(ABC):
    host_files: HostFiles
    shells: Shells
    workdir: str
    state_folder: str
    """This and `workdir` are as programs inside see them."""
    checkout: Checkout
    branch: HostBranch | None
    has_private_git: bool
    """Programs inside use a git folder of their own, and cannot reach the host's."""
    is_on_host: bool
    """Programs inside work on the host's files, and not on a copy."""

    def claimed(self) -> None:  # noqa: B027
        """The host's worktree exists now, still without files."""

    async def needs_host_files(self) -> bool:
        """Whether a new worktree must be checked out on the host, even if no host hook runs in it."""
        return True

    @abstractmethod
    async def start(self, fork_point: str | None) -> None:
        """Starts the runtime, and gives it the files and, for a fork, the commit of its snapshot."""

    async def take_host_changes(self) -> None:  # noqa: B027
        """Hooks on the host may have changed its files since `start`."""

    @abstractmethod
    async def finish_create(self) -> None:
        """Steps that cannot be undone, since undoing a create must leave a reused worktree as it was."""

    @abstractmethod
    async def collect(self, closed: Closed) -> bool:
        """Brings all work to the host, and says whether the host's worktree must stay.

        Afterwards the runtime can be removed. If this raises, the sandbox stays open.
        """
