"""A workspace backend for pydantic-ai."""

from __future__ import annotations

import asyncio
import posixpath
import shlex
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager, suppress
from typing import Any, Self

from pydantic_ai.workspaces import (
    CommandResult,
    FileEntry,
    WorkspaceCommand,
    WorkspaceOutputLimitError,
    WorkspaceRef,
    WorkspaceTimeoutError,
    WorkspaceUnavailableError,
)
from pydantic_ai.workspaces.protocol import validate_timeout

from codework_protocol.errors import SandboxFailed, SandboxNotFound
from codework_protocol.files import Entry

from ..drivers import DriverChoice
from ..sandbox import Sandbox
from . import _posix
from ._source import Source

PROVIDER = "codework"


class CodeworkWorkspace:
    """Creates a sandbox on first use, which leaving `async with` closes.

    A sandbox that is given as a handle or a `ref` stays open. `params` are `server`, `token`, and those of
    `Client.create_sandbox`.
    """

    def __init__(
        self,
        sandbox: DriverChoice | str | Sandbox = "memory",
        *,
        ref: WorkspaceRef | None = None,
        **params: Any,
    ) -> None:
        if ref is not None and ref.provider != PROVIDER:
            raise ValueError(f"The ref is to a workspace of {ref.provider!r}, not of {PROVIDER!r}.")
        self._sandbox = sandbox if isinstance(sandbox, Sandbox) else None
        self._source = Source(sandbox.info.driver if isinstance(sandbox, Sandbox) else sandbox, **params)
        self._given_ref = ref
        self._owned = self._sandbox is None and ref is None
        self._opening: asyncio.Task[Sandbox] | None = None
        self._working_dir: str | None = None

    @property
    def ref(self) -> WorkspaceRef | None:
        return (
            self._given_ref if self._sandbox is None else WorkspaceRef(provider=PROVIDER, id=self._sandbox.id)
        )

    async def sandbox(self) -> Sandbox:
        """The handle, for snapshots, merges and the rest."""
        if self._sandbox is not None:
            return self._sandbox
        if self._opening is None:
            self._opening = asyncio.create_task(self._open())
        # A caller that is cancelled must not leave a sandbox behind that nothing refers to.
        return await asyncio.shield(self._opening)

    async def _open(self) -> Sandbox:
        try:
            ref = self._given_ref
            self._sandbox = await (self._source.attach(ref.id) if ref else self._source.create())
            return self._sandbox
        finally:
            self._opening = None

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, kind: object, failure: BaseException | None, traceback: object) -> None:
        if self._owned and (self._sandbox or self._opening):
            await (await self.sandbox()).__aexit__(kind, failure, traceback)

    @asynccontextmanager
    async def _using(self, path: str = ".") -> AsyncIterator[Sandbox]:
        try:
            with _posix.os_errors(path):
                yield await self.sandbox()
        except (SandboxNotFound, SandboxFailed) as error:
            raise WorkspaceUnavailableError(error.message) from error

    async def _on_path(self, command: str, path: str) -> str:
        async with self._using() as sandbox:
            return (await _posix.run_on_path(sandbox, command, path)).decode(errors="replace")

    async def working_dir(self) -> str:
        if self._working_dir is None:
            self._working_dir = (await self._on_path("pwd -P", ".")).removesuffix("\n")
        return self._working_dir

    async def run(
        self,
        command: WorkspaceCommand,
        *,
        shell: bool = False,
        env: Mapping[str, str] | None = None,
        timeout: float | None = None,
    ) -> CommandResult:
        if shell != isinstance(command, str):
            raise TypeError("A command is a string with shell=True, and otherwise a sequence of arguments.")
        validate_timeout(timeout)
        async with self._using() as sandbox:
            line = command if isinstance(command, str) else _posix.command_line(command)
            done = await _posix.run(sandbox, line, env=env, timeout=timeout)
        stdout, stderr = done.stdout.decode(errors="replace"), done.stderr.decode(errors="replace")
        if done.timed_out:
            raise WorkspaceTimeoutError(f"The command took over {timeout} s.", stdout=stdout, stderr=stderr)
        if done.truncated:
            limit = max(len(done.stdout), len(done.stderr))
            message = "The command wrote more than the sandbox's limit `outputBytes`."
            raise WorkspaceOutputLimitError(message, limit=limit, stdout=stdout, stderr=stderr)
        return CommandResult(exit_code=done.exit_code, stdout=stdout, stderr=stderr)

    async def read_bytes(self, path: str) -> bytes:
        async with self._using(path) as sandbox:
            return await sandbox.read_bytes(path)

    async def write_bytes(self, path: str, data: bytes) -> None:
        async with self._using(path) as sandbox:
            await sandbox.write(path, data)

    async def stat(self, path: str) -> FileEntry:
        async with self._using(path) as sandbox:
            return _describe(path, await sandbox.stat(path, follow=True))

    async def exists(self, path: str) -> bool:
        try:
            await self.stat(path)
        except OSError:
            return False
        return True

    async def list_dir(self, path: str) -> list[FileEntry]:
        async with self._using(path) as sandbox:
            entries = await sandbox.entries(path)
        return [await self._followed(posixpath.join(path, entry.path), entry) for entry in entries]

    async def _followed(self, path: str, entry: Entry) -> FileEntry:
        if entry.type == "symlink":
            with suppress(OSError):
                return await self.stat(path)
        return _describe(path, entry)

    async def make_dir(self, path: str) -> None:
        await self._on_path(f"mkdir -p -- {shlex.quote(path)}", path)

    async def remove(self, path: str) -> None:
        parent, name = posixpath.split(posixpath.normpath(path))
        real_parent = (await self._on_path(f"cd -- {shlex.quote(parent)} && pwd -P", path)).removesuffix("\n")
        target = posixpath.join(real_parent, name)
        if posixpath.commonpath([target, await self.working_dir()]) == target:
            raise ValueError(f"{path} is or holds the working directory, and cannot be removed.")
        async with self._using(path) as sandbox:
            await sandbox.remove(target, recursive=True)

    async def move(self, src: str, dst: str) -> None:
        await self._on_path(f"{_make_parent(dst)} && mv -fT -- {shlex.join([src, dst])}", src)

    async def copy(self, src: str, dst: str) -> None:
        # Beside `dst` first, so that it changes at once, and a link there is replaced rather than followed.
        beside = shlex.quote(posixpath.join(posixpath.dirname(dst), ".copy-XXXXXX"))
        script = (
            f"{_make_parent(dst)} && t=$(mktemp -d {beside}) || exit\n"
            f'cp -RPp -- {shlex.quote(src)} "$t/copy" && mv -fT -- "$t/copy" {shlex.quote(dst)}\n'
            'status=$?; rm -rf -- "$t"; exit $status'
        )
        await self._on_path(script, src)


def _make_parent(path: str) -> str:
    return f"mkdir -p -- {shlex.quote(posixpath.dirname(path))}"


def _describe(path: str, entry: Entry) -> FileEntry:
    size = entry.size if entry.type == "file" else None
    return FileEntry(name=posixpath.basename(path), path=path, is_dir=entry.type == "directory", size=size)
