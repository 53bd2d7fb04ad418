"""The interface of a driver, and the `Spec` that describes the sandbox that it is to make."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Awaitable, Callable, Collection
from dataclasses import dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

import msgspec

from codework_protocol.errors import CodeworkError, InvalidParams, Unsupported
from codework_protocol.events import Event
from codework_protocol.mismatch import explain_mismatch
from codework_protocol.sandboxes import BuildImage, Closed, CreateSandbox, Prune, Pruned
from codework_protocol.server import ServerLimits

from ..config import Config
from .interface import Sandbox, Status

T = TypeVar("T")
Record = dict[str, Any]

VIRTUAL = "virtual"
"""No real process ever runs."""
PROCESSES = "processes"
"""Real programs run: CLI agents and terminals work."""
ISOLATED = "isolated"
"""The sandbox cannot reach the host's files."""
BRANCH = "branch"
"""It takes `branch`, `baseBranch`, `cwd`, `hooks` and `timeouts`. Without this they are refused."""
WORKTREE = "worktree"
"""Its files are in a worktree on the host, so it takes `copyToWorktree`."""
SNAPSHOTS = "snapshots"
EGRESS = "egress"
"""It takes `egress` and `secrets`."""


@dataclass(frozen=True, slots=True)
class Origin:
    """What a fork starts from."""

    sandbox: Sandbox
    snapshot_key: str
    keep_installed: bool


@dataclass(frozen=True, slots=True)
class Spec:
    """One sandbox to make or to adopt."""

    sandbox_id: str
    key: str
    """Unique for all time, unlike the id, and safe in a path, a git ref and a container's name."""
    params: CreateSandbox
    limits: ServerLimits
    """The daemon's, with the sandbox's own applied."""
    save: Callable[[Record], Awaitable[None]]
    """Stores JSON for `adopt` and `discard`. Save before each step that a crash would leave half done."""
    emit: Callable[[Event], None]
    """Adds to the sandbox's events."""
    origin: Origin | None = None
    """For a fork. If `Driver.forks` said no, make an empty sandbox: the registry fills it."""
    half_made: bool = False
    """For `discard`: the create was never answered, even if the driver's part of it was done."""

    stop_runs: Callable[[CodeworkError], None] = lambda _: None
    """Fails the runs that are working in the sandbox, with this error."""

    def tell(self, text: str) -> None:
        """Emits a notice. Those of a create are also in its result."""
        self.emit(Event(type="notice", text=text))

    def options(self, shape: type[T]) -> T:
        try:
            return msgspec.convert(self.params.options, shape)
        except msgspec.ValidationError as error:
            why = explain_mismatch(error, shape)
            raise InvalidParams(f"Invalid options for the {self.params.driver} driver: {why}.") from None


class Driver(ABC):
    """Makes one kind of sandbox. There is one instance per daemon, made on first use."""

    capabilities: ClassVar[frozenset[str]]

    def __init__(self, home: Path, config: Config) -> None:
        self.home = home
        self.config = config

    @abstractmethod
    async def create(self, spec: Spec) -> Sandbox:
        """If it fails or is cancelled, it first undoes all that it made."""

    async def unavailable(self) -> str | None:
        """Why no sandbox can be made now, and the cure."""
        return None

    def options_type(self) -> type[msgspec.Struct] | None:
        """What `options` must fit. With it, a project's defaults are checked as they are read."""
        return None

    def forks(self, source: Sandbox) -> bool:
        """Whether `create` can itself give a new sandbox the files of a snapshot of `source`."""
        return False

    async def adopt(self, spec: Spec, record: Record) -> Sandbox:
        """Takes over a durable sandbox from a process that has ended."""
        raise Unsupported(f"The {spec.params.driver} driver cannot adopt a sandbox.")

    async def status(self, spec: Spec, record: Record) -> Status:
        """Of a durable sandbox that no process holds, without adopting it."""
        return Status("stopped")

    async def discard(self, spec: Spec, record: Record) -> Closed:
        """Undoes a create, or finishes a close, that a crash cut short. It never deletes work."""
        return Closed()

    async def drop_kept(self, key: str, closed: Closed) -> Closed:
        """Deletes what an earlier close kept, for a close with `discard`. Returns what is still kept."""
        notice = "It was closed before, and its work was kept. `codework prune` reclaims a worktree."
        return msgspec.structs.replace(closed, notices=[notice])

    async def prune(self, params: Prune, live_keys: Collection[str]) -> Pruned:
        """Reclaims what this home's sandboxes left behind, sparing those with the given keys."""
        return Pruned()

    async def build_image(self, params: BuildImage, progress: Callable[[str], Awaitable[None]]) -> str:
        """Returns the image's name."""
        raise Unsupported(f"The {params.driver} driver builds no images; use docker or podman.")

    async def shut_down(self) -> None:  # noqa: B027
        """Closes the driver's own connections."""
