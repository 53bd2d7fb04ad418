"""`Background` for any sandbox that has none of its own: each process is an exec that the daemon holds."""

from __future__ import annotations

import asyncio
import signal
from collections.abc import Callable
from contextlib import suppress

from msgspec.structs import replace

from codework_protocol.errors import CodeworkError, Unsupported
from codework_protocol.processes import ProcessInfo, Signal

from ...tasks import Tasks
from ..interface import ExecRequest, Offsets, Sandbox, StreamName, Stretch
from .failures import input_closed, input_unread, no_such_process
from .tails import Tail, Tails

LIFETIME_SECONDS = 10**8
"""Stands for no timeout, which an exec cannot have."""
_PIPE_BYTES = 64 * 1024
_STOPPING_SECONDS = 5


class _Process:
    def __init__(self, info: ProcessInfo, kept_bytes: int) -> None:
        self.info = info
        self.output = {"stdout": Tail(kept_bytes), "stderr": Tail(kept_bytes)}
        self.cancel: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self.signal = signal.SIGKILL
        self.input, self.takes_input = bytearray(), True
        self.writing = asyncio.Lock()
        self._changed = asyncio.Event()

    def changed(self) -> None:
        self._changed.set()
        self._changed.clear()

    async def until(self, holds: Callable[[], object]) -> None:
        while not holds():
            await self._changed.wait()

    async def feed(self) -> bytes:
        await self.until(lambda: self.input or not self.takes_input)
        data, self.input = bytes(self.input), bytearray()
        self.changed()
        return data

    async def write(self, data: bytes, close: bool) -> None:
        async with self.writing:
            for start in range(0, len(data), _PIPE_BYTES):
                await self.until(lambda: len(self.input) < _PIPE_BYTES or not self.takes_input)
                if not self.takes_input:
                    raise input_closed()
                self.input += data[start : start + _PIPE_BYTES]
                self.changed()
            if close:
                self.takes_input = False
                self.changed()


class HeldProcesses:
    def __init__(self, sandbox: Sandbox, tails: Tails, kept_bytes: int) -> None:
        self._sandbox, self._tails, self._kept_bytes = sandbox, tails, kept_bytes
        self._processes: dict[str, _Process] = {}
        self._tasks = Tasks()

    async def start(self, info: ProcessInfo, request: ExecRequest) -> None:
        process = self._processes[info.process_id] = _Process(info, self._kept_bytes)

        async def keep(stream: StreamName, data: bytes) -> None:
            self._tails.add(process.output[stream], data)
            process.changed()

        request.timeout, request.on_output, request.cancel = LIFETIME_SECONDS, keep, process.cancel
        request.feed = process.feed
        self._tasks.start(self._run(process, request))

    async def _run(self, process: _Process, request: ExecRequest) -> None:
        code, notices = 128 + signal.SIGKILL, ["The process was lost. See the daemon's log."]
        try:
            outcome = await self._sandbox.exec(request)
            code, notices = 128 + process.signal if outcome.cancelled else outcome.exit_code, outcome.notices
        except CodeworkError as error:
            notices = [error.message]
        finally:
            process.info = replace(process.info, running=False, exit_code=int(code), notices=notices)
            process.takes_input = False
            process.changed()

    async def describe(self, process_id: str | None = None) -> list[ProcessInfo]:
        return [each.info for name, each in self._processes.items() if process_id in (None, name)]

    async def write(self, process_id: str, data: bytes, close: bool, seconds: float) -> None:
        process = self._find(process_id)
        if data and not self._sandbox.takes_feeds:
            raise Unsupported("This driver's processes start with their input closed.")
        try:
            await asyncio.wait_for(process.write(data, close), seconds)
        except TimeoutError:
            raise input_unread(seconds) from None

    async def read(self, process_id: str, offsets: Offsets, most: int) -> tuple[Stretch, Stretch, int | None]:
        process = self._find(process_id)
        out, err = process.output.values()
        return out.read(offsets[0], most), err.read(offsets[1], most), process.info.exit_code

    async def wait(self, process_id: str, seconds: float, beyond: Offsets | None) -> None:
        process = self._find(process_id)

        def has_news() -> bool:
            totals = tuple(tail.total for tail in process.output.values())
            return not process.info.running or beyond not in (None, totals)

        with suppress(TimeoutError):
            await asyncio.wait_for(process.until(has_news), min(seconds, LIFETIME_SECONDS))

    async def kill(self, process_id: str, first: Signal) -> None:
        process = self._find(process_id)
        if not process.cancel.done():
            process.signal = signal.Signals[f"SIG{first}"]
            process.cancel.set_result(None)

    async def forget(self, process_id: str) -> None:
        for tail in self._processes.pop(process_id).output.values():
            self._tails.remove(tail)

    async def close(self) -> None:
        for process_id in self._processes:
            await self.kill(process_id, "KILL")
        await self._tasks.finish(_STOPPING_SECONDS)
        await self._tasks.cancel()
        for process_id in [*self._processes]:
            await self.forget(process_id)

    def _find(self, process_id: str) -> _Process:
        if process_id not in self._processes:
            raise no_such_process(process_id)
        return self._processes[process_id]
