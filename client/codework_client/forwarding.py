"""A port on this machine that leads to a server in a sandbox, through the daemon."""

from __future__ import annotations

import asyncio
import base64
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress

from codework_protocol.errors import CodeworkError
from codework_protocol.racing import first_of

from .generated_methods import Methods

_PIECE = 1 << 18
_LAST_ANSWER_SECONDS = 2
"""A program that has ended its side may still wait for the server's answer."""


@asynccontextmanager
async def forwarding(
    client: Methods,
    sandbox_id: str,
    port: int,
    local_port: int = 0,
    address: str = "127.0.0.1",
    on_error: Callable[[CodeworkError], None] = lambda _: None,
) -> AsyncIterator[int]:
    """Gives the local port. A connection that fails is closed and reported, and the others go on."""
    carrying: set[asyncio.Task[None]] = set()

    async def carry(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError):
            try:
                made = await client.port_connect(sandbox_id=sandbox_id, port=port)
                await _Connection(client, sandbox_id, made.connection_id).carry(reader, writer)
            except CodeworkError as error:
                on_error(error)

    def accept(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        task = asyncio.create_task(carry(reader, writer))
        carrying.add(task)
        task.add_done_callback(carrying.discard)

    server = await asyncio.start_server(accept, address, local_port, limit=_PIECE)
    try:
        yield server.sockets[0].getsockname()[1]
    finally:
        server.close()
        for task in carrying:
            task.cancel()
        await asyncio.gather(*carrying, return_exceptions=True)


class _Connection:
    def __init__(self, client: Methods, sandbox_id: str, connection_id: str) -> None:
        self._client = client
        self._ids = {"sandbox_id": sandbox_id, "connection_id": connection_id}
        self._pieces_received = 0

    async def carry(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        try:
            await first_of(self._send(reader), self._receive(writer))
        finally:
            with suppress(CodeworkError):
                await self._client.port_close(**self._ids)

    async def _send(self, reader: asyncio.StreamReader) -> None:
        while data := await reader.read(_PIECE):
            await self._client.port_write(**self._ids, data=base64.b64encode(data).decode())
        seen = -1
        while seen < (seen := self._pieces_received):
            await asyncio.sleep(_LAST_ANSWER_SECONDS)

    async def _receive(self, writer: asyncio.StreamWriter) -> None:
        while True:
            piece = await self._client.port_read(**self._ids)
            self._pieces_received += 1
            writer.write(base64.b64decode(piece.data))
            await writer.drain()
            if piece.ended:
                return
