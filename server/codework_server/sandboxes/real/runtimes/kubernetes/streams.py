"""The streams of an exec in a pod: one WebSocket, whose messages each start with a stream's number."""

from __future__ import annotations

import asyncio
import socket
from collections import deque

import aiohttp
import msgspec

from .....tasks import Tasks
from ....interface import Output

STDIN, STDOUT, STDERR, RESULT, RESIZE, CLOSE = (bytes([number]) for number in (0, 1, 2, 3, 4, 255))
KEEPALIVE = {"TCP_KEEPIDLE": 20, "TCP_KEEPINTVL": 5, "TCP_KEEPCNT": 4}
"""Keeps an idle shell's connection through load balancers, and notices a dead one."""
PING_SECONDS = 30
"""A proxy drops a WebSocket that has been silent for some minutes, whatever TCP does."""
EXIT_SECONDS = 5


class Cause(msgspec.Struct):
    reason: str = ""
    message: str = ""


class Details(msgspec.Struct):
    causes: list[Cause] = []


class Result(msgspec.Struct):
    status: str = ""
    message: str = ""
    details: Details = msgspec.field(default_factory=Details)

    def exit_code(self) -> int | None:
        """None if the program never ran."""
        codes = [int(cause.message) for cause in self.details.causes if cause.reason == "ExitCode"]
        return 0 if self.status == "Success" else next(iter(codes), None)


class PodChannel:
    def __init__(self, connection: aiohttp.ClientWebSocketResponse, tasks: Tasks) -> None:
        self.exit_code: int | None = None
        self._connection = connection
        self._outbox: deque[bytes] = deque()
        self._filled = asyncio.Event()
        self._emptied = asyncio.Event()
        self._takes_input = True
        self._socket = connection.get_extra_info("socket")
        _keep_alive(self._socket)
        self._closed = False
        tasks.start(self._send_all())

    async def read(self) -> Output | None:
        while (message := await self._connection.receive()).type is aiohttp.WSMsgType.BINARY:
            stream, data = message.data[:1], bytes(message.data[1:])
            if stream == RESULT and data:
                result = msgspec.json.decode(data, type=Result)
                self.exit_code = result.exit_code()
                if self.exit_code is not None:
                    break
                return Output("stderr", result.message.encode())
            if data:
                return Output("stdout" if stream == STDOUT else "stderr", data)
        self.close()
        return None

    def write(self, data: bytes) -> None:
        self.send(STDIN + data)

    def send(self, message: bytes) -> None:
        if self._takes_input:
            self._outbox.append(message)
            self._emptied.clear()
            self._filled.set()

    async def drain(self) -> None:
        if self._takes_input:
            await self._emptied.wait()

    def end_input(self) -> None:
        self.send(CLOSE + STDIN)
        self._takes_input = False

    def close(self) -> None:
        if self._closed:
            return
        self._closed, self._takes_input = True, False
        self._outbox.clear()
        self._emptied.set()
        self._filled.set()
        try:
            # A closing handshake could wait on a peer that is gone.
            if self._socket is not None:
                self._socket.shutdown(socket.SHUT_RDWR)
        except OSError:
            pass  # It has ended already.

    async def _send_all(self) -> None:
        try:
            while not self._closed:
                if self._outbox:
                    await self._connection.send_bytes(self._outbox.popleft())
                else:
                    self._filled.clear()
                    self._emptied.set()
                    try:
                        async with asyncio.timeout(PING_SECONDS):
                            await self._filled.wait()
                    except TimeoutError:
                        # Not aiohttp's heartbeat, which closes a socket that is not being read.
                        await self._connection.ping()
        except (aiohttp.ClientError, OSError):
            self.close()  # The next read tells of it.
        await self._connection.close()


def _keep_alive(connection: socket.socket | None) -> None:
    if connection is not None:
        connection.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
        for name, value in KEEPALIVE.items():
            if hasattr(socket, name):
                connection.setsockopt(socket.IPPROTO_TCP, getattr(socket, name), value)


class PodTerminal:
    def __init__(self, channel: PodChannel) -> None:
        self._channel = channel
        self._reading = asyncio.Lock()

    async def read(self) -> bytes:
        async with self._reading:
            output = await self._channel.read()
        return output.data if output else b""

    async def write(self, data: bytes) -> None:
        self._channel.write(data)
        await self._channel.drain()

    async def resize(self, rows: int, columns: int) -> None:
        self._channel.send(RESIZE + msgspec.json.encode({"Height": rows, "Width": columns}))

    async def close(self) -> int:
        try:
            async with asyncio.timeout(EXIT_SECONDS):
                while await self.read():
                    pass
        except TimeoutError:
            pass
        finally:
            self._channel.close()
        return 137 if self._channel.exit_code is None else self._channel.exit_code
