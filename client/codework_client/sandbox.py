"""Handles for a sandbox and for a session on it."""

from __future__ import annotations

import base64
import hashlib
import os
import sys
import warnings
from collections.abc import AsyncIterator, Awaitable, Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, TypeVar, Unpack

from codework_protocol import methods
from codework_protocol.base import Encoding
from codework_protocol.errors import CodeworkError, InvalidParams, Unsupported
from codework_protocol.events import Event
from codework_protocol.files import Entry, EntryPage, WriteFile
from codework_protocol.merges import MergeResult, PullRequestSpec, PushResult, Strategy, UpdateResult
from codework_protocol.runs import RunInfo
from codework_protocol.sandboxes import Closed, Exec, ExecResult, SandboxInfo, SessionInfo
from codework_protocol.searches import GlobPage, Match, MatchPage, WatchFiles
from codework_protocol.snapshots import Diff, SnapshotInfo
from codework_protocol.terminals import TerminalResult

from . import large
from .drivers import DriverChoice
from .execs import OnOutput, stream_exec
from .processes import Process
from .progress import Copied, OnProgress
from .remote import troubles
from .runs import Agent, OnEvent, Run, RunOptions, as_spec, check_command, start_run
from .watches import Watch

if TYPE_CHECKING:
    from .client import Client

Page = TypeVar("Page", EntryPage, GlobPage, MatchPage)


async def _pages(fetch: Callable[..., Awaitable[Page]]) -> AsyncIterator[Page]:
    page = await fetch()
    yield page
    while page.next_cursor is not None:
        page = await fetch(cursor=page.next_cursor)
        yield page


class Place:
    """Where a command can run: a sandbox, or a session."""

    def __init__(self, client: Client, sandbox_id: str, session_id: str | None, owned: bool) -> None:
        self._client, self._sandbox_id, self._session_id, self._owned = client, sandbox_id, session_id, owned

    @property
    def sandbox_id(self) -> str:
        return self._sandbox_id

    async def exec(
        self,
        command: str,
        *,
        cwd: str | None = None,
        env: dict[str, str] | None = None,
        stdin: str | bytes = "",
        timeout_ms: int | None = None,
        encoding: Encoding = "utf-8",
        exec_id: str | None = None,
        on_output: OnOutput | None = None,
        user: str | None = None,
    ) -> ExecResult:
        """A command that fails is a result. Cancelling the call kills the command."""
        params = Exec(
            sandbox_id=self._sandbox_id,
            session_id=self._session_id,
            command=command,
            cwd=cwd,
            env=env or {},
            timeout_ms=timeout_ms,
            encoding=encoding,
            exec_id=exec_id,
            user=user,
        )
        async with large.with_stdin(self._client, params, stdin) as params:
            if on_output is not None:
                return await stream_exec(self._client, params, on_output)
            return await self._client.call(methods.SANDBOX_EXEC, params)

    async def cancel(self, exec_id: str) -> bool:
        """Stops the exec that was given that id. It then returns its output so far."""
        return (await self._client.sandbox_cancel(sandbox_id=self._sandbox_id, exec_id=exec_id)).cancelled

    async def start_run(
        self, prompt: str | None = None, *, check: str | None = None, **options: Unpack[RunOptions]
    ) -> Run:
        """Starts an agent here, and returns at once."""
        where = {"sandbox_id": self._sandbox_id, "session_id": self._session_id}
        return await start_run(self._client, prompt, options, check=check, **where)

    async def run(
        self,
        prompt: str | None = None,
        *,
        on_event: OnEvent | None = None,
        check: bool | str = False,
        **options: Unpack[RunOptions],
    ) -> RunInfo:
        """Runs an agent here to its end. A run that fails is a result, or with `check=True` a `RunFailed`.

        A `check` that is text is a command that the work must pass.
        """
        started = await self.start_run(prompt, check=check_command(check), **options)
        return await started.wait(on_event=on_event, check=check is True)

    async def _end(self) -> object:
        raise NotImplementedError

    async def __aexit__(self, _: object, failure: BaseException | None, __: object) -> None:
        if self._owned:
            try:
                await self._end()
            except CodeworkError as error:
                if failure is None:
                    raise
                failure.add_note(f"Closing also failed: {error}")


class Session(Place):
    """A directory, variables and functions that last from one exec to the next, and a conversation."""

    def __init__(self, client: Client, info: SessionInfo, owned: bool) -> None:
        super().__init__(client, info.sandbox_id, info.session_id, owned)
        self._info = info

    @property
    def id(self) -> str:
        return self._info.session_id

    @property
    def session_id(self) -> str:
        return self._info.session_id

    async def close(self) -> None:
        await self._client.session_close(session_id=self.id)

    _end = close

    async def __aenter__(self) -> Session:
        return self


class Sandbox(Place):
    def __init__(self, client: Client, info: SandboxInfo, owned: bool) -> None:
        super().__init__(client, info.sandbox_id, None, owned)
        self._info = info
        self._closed: Closed | None = None

    @property
    def id(self) -> str:
        return self._sandbox_id

    @property
    def info(self) -> SandboxInfo:
        """As of the handle's making or its last `refresh`."""
        return self._info

    @property
    def branch(self) -> str | None:
        return self._info.branch

    @property
    def worktree_path(self) -> str | None:
        return self._info.worktree_path

    @property
    def closed(self) -> Closed | None:
        """The answer to the close, which says where uncommitted work was kept."""
        return self._closed

    async def refresh(self) -> SandboxInfo:
        self._info = await self._client.sandbox_get(sandbox_id=self.id)
        return self._info

    async def session(self, session_id: str | None = None) -> Session:
        """A new session. The handle closes it on leaving `with`."""
        info = await self._client.session_create(sandbox_id=self.id, session_id=session_id)
        return Session(self._client, info, owned=True)

    def events(self, after: int = 0) -> AsyncIterator[Event]:
        return self._client.events(sandbox_id=self.id, after=after)

    async def interactive(
        self, prompt: str | None = None, *, agent: Agent | None = None, session_id: str | None = None
    ) -> TerminalResult:
        """Attaches the agent's own interface, or without one bash, to this process's terminal."""
        if sys.platform == "win32":
            raise Unsupported("`interactive` needs a POSIX terminal. Use WSL, or the TypeScript client.")
        from .terminal import attach

        return await attach(
            self._client, sandbox_id=self.id, agent=as_spec(agent), prompt=prompt, session_id=session_id
        )

    # Processes

    async def start(
        self, command: str, *, cwd: str | None = None, env: dict[str, str] | None = None
    ) -> Process:
        """Starts a command in the background, and returns at once."""
        info = await self._client.process_start(sandbox_id=self.id, command=command, cwd=cwd, env=env or {})
        return Process(self._client, info)

    async def processes(self) -> list[Process]:
        """Oldest first, with those that have ended."""
        page = await self._client.process_list(sandbox_id=self.id)
        return [Process(self._client, info) for info in page.processes]

    # Files

    async def write(
        self, path: str, content: str | bytes, *, mode: int | None = None, if_version: str | None = None
    ) -> str | None:
        """Returns the file's version. With `if_version`, it raises `FileChanged` if the file has another."""
        params = WriteFile(sandbox_id=self.id, path=path, content="", mode=mode, if_version=if_version)
        return (await large.write(self._client, params, content)).version

    async def read(self, path: str, *, snapshot_id: str | None = None) -> str:
        return await large.read_text(self._client, self.id, path, snapshot_id)

    async def read_bytes(self, path: str, *, snapshot_id: str | None = None) -> bytes:
        return await large.read(self._client, self.id, path, snapshot_id)

    async def read_range(self, path: str, offset: int, length: int) -> bytes:
        """Fewer bytes only at the file's end. One call carries at most the daemon's `requestBytes`."""
        found = await self._client.fs_read(
            sandbox_id=self.id, path=path, encoding="base64", offset=offset, length=length
        )
        return base64.b64decode(found.content)

    async def read_versioned(self, path: str) -> tuple[bytes, str]:
        """The content, and its version for `write`."""
        data = await self.read_bytes(path)
        return data, hashlib.sha256(data).hexdigest()

    async def edit(self, path: str, old_text: str, new_text: str, *, replace_all: bool = False) -> int:
        """Returns the number of replacements."""
        edited = await self._client.fs_edit(
            sandbox_id=self.id, path=path, old_text=old_text, new_text=new_text, replace_all=replace_all
        )
        return edited.replacements

    async def stat(self, path: str, *, follow: bool = False) -> Entry:
        return await self._client.fs_stat(sandbox_id=self.id, path=path, follow=follow)

    async def remove(self, path: str, *, recursive: bool = False) -> None:
        await self._client.fs_remove(sandbox_id=self.id, path=path, recursive=recursive)

    async def entries(self, path: str = ".", *, recursive: bool = False) -> list[Entry]:
        """All pages of `fs.list`."""
        find = partial(
            self._client.fs_list, sandbox_id=self.id, path=path, recursive=recursive, limit=100_000
        )
        return [entry async for page in _pages(find) for entry in page.entries]

    async def glob(
        self, pattern: str, path: str = ".", *, ignore: bool = True, directories: bool = False
    ) -> list[Entry]:
        """All pages of `fs.glob`."""
        find = partial(self._client.fs_glob, sandbox_id=self.id, pattern=pattern, path=path, limit=100_000)
        pages = _pages(partial(find, ignore=ignore, directories=directories))
        return [entry async for page in pages for entry in page.entries]

    async def search(self, pattern: str, path: str = ".", **params: Any) -> AsyncIterator[Match]:
        """The matching lines, fetched a page at a time. `params` are those of `Client.fs_search`."""
        find = partial(self._client.fs_search, sandbox_id=self.id, pattern=pattern, path=path, **params)
        async for page in _pages(find):
            for notice in page.notices:
                warnings.warn(notice, stacklevel=2)
            for match in page.matches:
                yield match

    async def watch(self, path: str = ".", pattern: str = "**", *, ignore: bool = True) -> Watch:
        """Every change after this returns is reported. The handle ends the watch on leaving `with`."""
        params = WatchFiles(sandbox_id=self.id, path=path, pattern=pattern, ignore=ignore, notify=False)
        return Watch(self._client, params, (await self._client.call(methods.FS_WATCH, params)).watch_id)

    async def copy_in(
        self,
        source: str | os.PathLike[str],
        target: str = ".",
        *,
        ignore: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Copied:
        """Copies a folder's content into `target`, or a file to it, from the caller's machine.

        With `ignore`, `.git` and what `.gitignore` files name are left out.
        """
        from .transfer import upload

        return await upload(self._client, self, os.fspath(source), target, ignore, on_progress)

    async def copy_out(
        self,
        source: str,
        target: str | os.PathLike[str],
        *,
        ignore: bool = True,
        on_progress: OnProgress | None = None,
    ) -> Copied:
        """The reverse of `copy_in`. Nothing is ever written outside `target`."""
        from .transfer import download

        return await download(self._client, self, source, os.fspath(target), ignore, on_progress)

    # The branch

    async def merge(
        self,
        into: str | None = None,
        *,
        check: str | None = None,
        strategy: Strategy = "merge",
        **params: Any,
    ) -> MergeResult:
        """A merge that did not happen is a result. It works after `close` too."""
        return await self._client.remote.merge(
            self._info.repository, sandbox_id=self.id, into=into, check=check, strategy=strategy, **params
        )

    async def update(
        self, source: str | None = None, *, strategy: Literal["merge", "rebase"] = "merge"
    ) -> UpdateResult:
        """Takes in the commits of another branch. Conflicts are left in the sandbox."""
        await self._client.remote.catch_up(self._info.repository, source)
        return await self._client.sandbox_update(sandbox_id=self.id, source=source, strategy=strategy)

    async def push(
        self,
        remote: str | None = None,
        *,
        pull_request: bool | PullRequestSpec | dict[str, Any] = False,
        **params: Any,
    ) -> PushResult:
        """From the host, with the host's credentials. It works after `close` too."""
        return await self._client.sandbox_push(
            sandbox_id=self.id, remote=remote, pull_request=pull_request or None, **params
        )

    # Snapshots

    async def snapshot(self, snapshot_id: str | None = None, *, label: str | None = None) -> str:
        """Returns the snapshot's id."""
        taken = await self._client.sandbox_snapshot(sandbox_id=self.id, snapshot_id=snapshot_id, label=label)
        return taken.snapshot_id

    async def snapshots(self) -> list[SnapshotInfo]:
        return (await self._client.snapshot_list(sandbox_id=self.id, limit=100_000)).snapshots

    async def restore(self, snapshot_id: str) -> str:
        """Returns the id of a snapshot of what was replaced."""
        restored = await self._client.sandbox_restore(sandbox_id=self.id, snapshot_id=snapshot_id)
        return restored.replaced_snapshot_id

    async def diff(
        self, snapshot_id: str | None = None, *, to: str | None = None, path: str | None = None
    ) -> Diff:
        return await self._client.sandbox_diff(
            sandbox_id=self.id, snapshot_id=snapshot_id, to_snapshot_id=to, path=path
        )

    async def fork(
        self,
        snapshot_id: str | None = None,
        *,
        sandbox: DriverChoice | str | None = None,
        branch: str | None = None,
        cwd: str | os.PathLike[str] | None = None,
        **params: Any,
    ) -> Sandbox:
        """`params` are those of `Client.sandbox_fork`. With `session_id`, see `forked_session`."""
        if "sandbox_id" in params:
            raise InvalidParams(
                "`fork` copies the sandbox that it is called on. To name the copy, give `new_sandbox_id`."
            )
        if sandbox is not None:
            # A fork of a worktree stays in its repository, wherever the caller is.
            chosen = self._client.create_params(sandbox, cwd, branch=branch)
            params = {"driver": chosen.driver, "options": chosen.options or None, **params}
            cwd = cwd if self.branch else chosen.cwd
        folder = None if cwd is None else self._client.host_path(cwd)
        forked = await self._client.sandbox_fork(
            sandbox_id=self.id, snapshot_id=snapshot_id, branch=branch, cwd=folder, **params
        )
        return Sandbox(self._client, forked, owned=True)

    async def forked_session(self) -> Session:
        """The copy of the session that was named to the `fork` that made this handle."""
        session_id = getattr(self._info, "session_id", None)
        if session_id is None:
            raise ValueError("this sandbox was not forked with a session_id")
        return await self._client.attach_session(session_id)

    async def close(self, discard: bool = False) -> Closed:
        """With `discard`, uncommitted work or a scratch workspace is deleted."""
        if self._closed is None or discard:
            self._closed = await self._client.sandbox_close(sandbox_id=self.id, discard=discard or None)
            fetched = await self._client.remote.bring_back(self._info.repository, self.branch)
            self._closed.notices += troubles(fetched)
        return self._closed

    _end = close

    async def __aenter__(self) -> Sandbox:
        return self
