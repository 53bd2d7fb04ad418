"""What a sandbox can do. A driver's sandboxes implement `Sandbox`, and the parts that they can."""

from __future__ import annotations

import asyncio
from abc import ABC, abstractmethod
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from typing import IO, TYPE_CHECKING, Literal, NamedTuple, Protocol, runtime_checkable

from codework_protocol.errors import Unsupported
from codework_protocol.files import Entry, Imported
from codework_protocol.processes import ProcessInfo, Signal
from codework_protocol.runs import Commit
from codework_protocol.sandboxes import Closed
from codework_protocol.snapshots import ChangedFile, Diff

if TYPE_CHECKING:
    from .gate.gate import Gate

StreamName = Literal["stdout", "stderr"]
OnOutput = Callable[[StreamName, bytes], Awaitable[None]]
Offsets = tuple[int, int]
"""In stdout and in stderr."""

ONE_USER = "This sandbox has only one user. `user` needs the docker or the podman driver."


@dataclass(slots=True, kw_only=True)
class ExecRequest:
    command: str
    timeout: float
    """In seconds."""
    session_id: str | None = None
    """Its shell state is made on first use. The registry sends one exec of a session at a time."""
    cwd: str | None = None
    env: Mapping[str, str] = field(default_factory=dict)
    """Like `cwd`, for this exec only."""
    stdin: bytes = b""
    on_output: OnOutput | None = None
    """Gets all output, also past the limit of what is captured."""
    cancel: asyncio.Future[None] | None = None
    """Once this is done, all that the command started is killed, and the exec returns."""
    feed: Callable[[], Awaitable[bytes]] | None = None
    """Given for a background process, and heeded by a sandbox that `takes_feeds`.

    It gives the next piece of stdin, and nothing at the end. Such an exec captures no output, and lasts
    until its background jobs have ended too.
    """


@dataclass(slots=True, kw_only=True)
class ExecOutcome:
    exit_code: int
    """124 on a timeout, 130 if cancelled."""
    stdout: bytes
    stderr: bytes
    timed_out: bool = False
    cancelled: bool = False
    truncated: bool = False
    notices: list[str] = field(default_factory=list)


@dataclass(frozen=True, slots=True)
class Status:
    state: Literal["running", "stopped", "failed"] = "running"
    reason: str | None = None
    size_bytes: int | None = None
    ports: Mapping[str, str] = field(default_factory=dict)


class Allotment(NamedTuple):
    """What a virtual sandbox has of its owner's."""

    user: str
    """Workers share their time between users, and then between a user's sandboxes."""
    ceiling: tuple[int, str] | None
    """The size to which its files may grow, and the quota that says so."""


class Sandbox(ABC):
    """A filesystem and a shell. Failures other than a path's are `CodeworkError`."""

    files: FileAccess
    snapshots: Snapshots | None = None
    processes: Processes | None = None
    repository: Repository | None = None
    background: Background | None = None
    """Without it, each background process is an exec that the daemon holds."""
    takes_feeds = False
    gate: Gate | None = None
    """If it was created with `egress`."""
    connect_port: Callable[[int], Awaitable[ByteStream]] | None = None
    """To a server on its loopback."""

    workdir = "/"
    branch: str | None = None
    worktree_path: str | None = None
    durable = False
    """It outlives the process: the next one adopts it from the record that its driver saved."""
    persistent = False
    """The caller asked to keep it, so even an embedded daemon only releases it when it ends."""

    @abstractmethod
    async def exec(self, request: ExecRequest) -> ExecOutcome:
        """Runs bash. If the calling task is cancelled, all that the command started is killed."""

    @abstractmethod
    async def close(self) -> Closed:
        """Ends it, and loses no work. If this raises, the sandbox stays and it may be called again."""

    async def exec_as(self, user: str, request: ExecRequest) -> ExecOutcome:
        """Like `exec`, with no session."""
        raise Unsupported(ONE_USER)

    async def hint_changes(self, folder: str) -> ChangeHints | None:
        """For a watch of that absolute path. Without hints, a watch lists all of it again and again."""
        return None

    async def abandon(self) -> Closed:
        """Like `close`, but deletes what that would keep."""
        return await self.close()

    async def rest(self) -> None:  # noqa: B027
        """It has been idle for `idleStopSeconds`. It must still answer its next call."""

    async def undo(self) -> Closed:
        """Takes back a create that failed after the driver's part of it, so nobody has used the sandbox."""
        return await self.close()

    async def release(self) -> None:  # noqa: B027
        """Lets go of a durable sandbox and leaves it running, because the daemon is ending."""

    async def end_session(self, session_id: str) -> None:  # noqa: B027
        """Forgets a session's shell state."""

    async def check(self) -> None:  # noqa: B027
        """Brings `status` up to date. The periodic sweep calls it on durable sandboxes."""

    def allot(self, allotment: Allotment) -> None:  # noqa: B027
        """Holds from the next call on. It is never called for a sandbox of the admin's."""

    def status(self) -> Status:
        return Status()

    def take_remarks(self) -> list[str]:
        """The notices since the last call, for a run. An exec of the agent's may have had them too."""
        return []


class FileAccess(Protocol):
    """Paths are as seen inside the sandbox, or relative to its workdir. Failures are `OSError`."""

    async def read(self, path: str, offset: int, length: int) -> tuple[bytes, int]:
        """Up to `length` bytes, and the size of the whole file."""

    async def write(self, path: str, data: bytes, mode: int | None = None, append: bool = False) -> None:
        """Makes parent folders. A file that exists keeps its mode unless one is given."""

    async def stat(self, path: str, follow: bool) -> Entry: ...

    async def entries(self, path: str, recursive: bool) -> list[Entry]:
        """In any order. Links below `path` are not followed."""

    async def mkdir(self, path: str) -> None: ...

    async def remove(self, path: str, recursive: bool) -> None: ...

    async def move(self, path: str, to: str, overwrite: bool) -> None: ...

    async def unpack(self, path: str, archive: IO[bytes]) -> Imported:
        """Unpacks a plain tar, which `archives.check` has passed, with its modes and times.

        It never writes through a link that is already below `path`.
        """

    async def pack(self, path: str, members: Sequence[str] | None, sink: IO[bytes]) -> None:
        """Writes a plain tar of a folder's content, or of just those members."""


@runtime_checkable
class ReadsInBulk(Protocol):
    """What `FileAccess` may also do, to save trips. Names are relative to `path`.

    Whatever is gone or cannot be read is left out.
    """

    async def entries_of(self, path: str, folders: Sequence[str]) -> list[Entry]:
        """What is directly in each of the folders. The empty name is `path` itself."""

    async def contents_of(self, path: str, names: Sequence[str], most: int) -> dict[str, bytes]:
        """Of whole regular files, as many as fit into `most` bytes."""


@runtime_checkable
class ListsInOrder(Protocol):
    """What a `FileAccess` can add, so that a page of a listing does not cost the whole listing."""

    async def first_entries(self, path: str, recursive: bool, after: str, count: int) -> list[Entry]:
        """Of `entries`, the `count` whose paths, in their form on the wire, come next after `after`."""


@runtime_checkable
class SiftsFiles(Protocol):
    """What `FileAccess` may also do, so that a search need not fetch every file."""

    async def lacking(
        self, path: str, names: Sequence[str], clues: Sequence[bytes], any_case: bool
    ) -> set[str]:
        """Some or all of the files that hold none of the clues. `any_case` is for ASCII letters."""


class ChangeHints(Protocol):
    """Says where in a folder something may have changed. Paths are relative, and empty for all of it."""

    async def cover(self, folders: Sequence[str]) -> bool:
        """Called before these are listed. False if it cannot tell of changes in them."""

    async def next(self) -> set[str]:
        """Waits for some. A folder stands for all that is below it."""

    async def close(self) -> None: ...


class Snapshots(Protocol):
    """The registry names snapshots and keeps their list. An id is safe in a path and in a git ref."""

    async def take(self, key: str, restoring: str | None = None) -> None:
        """With `restoring`, it also holds all that a restore of that one would overwrite."""

    async def restore(self, key: str) -> None: ...

    async def delete(self, key: str) -> None: ...

    async def diff(self, since: str | None, until: str | None, folder: str | None) -> Diff:
        """`since` None is the sandbox as created; `until` None is now."""

    async def pack(self, key: str, sink: IO[bytes]) -> None:
        """Writes a snapshot's files as a plain tar, for a fork on another driver."""

    async def known_paths(self) -> set[str]:
        """The files that the sandbox is known to have had, by which such a fork tells what was deleted."""


@runtime_checkable
class ReadsSnapshots(Protocol):
    """What `Snapshots` may also do, so that one file can be read without packing all."""

    async def read(self, key: str, path: str, offset: int, length: int) -> tuple[bytes, int]:
        """Like `FileAccess.read`."""


@runtime_checkable
class StreamsDiffs(Protocol):
    """What `Snapshots` may also do, so that a large patch is never whole in memory."""

    async def write_diff(
        self, since: str | None, until: str | None, folder: str | None, sink: IO[bytes]
    ) -> list[ChangedFile]:
        """Like `diff`, but writes the patch to an empty file that can be read and rewritten."""


@dataclass(frozen=True, slots=True)
class Output:
    stream: StreamName
    data: bytes


@dataclass(frozen=True, slots=True)
class Exit:
    code: int
    out_of_memory: bool = False
    lost: bool = False
    """The process vanished without a status, as when its container was stopped."""


class Processes(Protocol):
    """Real processes. One that `start` starts is not tied to the daemon: its output is spooled."""

    isolated: bool
    """False if they run on the host with the daemon's rights."""

    async def start(self, key: str, argv: Sequence[str], env: Mapping[str, str], stdin: bytes) -> None:
        """Starts in the workdir, once: a key that was started before is left alone. Not found is 127."""

    def follow(self, key: str, stdout_offset: int, stderr_offset: int) -> AsyncIterator[Output | Exit]:
        """The output from those byte offsets, as it comes and in bounded pieces; last, the `Exit`."""

    async def kill(self, key: str) -> None:
        """Kills the process and all that it started. `follow` then ends."""

    async def forget(self, key: str) -> None:
        """Deletes the spool."""

    async def open_terminal(
        self, argv: Sequence[str], env: Mapping[str, str], rows: int, columns: int
    ) -> Terminal: ...


@runtime_checkable
class TrimsSpools(Protocol):
    """What `Processes` may also do."""

    async def trim(self, key: str, stdout_offset: int, stderr_offset: int) -> int:
        """Frees the output before those offsets if it can. Returns the bytes of disk that the spool takes."""


@dataclass(frozen=True, slots=True)
class Stretch:
    """Of a stream. It starts later than was asked if what came before is no longer kept."""

    start: int
    data: bytes
    total: int
    """All that the stream has had so far."""


class Background(Protocol):
    """The processes of `process.*`. Each keeps the last `outputBytes` of both streams, or fewer."""

    async def start(self, info: ProcessInfo, request: ExecRequest) -> None:
        """Only the request's command, `cwd` and `env` count."""

    async def describe(self, process_id: str | None = None) -> list[ProcessInfo]:
        """That one, or all."""

    async def write(self, process_id: str, data: bytes, close: bool, seconds: float) -> None: ...

    async def read(self, process_id: str, offsets: Offsets, most: int) -> tuple[Stretch, Stretch, int | None]:
        """Of stdout, of stderr, and the exit code if it has ended."""

    async def wait(self, process_id: str, seconds: float, beyond: Offsets | None) -> None:
        """For its end, or for output `beyond` those totals. It may return sooner."""

    async def kill(self, process_id: str, first: Signal) -> None: ...

    async def forget(self, process_id: str) -> None:
        """One that has ended."""


class Terminal(Protocol):
    """A process on a pseudo-terminal."""

    async def read(self) -> bytes:
        """Waits for output. Nothing means that the process has ended."""

    async def write(self, data: bytes) -> None: ...

    async def resize(self, rows: int, columns: int) -> None: ...

    async def close(self) -> int:
        """Kills what is left, and returns the exit status."""


@runtime_checkable
class TriesCommits(Protocol):
    """What a `Sandbox` with a `repository` may also do, for updates and for checks of a merge."""

    base_branch: str | None
    """The branch that its own started from."""

    async def receive(self, commit: str) -> None:
        """Makes sure that git inside has this commit of the host's."""

    def trying(self, commit: str) -> AbstractAsyncContextManager[None]:
        """Meanwhile the files are that commit's. All is put back afterwards, also after a crash."""


class ByteStream(Protocol):
    async def read(self) -> bytes:
        """Nothing at the end."""

    async def write(self, data: bytes) -> None: ...

    def close(self) -> None: ...


class Repository(Protocol):
    """The git side of a sandbox that works on a branch of a host repository."""

    root: str
    """The host checkout, which anchors `.codework/`."""

    async def host_branch(self) -> str | None:
        """What the host checkout is on."""

    async def sync(self) -> str:
        """Brings commits made inside to the host's branch and the reverse. Returns the branch's tip."""

    async def commits(self, since: str, until: str) -> list[Commit]:
        """Oldest first."""

    async def rewind(self, commit: str) -> None:
        """Moves the branch back and leaves the files, after keeping the old tip under `refs/codework/`."""
