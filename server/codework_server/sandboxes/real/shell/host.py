"""The transport of the host itself: for `local` sandboxes and for host hooks."""

from __future__ import annotations

import asyncio
import fcntl
import os
import struct
import termios
from collections.abc import Mapping, Sequence
from typing import cast

from codework_protocol.errors import SandboxFailed

from ...interface import Output, Terminal
from .transport import Channel, Transport

BACKLOG = 8
"""Pieces of output that wait to be read before the program is made to wait."""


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
            _set_size(ours, rows, columns)
            # The first terminal that the leader of a session opens becomes its controlling one.
            process = await asyncio.create_subprocess_exec(
                *("sh", "-c", 'exec "$@" <>"$0" >&0 2>&0', os.ttyname(theirs), *argv),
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
        return HostTerminal(process, ours)


class HostChannel(asyncio.SubprocessProtocol):
    def __init__(self) -> None:
        self._outputs: asyncio.Queue[Output | None] = asyncio.Queue()
        self._writable = asyncio.Event()
        self._writable.set()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._process = cast(asyncio.SubprocessTransport, transport)
        self._stdin = cast(asyncio.WriteTransport, self._process.get_pipe_transport(0))
        self._pipes = [cast(asyncio.ReadTransport, self._process.get_pipe_transport(fd)) for fd in (1, 2)]

    def pipe_data_received(self, fd: int, data: bytes) -> None:
        self._outputs.put_nowait(Output("stdout" if fd == 1 else "stderr", data))
        if self._outputs.qsize() >= BACKLOG:
            for pipe in self._pipes:
                pipe.pause_reading()

    def pipe_connection_lost(self, fd: int, exc: Exception | None) -> None:
        if fd == 0:
            self._writable.set()

    def process_exited(self) -> None:
        # A child may still hold the pipes, so their end is not waited for long.
        asyncio.get_running_loop().call_later(0.5, self.close)

    def connection_lost(self, exc: Exception | None) -> None:
        self.close()

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    async def read(self) -> Output | None:
        if self._outputs.empty():
            if self._process.is_closing():
                return None
            for pipe in self._pipes:
                pipe.resume_reading()
        return await self._outputs.get()

    def write(self, data: bytes) -> None:
        if not self._stdin.is_closing():
            self._stdin.write(data)

    async def drain(self) -> None:
        await self._writable.wait()

    def end_input(self) -> None:
        self._stdin.close()

    def close(self) -> None:
        self._process.close()
        self._outputs.put_nowait(None)


class HostTerminal:
    def __init__(self, process: asyncio.subprocess.Process, descriptor: int) -> None:
        self._process = process
        self._descriptor = descriptor
        self._closed = False
        os.set_blocking(descriptor, False)

    async def read(self) -> bytes:
        while not self._closed:
            ended = self._process.returncode is not None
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
            _set_size(self._descriptor, rows, columns)

    async def close(self) -> int:
        if not self._closed:
            self._closed = True
            loop = asyncio.get_running_loop()
            loop.remove_reader(self._descriptor)
            loop.remove_writer(self._descriptor)
            os.close(self._descriptor)
        code = await self._process.wait()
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


def _set_size(descriptor: int, rows: int, columns: int) -> None:
    fcntl.ioctl(descriptor, termios.TIOCSWINSZ, struct.pack("HHHH", rows, columns, 0, 0))
