"""Connections to servers in sandboxes, which callers carry on with `port.read` and `port.write`."""

from __future__ import annotations

import asyncio
import secrets
import time
from contextlib import AsyncExitStack
from dataclasses import dataclass, field

from codework_protocol.errors import InvalidParams, LimitExceeded, Unsupported
from codework_protocol.ports import ConnectPort, PortData, PortRef, WritePort

from ...tasks import Tasks
from ..interface import ByteStream
from .content import from_wire, to_base64
from .entry import Entry
from .registry import Registry

READ_SECONDS = 20
LEASE_SECONDS = 60
"""A connection that nobody has read or written for this long has lost its caller."""
MOST_CONNECTIONS = 128
"""Of one sandbox."""
_READ_BYTES = 1 << 20


@dataclass(slots=True)
class _Connection:
    entry: Entry
    stream: ByteStream
    used_at: float = field(default_factory=time.monotonic)
    received: bytearray = field(default_factory=bytearray)
    has_ended: bool = False
    changed: asyncio.Condition = field(default_factory=asyncio.Condition)

    async def fill(self) -> None:
        while not self.has_ended:
            data = await self.stream.read()
            async with self.changed:
                self.received += data
                self.has_ended |= not data
                self.changed.notify_all()
                await self.changed.wait_for(lambda: len(self.received) < _READ_BYTES)

    async def take(self) -> PortData:
        async with self.changed:
            try:
                async with asyncio.timeout(READ_SECONDS):
                    await self.changed.wait_for(lambda: self.received or self.has_ended)
            except TimeoutError:
                return PortData()
            data, ended = bytes(self.received), self.has_ended
            self.received.clear()
            self.changed.notify_all()
        return PortData(data=await to_base64(data), ended=ended)

    async def end(self) -> None:
        async with self.changed:
            self.has_ended = True
            self.changed.notify_all()


class Ports:
    def __init__(self, registry: Registry) -> None:
        self._registry = registry
        self._open: dict[str, tuple[_Connection, asyncio.Task[None]]] = {}
        self._tasks = Tasks()
        registry.on_closing.append(self._sandbox_closing)

    async def connect(self, params: ConnectPort) -> str:
        async with AsyncExitStack() as held:
            entry = await held.enter_async_context(self._registry.use(params.sandbox_id))
            if (connect := entry.sandbox.connect_port) is None:
                raise Unsupported(f"A {entry.params.driver} sandbox runs no servers, so it has no ports.")
            if len(self._ids_in(entry)) >= MOST_CONNECTIONS:
                raise LimitExceeded(f"A sandbox has at most {MOST_CONNECTIONS} forwarded connections.")
            connection = _Connection(entry, await connect(params.port))
            held.callback(connection.stream.close)
            connection_id = f"pc-{secrets.token_hex(12)}"
            keeping = self._tasks.start(self._keep(connection_id, connection, held.pop_all()))
            self._open[connection_id] = connection, keeping
        await asyncio.sleep(0)  # A task that is cancelled before its first step would release nothing.
        return connection_id

    async def read(self, params: PortRef) -> PortData:
        return await self._get(params).take()

    async def write(self, params: WritePort) -> None:
        await self._get(params).stream.write(await from_wire(params.data, "base64", "data"))

    async def close(self, params: PortRef) -> None:
        found = self._open.get(params.connection_id)
        if found and found[0].entry.id == params.sandbox_id:
            await self._close(params.connection_id)

    async def shut_down(self) -> None:
        await self._tasks.cancel()

    def _get(self, params: PortRef) -> _Connection:
        found = self._open.get(params.connection_id)
        if found is None or found[0].entry.id != params.sandbox_id:
            raise InvalidParams(f"The sandbox has no open connection {params.connection_id!r}.")
        found[0].used_at = time.monotonic()
        return found[0]

    async def _keep(self, connection_id: str, connection: _Connection, held: AsyncExitStack) -> None:
        filling = self._tasks.start(connection.fill())
        try:
            async with held:
                while (left := connection.used_at + LEASE_SECONDS - time.monotonic()) > 0:
                    await asyncio.sleep(left)
        finally:
            filling.cancel()
            del self._open[connection_id]
            await connection.end()

    def _ids_in(self, entry: Entry) -> list[str]:
        return [name for name, (connection, _) in self._open.items() if connection.entry is entry]

    async def _close(self, *connection_ids: str) -> None:
        tasks = [self._open[each][1] for each in connection_ids]
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)

    async def _sandbox_closing(self, entry: Entry) -> None:
        await self._close(*self._ids_in(entry))
