"""Streams of bytes: a socket, and TLS over any other."""

from __future__ import annotations

import asyncio
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol, TypeVar

from ..tasks import all_of

T = TypeVar("T")
PIECE = 1 << 18
QUIET_SECONDS = 60
"""How long a connection that one side has ended may carry nothing the other way."""


class Wire(Protocol):
    """Failures are `OSError`. Whoever opened the socket at the bottom closes it."""

    async def read(self) -> bytes:
        """Nothing at the end."""

    async def write(self, data: bytes) -> None: ...

    def end(self) -> None:
        """No more will be written."""


class SocketWire:
    def __init__(self, connection: socket.socket) -> None:
        self._socket, self._loop = connection, asyncio.get_running_loop()
        connection.setblocking(False)
        if connection.family != socket.AF_UNIX:
            connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)

    async def read(self) -> bytes:
        await asyncio.sleep(0)  # Or a fast peer would keep all other connections waiting.
        return await self._loop.sock_recv(self._socket, PIECE)

    async def write(self, data: bytes) -> None:
        await self._loop.sock_sendall(self._socket, data)

    def end(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_WR)


class Unread:
    """A wire of which some bytes have been read too early."""

    def __init__(self, first: bytes, rest: Wire) -> None:
        self._first, self._rest = first, rest

    async def read(self) -> bytes:
        first, self._first = self._first, b""
        return first or await self._rest.read()

    async def write(self, data: bytes) -> None:
        await self._rest.write(data)

    def end(self) -> None:
        self._rest.end()


class TlsWire:
    """asyncio's own TLS cannot begin with bytes that were already read, as after a CONNECT."""

    def __init__(self, below: Wire, context: ssl.SSLContext, server_name: str | None) -> None:
        """Without a `server_name`, this side is the server."""
        self._below, self._incoming, self._outgoing = below, ssl.MemoryBIO(), ssl.MemoryBIO()
        self._tls = context.wrap_bio(self._incoming, self._outgoing, server_name is None, server_name)
        self._sending = asyncio.Lock()

    async def shake_hands(self) -> TlsWire:
        await self._drive(self._tls.do_handshake)
        return self

    async def read(self) -> bytes:
        try:
            pieces = [await self._drive(lambda: self._tls.read(PIECE))]
        except (ssl.SSLEOFError, ssl.SSLZeroReturnError):
            return b""
        with suppress(ssl.SSLWantReadError):
            while pieces[-1] and self._incoming.pending:
                pieces.append(self._tls.read(PIECE))
        return b"".join(pieces)

    async def write(self, data: bytes) -> None:
        await self._drive(lambda: self._tls.write(data))

    def end(self) -> None:
        self._below.end()

    async def _drive(self, step: Callable[[], T]) -> T:
        while True:
            try:
                result = step()
            except ssl.SSLWantReadError:
                await self._flush()
                if data := await self._below.read():
                    self._incoming.write(data)
                else:
                    self._incoming.write_eof()
            else:
                await self._flush()
                return result

    async def _flush(self) -> None:
        if self._outgoing.pending:
            async with self._sending:
                await self._below.write(self._outgoing.read())


async def join(near: Wire, far: Wire) -> None:
    """Passes bytes both ways until both have ended."""
    loop = asyncio.get_running_loop()

    async def pump(source: Wire, sink: Wire) -> None:
        while data := await source.read():
            await sink.write(data)
            if quiet.when() is not None:
                quiet.reschedule(loop.time() + QUIET_SECONDS)
        sink.end()
        quiet.reschedule(loop.time() + QUIET_SECONDS)

    async with asyncio.timeout(None) as quiet:
        await all_of(pump(near, far), pump(far, near))
