"""The transport of the host itself, for `local` sandboxes."""

from __future__ import annotations

import asyncio
import fcntl
import os
import signal
import struct
import termios
from collections.abc import Mapping, Sequence
from typing import cast

from codework_protocol.errors import SandboxFailed

from ...interface import Terminal
from .pipes import LINGER_SECONDS, PipeChannel
from .transport import Channel, Transport

ON_TERMINAL = ("sh", "-c", 'exec "$@" <>"$0" >&0 2>&0')
"""Takes a terminal's path and a command. The first terminal that a session's leader opens controls it."""
HANG_UP_SECONDS = 5


class HostTransport(Transport):
    isolated = False

    def __init__(self, env: Mapping[str, str]) -> None:
        self._env = dict(env)

    async def open(self, argv: Sequence[str]) -> Channel:
        try:
            _, channel = await asyncio.get_running_loop().subprocess_exec(
                HostChannel, *argv, env=self._env, cwd="/", start_new_session=True
            )
        except OSError as error:
            raise SandboxFailed(f"Could not start {argv[0]} on the host: {error.strerror}.") from None
        return channel

    async def open_terminal(self, argv: Sequence[str], rows: int, columns: int) -> Terminal:
        ours, theirs = os.openpty()
        try:
            set_size(ours, rows, columns)
            process = await asyncio.create_subprocess_exec(
                *(*ON_TERMINAL, os.ttyname(theirs), *argv),
                stdin=theirs,
                env=self._env,
                cwd="/",
                start_new_session=True,
            )
        except BaseException:
            os.close(ours)
            raise
        finally:
            os.close(theirs)
        return HostTerminal(ours, asyncio.create_task(process.wait()))


class HostChannel(PipeChannel, asyncio.SubprocessProtocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))
        self._pipes = [cast(asyncio.ReadTransport, self._process.get_pipe_transport(fd)) for fd in (1, 2)]

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._add("stdout" if fd == 1 else "stderr", data)

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 0:
            self._writable.set()

    def process_exited(self) -> None:
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def close(self) -> None:
        self._process.close()
        super().close()


class HostTerminal:
    """A terminal whose master side the daemon holds. `ended` gives the status of the program on it."""

    def __init__(self, descriptor: int, ended: asyncio.Future[int]) -> None:
        self._ended = ended
        self._descriptor = descriptor
        self._closed = False
        os.set_blocking(descriptor, False)

    async def read(self) -> bytes:
        while not self._closed:
            ended = self._ended.done()
            try:
                return os.read(self._descriptor, 1 << 16)
            except BlockingIOError:
                if ended:
                    break
                await self._until_ready(writing=False)
            except OSError:
                break
        return b""

    async def write(self, data: bytes) -> None:
        while data and not self._closed:
            try:
                data = data[os.write(self._descriptor, data) :]
            except BlockingIOError:
                await self._until_ready(writing=True)
            except OSError:
                return

    async def resize(self, rows: int, columns: int) -> None:
        if not self._closed:
            set_size(self._descriptor, rows, columns)

    async def close(self) -> int:
        if not self._closed:
            self._closed = True
            loop = asyncio.get_running_loop()
            loop.remove_reader(self._descriptor)
            loop.remove_writer(self._descriptor)
            os.close(self._descriptor)
        await asyncio.wait([self._ended], timeout=HANG_UP_SECONDS)
        code = self._ended.result() if self._ended.done() else -signal.SIGKILL
        return code if code >= 0 else 128 - code

    async def _until_ready(self, writing: bool) -> None:
        """Also returns now and then, since a background child can hold the terminal past the end."""
        loop, ready = asyncio.get_running_loop(), asyncio.Event()
        (loop.add_writer if writing else loop.add_reader)(self._descriptor, ready.set)
        timer = loop.call_later(0.25, ready.set)
        try:
            await ready.wait()
        finally:
            timer.cancel()
            if not self._closed:
                (loop.remove_writer if writing else loop.remove_reader)(self._descriptor)


def set_size(descriptor: int, rows: int, columns: int) -> None:
    fcntl.ioctl(descriptor, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
