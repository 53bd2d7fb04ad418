"""Terminals. A caller pulls their output, so they work over every transport and survive a reconnect."""

from __future__ import annotations

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable
from contextlib import AsyncExitStack

from msgspec.structs import replace

from codework_protocol.errors import CodeworkError, InvalidParams, LimitExceeded, TerminalNotFound
from codework_protocol.runs import AgentSpec
from codework_protocol.terminals import OpenTerminal, TerminalInfo, TerminalOutput, TerminalResult

from ...principal import Owned, current
from ...sandboxes.interface import Terminal
from ...sandboxes.service.admission import check_env
from ...sandboxes.service.entry import Entry
from ...sandboxes.service.execs import Execs
from ...sandboxes.service.handle import SandboxHandle
from ...sandboxes.service.registry import Registry
from ...tasks import Tasks
from ..events import notice
from . import keys, setup
from .adapters import Adapter, Command
from .takeover import Takeovers

LEASE_SECONDS = 30
"""A terminal that nobody reads for this long has lost its caller."""
RECONNECT_SECONDS = 5
"""The lease that is left when a read is cut off."""
BUFFER_BYTES = 1024 * 1024
"""With this much unread, the process waits."""
LONGEST_PROMPT_BYTES = 100_000
"""It is one argument, and those end at 128 KiB."""


class _BufferedTerminal:
    def __init__(
        self, entry: Entry, terminal: Terminal, first_commit: str | None, held: AsyncExitStack
    ) -> None:
        self.entry, self.terminal, self.opener = entry, terminal, current()
        self._first_commit, self._held = first_commit, held
        self._buffer = bytearray()
        self._start = 0
        """The offset of the buffer's first byte."""
        self._ended = False
        self._changed = asyncio.Condition()
        self._readers, self._lease_end = 0, time.monotonic() + LEASE_SECONDS
        self._pump = asyncio.create_task(self._fill())
        self.closing: asyncio.Task[TerminalResult] | None = None

    async def _fill(self) -> None:
        with contextlib.suppress(CodeworkError, OSError):  # `close` says how it ended.
            while data := await self.terminal.read():
                async with self._changed:
                    self._buffer += data
                    self._changed.notify_all()
                    await self._changed.wait_for(lambda: len(self._buffer) < BUFFER_BYTES)
        await self._end()

    async def _end(self) -> None:
        async with self._changed:
            self._ended = True
            self._changed.notify_all()

    async def read(self, offset: int, wait: float) -> TerminalOutput:
        self._readers += 1
        lease = LEASE_SECONDS
        try:
            async with self._changed:
                if not self._start <= offset <= self._start + len(self._buffer):
                    raise InvalidParams(f"The terminal's unread output begins at offset {self._start}.")
                del self._buffer[: offset - self._start]
                self._start = offset
                self._changed.notify_all()
                with contextlib.suppress(TimeoutError):
                    async with asyncio.timeout(wait):
                        await self._changed.wait_for(lambda: self._buffer or self._ended)
                data = bytes(self._buffer)
                return TerminalOutput(data=data, offset=self._start + len(data), ended=self._ended)
        except asyncio.CancelledError:
            lease = RECONNECT_SECONDS
            raise
        finally:
            self._readers, self._lease_end = self._readers - 1, time.monotonic() + lease

    def is_abandoned(self) -> bool:
        if not self.opener.may_use(self.entry.owned):
            return True
        return not self._readers and time.monotonic() > self._lease_end

    async def close(self) -> TerminalResult:
        async with self._held:
            self._pump.cancel()
            await asyncio.wait([self._pump])
            await self._end()
            result = TerminalResult(exit_code=await self.terminal.close(), branch=self.entry.sandbox.branch)
            if (repository := self.entry.sandbox.repository) and self._first_commit is not None:
                result.commits = await repository.commits(self._first_commit, await repository.sync())
            return result


class Terminals:
    def __init__(
        self,
        registry: Registry,
        execs: Execs,
        adapter_for: Callable[[AgentSpec], Adapter],
        takeovers: Takeovers,
    ) -> None:
        self._takeovers = takeovers
        self._registry, self._execs, self._adapter_for = registry, execs, adapter_for
        self._open: dict[str, _BufferedTerminal] = {}
        self._leases, self._closes = Tasks(), Tasks()
        registry.on_closing.append(self._sandbox_closing)

    async def open(self, params: OpenTerminal) -> TerminalInfo:
        check_env(params.env)
        terminal_id = f"tm-{secrets.token_hex(8)}"
        async with AsyncExitStack() as held:
            entry = await held.enter_async_context(self._registry.use(params.sandbox_id))
            setup.require_processes("A terminal", entry.params.driver, entry.driver.capabilities)
            handle, repository = SandboxHandle(entry, self._execs), entry.sandbox.repository
            command = await self._command(handle, params, terminal_id, held)
            first_commit = await repository.sync() if repository else None
            env = {"TERM": "xterm-256color", **params.env, **command.env}
            terminal = await setup.processes_of(handle).open_terminal(
                command.argv, env, params.rows, params.columns
            )
            self._open[terminal_id] = _BufferedTerminal(entry, terminal, first_commit, held.pop_all())
        self._leases.start(self._keep_lease(terminal_id))
        return TerminalInfo(terminal_id=terminal_id)

    async def _command(
        self, handle: SandboxHandle, params: OpenTerminal, key: str, held: AsyncExitStack
    ) -> Command:
        if params.agent is None:
            if params.prompt is not None or params.session_id is not None:
                raise InvalidParams(f"`{'sessionId' if params.prompt is None else 'prompt'}` needs `agent`.")
            return Command(["bash"])
        if params.prompt and (len(params.prompt.encode()) > LONGEST_PROMPT_BYTES or "\0" in params.prompt):
            raise LimitExceeded(f"An interactive prompt is text of at most {LONGEST_PROMPT_BYTES} bytes.")
        adapter = self._adapter_for(replace(params.agent, env={**params.env, **params.agent.env}))
        if gate := handle.entry.sandbox.gate:
            held.push_async_callback(gate.take_back, key)
            for text in keys.hide_keys(adapter, gate, key):
                handle.entry.emit(notice(text))
            await gate.send()
        folder = setup.private_folder(key)
        held.push_async_callback(setup.remove_private_folder, handle, folder)
        resuming = {}
        if params.session_id is not None:
            takeover = self._takeovers.hold(params.session_id, adapter, handle, folder)
            resuming = await held.enter_async_context(takeover)
        return await setup.prepare(
            adapter, handle, folder, interactive=True, prompt=params.prompt, **resuming
        )

    async def _keep_lease(self, terminal_id: str) -> None:
        while (terminal := self._open.get(terminal_id)) and not terminal.is_abandoned():
            await asyncio.sleep(1)
        if terminal is not None:
            await self.close(terminal_id)

    def _get(self, terminal_id: str) -> _BufferedTerminal:
        if terminal_id not in self._open:
            raise TerminalNotFound(
                f"There is no terminal {terminal_id!r}. It ends with the daemon, "
                f"or when it is unread for {LEASE_SECONDS} s."
            )
        return self._open[terminal_id]

    async def owner(self, terminal_id: str) -> Owned:
        found = self._get(terminal_id)
        return Owned(found.opener.user, found.entry.id)

    async def read(self, terminal_id: str, offset: int, wait: float) -> TerminalOutput:
        return await self._get(terminal_id).read(offset, wait)

    async def write(self, terminal_id: str, data: bytes) -> None:
        if (found := self._get(terminal_id)).closing is None:
            with contextlib.suppress(OSError):  # Its process has just ended, which `read` reports.
                await found.terminal.write(data)

    async def resize(self, terminal_id: str, rows: int, columns: int) -> None:
        if (found := self._get(terminal_id)).closing is None:
            with contextlib.suppress(OSError):
                await found.terminal.resize(rows, columns)

    async def close(self, terminal_id: str) -> TerminalResult:
        closing = self._closing(self._get(terminal_id))
        try:
            return await asyncio.shield(closing)
        finally:
            self._open.pop(terminal_id, None)

    def _closing(self, terminal: _BufferedTerminal) -> asyncio.Task[TerminalResult]:
        terminal.closing = terminal.closing or self._closes.start(terminal.close(), awaited=True)
        return terminal.closing

    async def _sandbox_closing(self, entry: Entry) -> None:
        """Their callers can still read the last output and fetch the result."""
        if closes := [self._closing(each) for each in self._open.values() if each.entry is entry]:
            await asyncio.wait(closes)

    async def shut_down(self) -> None:
        await self._leases.cancel()
        for terminal in self._open.values():
            self._closing(terminal)
        await self._closes.finish()
