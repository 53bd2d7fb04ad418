"""A sandbox that is a tree and a shell in this process."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, Any, TypeVar

from codework_protocol import errors
from codework_protocol.sandboxes import Closed
from codework_protocol.server import ServerLimits
from codework_shell.errors import LimitExceeded
from codework_shell.fs import Files, Image, Tree
from codework_shell.fs.tree import TreeFull
from codework_shell.limits import Limits
from codework_shell.process.keeping import SESSION_BYTES
from codework_shell.runtime import wait
from codework_shell.runtime.resident import give_back
from codework_shell.runtime.total import total
from codework_shell.shell import Listener, Shell

from ...machine import total_exceeded
from ..interface import (
    Allotment,
    ChangeHints,
    ExecOutcome,
    ExecRequest,
    OnOutput,
    Sandbox,
    Status,
    StreamName,
)
from .files import VirtualFiles
from .hints import Marks, TreeHints
from .images import copy_into
from .snapshots import START, VirtualSnapshots

if TYPE_CHECKING:
    from codework_shell.interp import State

T = TypeVar("T")

_LARGE_BYTES = 8 * 1024 * 1024
_FEW_SESSIONS = 16
"""No limit refuses these, so that a full sandbox can still be looked at and cleaned up."""


def new_tree(limits: ServerLimits, image: Image | None = None) -> Tree:
    shell_limits = Limits(
        output_bytes=limits.output_bytes,
        tree_bytes=limits.tree_bytes,
        tree_entries=limits.tree_entries,
        memory_bytes=limits.memory_bytes,
        call_depth=limits.call_depth,
        tasks=limits.tasks,
    )
    return Tree(shell_limits, image)


class VirtualSandbox(Sandbox):
    snapshots: VirtualSnapshots
    takes_feeds = True

    def __init__(self, tree: Tree, env: Mapping[str, str]) -> None:
        self.tree = tree
        self.shell = Shell(tree, env)
        self.files = VirtualFiles(self)
        self.snapshots = VirtualSnapshots(self)
        self._sessions: dict[str, State] = {}
        self._marks: Marks | None = None

    async def commit(self) -> None:
        """Called before a change is acknowledged. A tree in memory has nothing to do."""

    async def exec(self, request: ExecRequest) -> ExecOutcome:
        session = None
        if request.session_id is not None:
            if request.session_id not in self._sessions:
                self._admit_session()
                self._sessions[request.session_id] = self.shell.new_session()
            session = self._sessions[request.session_id]
        outcome = await self.shell.run(
            request.command,
            timeout=request.timeout,
            session=session,
            cwd=request.cwd,
            env=request.env,
            stdin=request.stdin,
            feed=request.feed,
            on_stdout=_listener(request.on_output, "stdout"),
            on_stderr=_listener(request.on_output, "stderr"),
            cancel=request.cancel,
        )
        await self.commit()
        return ExecOutcome(
            exit_code=outcome.exit_code,
            stdout=outcome.stdout,
            stderr=outcome.stderr,
            timed_out=outcome.timed_out,
            cancelled=outcome.cancelled,
            truncated=outcome.truncated,
            notices=outcome.notices,
        )

    async def hint_changes(self, folder: str) -> ChangeHints:
        return await TreeHints.open(self.ask_marks, folder)

    async def ask_marks(self, method: str, *arguments: str) -> Any:
        self._marks = self._marks or Marks(self)
        return await getattr(self._marks, method)(*arguments)

    def _admit_session(self) -> None:
        limit = self.tree.limits.memory_bytes
        if len(self._sessions) >= max(_FEW_SESSIONS, limit // SESSION_BYTES):
            raise errors.LimitExceeded(
                f"The sandbox has as many sessions as fit its limit `memoryBytes`, {limit}. Close some.",
                limit="memoryBytes",
            )
        if len(self._sessions) >= _FEW_SESSIONS and not total.can_store(SESSION_BYTES):
            raise total_exceeded()

    async def call(self, function: Callable[[Files], T]) -> T:
        """Runs a function on the tree, in this sandbox's share of the loop."""
        try:
            return await self.shell.call(function)
        except (TreeFull, LimitExceeded) as error:
            message = error.limit if isinstance(error, TreeFull) else str(error)
            name = message.rpartition("(")[2].partition(":")[0]
            named = {"limit": name.removeprefix("quota ")}
            if name != named["limit"]:
                named["quota"] = named["limit"]
            raise errors.LimitExceeded(f"{message[0].upper()}{message[1:]}.", **named) from None

    async def change(self, function: Callable[[Files], T]) -> T:
        try:
            return await self.call(function)
        finally:
            await self.commit()

    async def copy_from(self, source: VirtualSandbox, key: str) -> None:
        """Starts as a snapshot of a sandbox whose content is stored elsewhere."""
        image = source.snapshots.images[key]
        await source.call(lambda _: copy_into(image, self.tree))
        await self.snapshots.take(START)
        await self.commit()

    def directory_of(self, session_id: str) -> str | None:
        session = self._sessions.get(session_id)
        return None if session is None else str(session.directory)

    async def end_session(self, session_id: str) -> None:
        if session := self._sessions.pop(session_id, None):
            self.shell.end_session(session)

    async def close(self) -> Closed:
        await self.shell.stop()
        large = (
            self.tree.used_bytes() + sum(each.size for each in self.snapshots.images.values()) > _LARGE_BYTES
        )
        # Its parts point back at it, so without this the files would wait for the cycle collector.
        while self._sessions:
            self.shell.end_session(self._sessions.popitem()[1])
        self.snapshots.images.clear()
        self._marks = None
        self.tree.restore(new_tree(ServerLimits()).snapshot())
        if large:
            give_back()  # At once, since another process may be refused for want of it.
        return Closed()

    def allot(self, allotment: Allotment) -> None:
        self.shell.take_turns_as(allotment.user)
        self.tree.ceiling = allotment.ceiling

    def status(self) -> Status:
        return Status(size_bytes=self.tree.used_bytes())


def _listener(on_output: OnOutput | None, stream: StreamName) -> Listener | None:
    return None if on_output is None else lambda data: wait(on_output(stream, data))
