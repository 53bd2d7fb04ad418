"""Commands, files and snapshots in one sandbox."""

from __future__ import annotations

import io
import shlex
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Literal

from agents.sandbox import errors
from agents.sandbox.session import BaseSandboxSession, SandboxSessionState
from agents.sandbox.session.pty_types import PtyExecUpdate
from agents.sandbox.session.tar_workspace import workspace_tar_exclude_args
from agents.sandbox.session.workspace_payloads import coerce_write_payload
from agents.sandbox.types import ExecResult, User
from agents.sandbox.util.tar_utils import validate_tar_bytes

from codework_protocol.errors import CodeworkError, SandboxNotFound

from ...sandbox import Sandbox
from .. import _posix
from .commands import Commands


class CodeworkSessionState(SandboxSessionState):
    type: Literal["codework"] = "codework"
    version: Literal[1] = 1
    sandbox_id: str
    branch: str | None = None


class CodeworkSession(BaseSandboxSession):
    state: CodeworkSessionState

    def __init__(self, state: CodeworkSessionState, sandbox: Sandbox, preserved: bool) -> None:
        """`preserved` says that the sandbox already has the session's files."""
        self.state, self.sandbox = state, sandbox
        self._commands = Commands(sandbox)
        self._env: dict[str, str] | None = None
        self._set_start_state_preserved(preserved)

    async def running(self) -> bool:
        try:
            return (await self.sandbox.refresh()).state in ("running", "stopped")
        except SandboxNotFound:
            return False

    async def _prepare_backend_workspace(self) -> None:
        root = self.state.manifest.root
        await _posix.run_on_path(self.sandbox, f"mkdir -p -- {shlex.quote(root)}", root)

    async def _shutdown_backend(self) -> None:
        with suppress(SandboxNotFound):
            await self.sandbox.close()

    # Commands

    async def _environment(self) -> dict[str, str]:
        if self._env is None:
            self._env = await self.state.manifest.environment.resolve()
        return self._env

    async def _exec_internal(self, *command: str | Path, timeout: float | None = None) -> ExecResult:
        match command:
            # This is how the SDK asks for a user. The engine needs no sudo for it.
            case ("sudo", "-u", str(user), "--", *argv):
                pass
            case _:
                user, argv = "", list(command)
        with _transport_errors(command):
            done = await _posix.run(
                self.sandbox,
                _posix.command_line(argv),
                cwd=self.state.manifest.root,
                env=await self._environment(),
                user=user or None,
                timeout=timeout,
            )
        if done.timed_out:
            raise errors.ExecTimeoutError(command=command, timeout_s=timeout)
        return ExecResult(stdout=done.stdout, stderr=done.stderr, exit_code=done.exit_code)

    def supports_pty(self) -> bool:
        return True

    async def pty_exec_start(
        self,
        *command: str | Path,
        timeout: float | None = None,
        shell: bool | list[str] = True,
        user: str | User | None = None,
        tty: bool = False,
        yield_time_s: float | None = None,
        max_output_tokens: int | None = None,
    ) -> PtyExecUpdate:
        if user is not None:
            # With `retry_safe`, the SDK's tool runs it as a plain exec instead.
            message = "A background process cannot run as another user."
            raise errors.ExecTransportError(command=command, message=message, context={"retry_safe": True})
        line = _posix.command_line(self._prepare_exec_command(*command, shell=shell, user=None))
        with _transport_errors(command):
            number = await self._commands.start(
                line, self.state.manifest.root, await self._environment(), tty
            )
            return await self._commands.collect(number, yield_time_s, max_output_tokens)

    async def pty_write_stdin(
        self,
        *,
        session_id: int,
        chars: str,
        yield_time_s: float | None = None,
        max_output_tokens: int | None = None,
    ) -> PtyExecUpdate:
        with _transport_errors(("write_stdin",)):
            return await self._commands.send(session_id, chars, yield_time_s, max_output_tokens)

    async def pty_terminate_all(self) -> None:
        await self._commands.kill_all()

    # Files

    async def _validate_path_access(self, path: Path | str, *, for_write: bool = False) -> Path:
        return await self._validate_remote_path_access(path, for_write=for_write)

    async def read(self, path: Path, *, user: str | User | None = None) -> io.IOBase:
        path = await self._validate_path_access(path)
        try:
            return io.BytesIO(await _posix.read_file(self.sandbox, path.as_posix(), _name(user)))
        except FileNotFoundError as error:
            raise errors.WorkspaceReadNotFoundError(path=path, cause=error) from error
        except (OSError, CodeworkError) as error:
            raise errors.WorkspaceArchiveReadError(path=path, cause=error) from error

    async def write(self, path: Path, data: io.IOBase, *, user: str | User | None = None) -> None:
        path = await self._validate_path_access(path, for_write=True)
        content = coerce_write_payload(path=path, data=data).stream.read()
        try:
            await _posix.write_file(self.sandbox, path.as_posix(), content, _name(user))
        except (OSError, CodeworkError) as error:
            raise errors.WorkspaceArchiveWriteError(path=path, cause=error, message=str(error)) from error

    async def _write_with_execute_bits(
        self, path: Path, data: io.IOBase, *, execute_bits: int, checksum: str, user: str | User | None = None
    ) -> None:
        """The SDK's own way needs /proc, which a virtual sandbox lacks."""
        await self.write(path, data, user=user)
        classes = "".join(
            name for name, bit in zip("ugo", (0o100, 0o10, 0o1), strict=True) if execute_bits & bit
        )
        target = self.normalize_path(path).as_posix()
        await _posix.run_on_path(
            self.sandbox, f"chmod {classes}+x -- {shlex.quote(target)}", target, user=_name(user)
        )

    # Snapshots

    async def persist_workspace(self) -> io.IOBase:
        root, archive = self.state.manifest.root, f"/tmp/workspace-{uuid.uuid4().hex}.tar"
        excludes = " ".join(workspace_tar_exclude_args(self))
        try:
            await _posix.run_on_path(
                self.sandbox, f"tar {excludes} -cf {archive} -C {shlex.quote(root)} .", root
            )
            return io.BytesIO(await self.sandbox.read_bytes(archive))
        except (OSError, CodeworkError) as error:
            raise errors.WorkspaceArchiveReadError(path=Path(root), cause=error) from error
        finally:
            with suppress(CodeworkError):
                await self.sandbox.remove(archive)

    async def hydrate_workspace(self, data: io.IOBase) -> None:
        root = self.state.manifest.root
        archive = coerce_write_payload(path=Path(root), data=data).stream.read()
        try:
            validate_tar_bytes(archive, reject_rel_paths=self._mount_relpaths_within_workspace())
            await _posix.run_on_path(self.sandbox, f"tar -xf - -C {shlex.quote(root)}", root, stdin=archive)
        except (OSError, ValueError, CodeworkError) as error:
            raise errors.WorkspaceArchiveWriteError(
                path=Path(root), cause=error, message=str(error)
            ) from error

    def _should_compute_snapshot_fingerprint_on_persist(self) -> bool:
        return False

    async def _can_skip_snapshot_restore_on_resume(self, *, is_running: bool) -> bool:
        """A sandbox that is still open has work at least as new as the snapshot's."""
        return is_running

    async def _clear_workspace_root_on_resume(self) -> None:
        """A snapshot is only ever restored into a new sandbox, where clearing could hit mounted files."""


def _name(user: str | User | None) -> str | None:
    return user.name if isinstance(user, User) else user


@contextmanager
def _transport_errors(command: tuple[str | Path, ...]) -> Iterator[None]:
    try:
        yield
    except CodeworkError as error:
        raise errors.ExecTransportError(command=command, cause=error, message=error.message) from error
