"""The `process.*` calls, the same on every driver: ids, limits, encodings and waiting."""

from __future__ import annotations

import asyncio
import codecs
import math
import secrets
import time
from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field

from msgspec.structs import replace

from codework_protocol import processes as wire
from codework_protocol.errors import InvalidParams, LimitExceeded, SandboxNotFound
from codework_protocol.files import path_from_wire
from codework_protocol.racing import first_of

from ...in_flight import make_room
from ...paging import by_age, paginate
from ...principal import Owned
from ..interface import Background, ExecRequest, Offsets, Stretch
from ..service.admission import check_env
from ..service.content import from_wire, to_base64
from ..service.entry import Entry
from ..service.registry import Registry
from .failures import no_such_process
from .held import HeldProcesses
from .tails import Tails

MOST_PROCESSES = 100
"""Of one sandbox. Those that have ended make room for new ones, oldest first."""
READ_BYTES = 512 * 1024
"""Of each stream, in one answer."""
_COMMAND_CHARACTERS = 1000
_DYING_SECONDS = 10
_CONTINUATIONS = bytes(range(0x80, 0xC0))


@dataclass(slots=True)
class _Place:
    """One sandbox's processes."""

    processes: Background
    closing: asyncio.Event = field(default_factory=asyncio.Event)
    starting: asyncio.Lock = field(default_factory=asyncio.Lock)

    async def wait(self, process_id: str, seconds: float, beyond: Offsets | None = None) -> None:
        await first_of(self.processes.wait(process_id, seconds, beyond), self.closing.wait())
        if self.closing.is_set():
            raise SandboxNotFound("The sandbox was closed, and its processes with it.")

    async def describe(self, process_id: str) -> wire.ProcessInfo:
        for info in await self.processes.describe(process_id):
            return info
        raise no_such_process(process_id)

    async def ended(self, process_id: str, seconds: float) -> wire.ProcessInfo:
        deadline = time.monotonic() + seconds
        while (info := await self.describe(process_id)).running and time.monotonic() < deadline:
            await self.wait(process_id, deadline - time.monotonic())
        return info


class ProcessService:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._places: dict[Entry, _Place] = {}
        self._tails = Tails()
        registry.on_closing.append(self._let_go)

    async def start(self, params: wire.StartProcess) -> wire.ProcessInfo:
        if "\0" in params.command or "\0" in (params.cwd or ""):
            raise InvalidParams("`command` and `cwd` cannot hold NUL. Pass binary data with `process.write`.")
        check_env(params.env)
        cwd = params.cwd and path_from_wire(params.cwd)
        async with self._in(params.sandbox_id) as place, place.starting:
            await _make_room_for_one(place.processes)
            info = wire.ProcessInfo(
                process_id=f"pr-{secrets.token_hex(6)}@{params.sandbox_id}",
                sandbox_id=params.sandbox_id,
                command=params.command[:_COMMAND_CHARACTERS],
                started_at=time.time(),
            )
            request = ExecRequest(command=params.command, timeout=math.inf, cwd=cwd, env=params.env)
            await place.processes.start(info, request)
        return info

    async def write(self, params: wire.WriteProcess) -> None:
        data = await from_wire(params.content, params.encoding, "content")
        async with self._of(params) as place:
            await place.processes.write(params.process_id, data, params.close, params.timeout_ms / 1000)

    async def read(self, params: wire.ReadProcess) -> wire.ProcessOutput:
        async with self._of(params) as place:
            output = await _read(place, params, params.timeout_ms / 1000)
        await make_room(len(output.stdout) + len(output.stderr))
        return output

    async def follow(
        self, params: wire.ReadProcess, deliver: Callable[[wire.ProcessOutput], Awaitable[None]]
    ) -> wire.ProcessOutput:
        async with self._of(params) as place:
            while True:
                output = await _read(place, params, math.inf)
                await deliver(output)
                if output.exit_code is not None:
                    return replace(output, stdout="", stderr="", dropped_bytes=0)
                params = replace(
                    params, stdout_offset=output.stdout_offset, stderr_offset=output.stderr_offset
                )

    async def wait(self, params: wire.WaitProcess) -> wire.ProcessInfo:
        seconds = math.inf if params.timeout_ms is None else params.timeout_ms / 1000
        async with self._of(params) as place:
            return await place.ended(params.process_id, seconds)

    async def kill(self, params: wire.KillProcess) -> wire.ProcessInfo:
        async with self._of(params) as place:
            await place.processes.kill(params.process_id, params.signal)
            return await place.ended(params.process_id, _DYING_SECONDS)

    async def page(self, params: wire.ListProcesses) -> wire.ProcessPage:
        async with self._in(params.sandbox_id) as place:
            found = await place.processes.describe()
        processes, cursor = paginate(found, lambda info: by_age(info.started_at, info.process_id), params)
        return wire.ProcessPage(processes=processes, next_cursor=cursor)

    async def owner(self, process_id: str) -> Owned:
        return Owned(None, wire.sandbox_of(process_id))

    async def shut_down(self) -> None:
        await asyncio.gather(*map(self._let_go, [*self._places]))

    @asynccontextmanager
    async def _of(self, params: wire.ProcessRef) -> AsyncIterator[_Place]:
        sandbox_id = wire.sandbox_of(params.process_id)
        if not sandbox_id or params.sandbox_id not in (None, sandbox_id):
            raise no_such_process(params.process_id)
        async with self._in(sandbox_id) as place:
            yield place

    @asynccontextmanager
    async def _in(self, sandbox_id: str) -> AsyncIterator[_Place]:
        async with self._registry.use(sandbox_id) as entry:
            if entry not in self._places:
                sandbox, kept = entry.sandbox, entry.limits.output_bytes
                self._places[entry] = _Place(sandbox.background or HeldProcesses(sandbox, self._tails, kept))
            yield self._places[entry]

    async def _let_go(self, entry: Entry) -> None:
        if place := self._places.pop(entry, None):
            place.closing.set()
            if isinstance(place.processes, HeldProcesses):
                await place.processes.close()


async def _make_room_for_one(processes: Background) -> None:
    known = await processes.describe()
    if len(known) < MOST_PROCESSES:
        return
    if not (ended := [info for info in known if not info.running]):
        raise LimitExceeded(f"The sandbox runs {MOST_PROCESSES} processes. Kill one.", limit="processes")
    await processes.forget(min(ended, key=lambda info: info.started_at).process_id)


async def _read(place: _Place, params: wire.ReadProcess, seconds: float) -> wire.ProcessOutput:
    asked, deadline = (params.stdout_offset, params.stderr_offset), time.monotonic() + seconds
    while True:
        out, err, exit_code = await place.processes.read(params.process_id, asked, READ_BYTES)
        if asked[0] > out.total or asked[1] > err.total:
            raise InvalidParams(
                f"An offset is past the output so far: {out.total} bytes of stdout and {err.total} of stderr."
            )
        has_ended = exit_code is not None
        stdout, out_offset, out_dropped = await _encode(out, asked[0], params.encoding, has_ended)
        stderr, err_offset, err_dropped = await _encode(err, asked[1], params.encoding, has_ended)
        offsets, totals = (out_offset, err_offset), (out.total, err.total)
        if offsets != asked or has_ended or time.monotonic() >= deadline:
            return wire.ProcessOutput(
                process_id=params.process_id,
                stdout=stdout,
                stderr=stderr,
                stdout_offset=out_offset,
                stderr_offset=err_offset,
                dropped_bytes=out_dropped + err_dropped,
                exit_code=exit_code if offsets == totals else None,
            )
        await place.wait(params.process_id, deadline - time.monotonic(), totals)


async def _encode(stretch: Stretch, asked: int, encoding: str, has_ended: bool) -> tuple[str, int, int]:
    """The content, the offset after it, and the bytes missing before it. Text has no half characters."""
    data, start = stretch.data, stretch.start
    if encoding == "base64":
        return await to_base64(data), start + len(data), start - asked
    if start > asked:
        data = data[:3].lstrip(_CONTINUATIONS) + data[3:]
        start += len(stretch.data) - len(data)
    text, used = codecs.utf_8_decode(data, "replace", has_ended and start + len(data) == stretch.total)
    return text, start + used, start - asked
