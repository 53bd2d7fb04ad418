"""What a runtime must do. A new real driver is a `RuntimeProvider` and the `Runtime` that it makes."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Collection, Sequence
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from enum import Enum, auto
from typing import ClassVar, Protocol

from codework_protocol.drivers import BaseOptions, Mount
from codework_protocol.errors import SandboxFailed, TimedOut, Unsupported
from codework_protocol.sandboxes import BuildImage, Reclaimed

from ...driver import Spec
from ...interface import ONE_USER, Status
from ..records import HostSide, RealRecord
from ..shell.shells import Shells
from ..shell.transport import Channel, Transport

END_SECONDS = 5
CLOSE_IT = " Close the sandbox."
LOSS = f"Its commits up to the last call are on the host, but uncommitted work is lost.{CLOSE_IT}"
"""What a runtime without `Sharing` says once it is gone, with its files."""


class Sharing(Enum):
    """How a runtime's programs can see the host's files. The driver chooses the workspace by it."""

    HOST_PATHS = auto()
    """All of them, at the same paths."""
    MOUNTS = auto()
    """Only what the runtime mounts, which must be `mounts.own_mounts`."""
    NONE = auto()
    """Not at all. The runtime supplies a writable `layout.WORKDIR` and `layout.OWN`."""


@dataclass(frozen=True, slots=True)
class Rescue:
    """How a user gets files out by hand, when closing cannot."""

    where: str
    """Such as "the pod NAME"."""
    copy_command: str
    remove_command: str


class Layers(Protocol):
    """How a runtime keeps what set-up hooks install outside the workspace and the spare HOME."""

    async def identity(self) -> object:
        """JSON that differs whenever the same hooks could install something else, such as an image's id."""

    async def start_from(self, key: str) -> bool:
        """Called before `Runtime.start`. False if nothing is kept under that key."""

    async def changed_paths(self) -> list[str]:
        """Of the files that `save` would keep."""

    async def save(self, key: str) -> None: ...


class Runtime(ABC):
    """Where one sandbox's programs run. Once it is gone for good, its calls raise `SandboxGone`.

    If the sandbox has `egress`, it must have no network but a loopback of its own.
    """

    transport: Transport
    sharing: Sharing
    callers_mounts: Sequence[Mount] = ()
    """What it mounts beside the workspace, for which that makes room."""
    layers: Layers | None = None
    """Without them, no set-up is cached."""
    can_stop: ClassVar[bool] = False

    @abstractmethod
    async def start(self, shells: Shells) -> None:
        """Called once, when all that it mounts is ready."""

    def variables(self) -> dict[str, str]:
        """What programs get unless the caller or the repository sets it, such as the user's proxy."""
        return {}

    async def open_if_running(self, argv: Sequence[str]) -> Channel:
        """For the gateway's forwarder. Unlike `transport.open`, it never starts a stopped runtime."""
        await self.check()
        if (status := self.status()).state != "running":
            raise SandboxFailed(status.reason or "The sandbox is not running.")
        return await self.transport.open(argv)

    async def revive(self) -> None:  # noqa: B027
        """Makes it able to run programs for closing, even if it has been stopped or destroyed."""

    async def end_programs(self, shells: Shells) -> None:
        """Ends all that runs in it, and leaves it able to run more. It should need no help from inside."""
        await shells.kill_all()

    async def stop(self, shells: Shells) -> None:  # noqa: B027
        """With `can_stop`: frees its memory and keeps its files. Its transport starts it again."""

    async def remove(self) -> None:  # noqa: B027
        """Ends all that runs in it, with no help from inside. Safe after any part of `start`, and twice."""

    async def hand_back(self) -> None:  # noqa: B027
        """Gives the files that outlast it back to the host's user, if it ran as another."""

    async def check(self) -> None:  # noqa: B027
        """Brings `status` up to date."""

    def status(self) -> Status:
        return Status()

    @asynccontextmanager
    async def as_root(self, shells: Shells) -> AsyncIterator[Shells]:
        """The shells for a hook with `sudo`."""
        yield shells

    def as_user(self, user: str, shells: Shells) -> AbstractAsyncContextManager[Shells]:
        """The shells for an exec with `user`."""
        raise Unsupported(ONE_USER)

    def rescue(self) -> Rescue | None:
        """Only a runtime that keeps the files itself needs one."""
        return None


async def end_or_restart(shells: Shells, restart: Callable[[], Awaitable[None]]) -> None:
    """`Runtime.end_programs`, for a runtime that keeps its files over a restart."""
    try:
        async with asyncio.timeout(END_SECONDS):
            await shells.kill_all()
    except (TimeoutError, TimedOut, SandboxFailed):
        # As when it has no free pid.
        await shells.drop_idle(0)
        await restart()


class RuntimeProvider(ABC):
    """Makes runtimes of one kind, and holds what they share, such as a connection. A driver has one."""

    options: type[BaseOptions] = BaseOptions
    works_in_place: ClassVar[bool] = False
    """Without a branch, a sandbox works in `cwd` itself."""

    @abstractmethod
    def runtime(self, host: HostSide) -> Runtime:
        """For a new sandbox or an adopted one. It starts nothing."""

    async def prepare(self, spec: Spec, record: RealRecord, needs_root: bool) -> None:  # noqa: B027
        """Refuses what cannot work, before anything is made, and fills in `record.runtime`.

        `needs_root` says that a hook in the sandbox has `sudo`.
        """

    async def unavailable(self) -> str | None:
        """Why no runtime can be made now, and the cure."""
        return None

    def remains(self, spec: Spec) -> list[Reclaimed]:
        """What closing an orphan frees, besides its files."""
        return []

    async def prune(self, live_keys: Collection[str], dry_run: bool) -> list[Reclaimed]:
        """Removes the runtimes of this home that no record names any more."""
        return []

    async def prune_layers(self, dry_run: bool) -> Collection[str]:
        """Removes what `Layers` saved, and returns the keys of those that are in use and stay."""
        return ()

    async def build_image(self, params: BuildImage, progress: Callable[[str], Awaitable[None]]) -> str:
        """Returns the image's name."""
        raise Unsupported(f"The {params.driver} driver builds no images; use docker or podman.")

    async def shut_down(self) -> None:  # noqa: B027
        """Closes its connections. The runtimes go on."""
