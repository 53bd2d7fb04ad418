"""Many connections over the stdin and stdout of a forwarder, which works wherever an exec does.

A frame is a kind, a connection's number, a length and that many bytes. Each side may have `WINDOW` frames of
data on a connection that the other has not acknowledged, so a slow connection holds up no other.
"""

from __future__ import annotations

import asyncio
import socket
import struct
from collections.abc import Callable
from contextlib import suppress
from typing import Protocol

from codework_protocol.errors import SandboxFailed

from ..tasks import Tasks, all_of
from .wires import SocketWire

HEADER = struct.Struct(">BLL")
ALIVE, OPEN, DATA, END, ACK, RESET = range(6)
WINDOW = 16
LONGEST_FRAME = 1 << 16
"""From the sandbox."""
MOST_STREAMS = 1024
ALIVE_SECONDS = 10
"""A forwarder that hears nothing for 45 s ends, which frees its port for the next."""


class Piece(Protocol):
    @property
    def stream(self) -> str: ...

    @property
    def data(self) -> bytes: ...


class Channel(Protocol):
    """The streams of a program in a sandbox."""

    async def read(self) -> Piece | None: ...

    def write(self, data: bytes) -> None: ...

    async def drain(self) -> None: ...

    def close(self) -> None: ...


class _Stream:
    def __init__(self) -> None:
        self.inbox: asyncio.Queue[bytes] = asyncio.Queue(WINDOW + 1)
        self.credit = asyncio.BoundedSemaphore(WINDOW)
        self.task: asyncio.Task[None] | None = None


class Frames:
    """The forwarder is the sandbox's to replace, so nothing that it sends is trusted."""

    def __init__(self, channel: Channel, take: Callable[[socket.socket], None]) -> None:
        self._channel, self._take = channel, take
        self._buffer = bytearray()
        self._complaint = b""
        self._streams: dict[int, _Stream] = {}
        self._tasks = Tasks()

    async def ready(self) -> None:
        try:
            await self._receive()
        except (EOFError, ValueError):
            said = self._complaint.decode(errors="replace").strip().rpartition("\n")[2]
            raise SandboxFailed(f"The gateway's forwarder could not start in the sandbox. {said}") from None

    async def keep_alive(self) -> None:
        while True:
            await asyncio.sleep(ALIVE_SECONDS)
            await self._send(ALIVE, 0)

    async def serve(self) -> None:
        """Until the forwarder ends, or breaks the protocol."""
        try:
            with suppress(EOFError, ValueError, OSError, asyncio.QueueFull):
                while True:
                    self._dispatch(*await self._receive())
        finally:
            await self._tasks.cancel()

    def _dispatch(self, kind: int, number: int, data: bytes) -> None:
        stream = self._streams.get(number)
        if kind == OPEN:
            if stream or len(self._streams) >= MOST_STREAMS:
                raise ValueError(number)
            stream = self._streams[number] = _Stream()
            stream.task = self._tasks.start(self._carry(number, stream))
            stream.task.add_done_callback(lambda _: self._streams.pop(number))
        elif stream is None:
            pass  # It crossed our reset.
        elif kind in (DATA, END):
            stream.inbox.put_nowait(data)
        elif kind == ACK:
            stream.credit.release()
        elif stream.task:
            stream.task.cancel()

    async def _carry(self, number: int, stream: _Stream) -> None:
        async def outward() -> None:
            with suppress(OSError):  # What the proxy answered before it closed must still go in.
                while data := await stream.inbox.get():
                    await wire.write(data)
                    await self._send(ACK, number)
                wire.end()

        async def inward() -> None:
            while data := await wire.read():
                await stream.credit.acquire()
                await self._send(DATA, number, data)
            await self._send(END, number)

        with suppress(OSError):
            near, far = socket.socketpair()
            with near:
                wire = SocketWire(near)
                self._take(far)
                await all_of(outward(), inward())
        await self._send(RESET, number)

    async def _send(self, kind: int, number: int, data: bytes = b"") -> None:
        self._channel.write(HEADER.pack(kind, number, len(data)) + data)
        await self._channel.drain()

    async def _receive(self) -> tuple[int, int, bytes]:
        kind, number, size = HEADER.unpack(await self._exactly(HEADER.size))
        if size > LONGEST_FRAME:
            raise ValueError(size)
        return kind, number, await self._exactly(size)

    async def _exactly(self, size: int) -> bytes:
        while len(self._buffer) < size:
            await asyncio.sleep(0)
            if (piece := await self._channel.read()) is None:
                raise EOFError
            if piece.stream == "stdout":
                self._buffer += piece.data
            else:
                self._complaint = (self._complaint + piece.data)[-1000:]
        data = bytes(self._buffer[:size])
        del self._buffer[:size]
        return data
