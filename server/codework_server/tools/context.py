"""How a tool reaches its sandbox."""

from __future__ import annotations

import asyncio
import os
import re
import shlex
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

from codework_protocol.files import Entry

from ..sandboxes.interface import ExecOutcome
from ..sandboxes.service.execs import Relay
from ..sandboxes.service.files import checked_path, explained
from ..sandboxes.service.handle import SandboxHandle

T = TypeVar("T")


class ToolError(Exception):
    """Raise it to tell the model what went wrong, in just these words."""


@dataclass(frozen=True, slots=True)
class Completed:
    exit_code: int
    stdout: str
    stderr: str
    truncated: bool = False


class ToolContext:
    """For an `async def` tool. A relative path starts at `workdir`, and `~` is the home."""

    def __init__(self, handle: SandboxHandle, alive: Callable[[], None] = lambda: None) -> None:
        self.handle = handle
        self.alive = alive
        """Tells the run that a slow tool is not idle."""
        self.relay: Relay | None = None
        """Passes the output of the `bash` tool on to a caller who asked for it."""
        self.snapshot_id: str | None = None
        """In a run, the snapshot that was taken before it."""
        self.sandbox_id = handle.entry.id
        self.workdir = handle.entry.sandbox.workdir
        self.virtual = handle.virtual

    async def locate(self, path: str) -> str:
        """The path for `handle.files`. A model that writes `~/x` or `$HOME/x` means the sandbox's home."""
        first, slash, rest = checked_path(path).partition("/")
        if slash and re.fullmatch(r"~[a-z_][\w-]*", first):
            raise ToolError(f"{path}: a user's home is not looked up. Give an absolute path, or `./{path}`.")
        if first in ("~", "$HOME", "${HOME}"):
            first = os.fsdecode((await self.handle.exec("printf %s ~", env=self.handle.env)).stdout)
            if not first.startswith("/"):
                raise ToolError(f"{path}: the sandbox has no home. Give an absolute path.")
        return first + slash + rest

    async def read_bytes(self, path: str) -> bytes:
        with explained(path):
            return await self.handle.read(await self.locate(path))

    async def read(self, path: str) -> str:
        return (await self.read_bytes(path)).decode()

    async def write(self, path: str, content: str | bytes) -> None:
        with explained(path):
            await self.handle.files.write(
                await self.locate(path), content.encode() if isinstance(content, str) else content
            )

    async def entries(self, path: str = ".", recursive: bool = False) -> list[Entry]:
        with explained(path):
            return sorted(
                await self.handle.files.entries(await self.locate(path), recursive),
                key=lambda entry: entry.path,
            )

    async def exec(self, command: str, stdin: str = "", timeout: float | None = None) -> Completed:
        """Runs bash in the agent's own session."""
        return _completed(
            await self.handle.exec(command, stdin=stdin.encode(), timeout=timeout, in_session=True)
        )

    async def spawn(self, argv: Sequence[str], stdin: str = "", timeout: float | None = None) -> Completed:
        """Runs a real program in the sandbox, and waits for it."""
        if isinstance(argv, str) or not argv:
            raise ToolError("spawn takes a list: the program, then its arguments.")
        if self.virtual:
            raise ToolError(
                f"Cannot spawn {argv[0]!r}: a {self.handle.entry.params.driver} sandbox is virtual, and "
                "runs no real process. Use `exec` for its own shell, or a sandbox on jail, docker or podman."
            )
        command = f"exec -- {shlex.join(argv)}"
        return _completed(await self.handle.exec(command, stdin=stdin.encode(), timeout=timeout))


def _completed(outcome: ExecOutcome) -> Completed:
    stdout, stderr = outcome.stdout.decode(errors="replace"), outcome.stderr.decode(errors="replace")
    return Completed(outcome.exit_code, stdout, stderr, outcome.truncated)


class BlockingToolContext:
    """`ToolContext` for a plain `def` tool, which runs in a thread of its own."""

    def __init__(self, context: ToolContext) -> None:
        self._context, self._loop = context, asyncio.get_running_loop()
        self._pending: set[Future[Any]] = set()
        self._revoked = False
        self.sandbox_id, self.workdir, self.virtual = context.sandbox_id, context.workdir, context.virtual

    def revoke(self) -> None:
        """A thread cannot be stopped, but once its call is over it can be kept out of the sandbox."""
        self._revoked = True
        for future in [*self._pending]:
            future.cancel()

    def _wait(self, call: Coroutine[Any, Any, T]) -> T:
        if self._revoked:
            call.close()
            raise ToolError("This call of the tool has ended.")
        future = asyncio.run_coroutine_threadsafe(call, self._loop)
        self._pending.add(future)
        try:
            return future.result()
        finally:
            self._pending.discard(future)

    def alive(self) -> None:
        self._loop.call_soon_threadsafe(self._context.alive)

    def read_bytes(self, path: str) -> bytes:
        return self._wait(self._context.read_bytes(path))

    def read(self, path: str) -> str:
        return self._wait(self._context.read(path))

    def write(self, path: str, content: str | bytes) -> None:
        self._wait(self._context.write(path, content))

    def entries(self, path: str = ".", recursive: bool = False) -> list[Entry]:
        return self._wait(self._context.entries(path, recursive))

    def exec(self, command: str, stdin: str = "", timeout: float | None = None) -> Completed:
        return self._wait(self._context.exec(command, stdin, timeout))

    def spawn(self, argv: Sequence[str], stdin: str = "", timeout: float | None = None) -> Completed:
        return self._wait(self._context.spawn(argv, stdin, timeout))
