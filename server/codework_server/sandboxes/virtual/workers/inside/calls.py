"""A call that a worker is serving, and the bytes that flow while it does."""

from __future__ import annotations

import asyncio
import errno
import io
import os
from typing import TYPE_CHECKING

from codework_shell.runtime import wait

from ..link import Link
from ..messages import OUTPUT, OUTPUT_OVERHEAD, READ

if TYPE_CHECKING:
    from _typeshed import WriteableBuffer

WINDOW_BYTES = 1024 * 1024
"""Of output that the daemon has not yet passed on. Past it, the writer waits."""
_PIECE_BYTES = 256 * 1024


class Call:
    __slots__ = (
        "_abandoned",
        "_input",
        "_input_ended",
        "_link",
        "_room",
        "_stoppable",
        "_taken",
        "cancel",
        "number",
        "task",
    )

    def __init__(self, number: int, link: Link) -> None:
        self.number, self._link = number, link
        self.cancel: asyncio.Future[None] = asyncio.get_running_loop().create_future()
        self._room = WINDOW_BYTES
        self._taken: asyncio.Event | None = None
        self._input: asyncio.Future[bytes] | None = None
        self.task: asyncio.Task[None] | None = None
        self._stoppable = self._abandoned = self._input_ended = False

    def stop(self) -> None:
        if not self.cancel.done():
            self.cancel.set_result(None)

    def abandon(self) -> None:
        """A call that changes something is not cut short, because it must still save."""
        self._abandoned = True
        self.stop()
        self.end_input()
        if self._stoppable and self.task is not None:
            self.task.cancel()

    def stop_if_abandoned(self) -> None:
        """For a call that changes nothing from here on."""
        if self._abandoned:
            raise asyncio.CancelledError
        self._stoppable = True

    async def output(self, stream: str, data: bytes) -> None:
        for start in range(0, len(data), _PIECE_BYTES):
            while self._room <= 0:
                self._taken = self._taken or asyncio.Event()
                self._taken.clear()
                await self._taken.wait()
            piece = data[start : start + _PIECE_BYTES]
            self._room -= len(piece) + OUTPUT_OVERHEAD
            self._link.send(OUTPUT, self.number, stream, piece)

    def taken(self, size: int) -> None:
        self._room += size
        if self._taken is not None:
            self._taken.set()

    async def input(self, offset: int, length: int) -> bytes:
        if not (data := await self.more(offset, length)):
            raise OSError(errno.ECANCELED, os.strerror(errno.ECANCELED))
        return data

    async def more(self, offset: int = 0, length: int = 0) -> bytes:
        """A part of its archive, or the next piece of its stdin."""
        if self._input_ended:
            return b""
        self._input = asyncio.get_running_loop().create_future()
        self._link.send(READ, self.number, offset, length)
        return await self._input

    def end_input(self) -> None:
        self._input_ended = True
        self.received(b"")

    def received(self, data: bytes) -> None:
        if self._input is not None and not self._input.done():
            self._input.set_result(data)


class ArchiveSink:
    """A task writes to it, and the daemon gets the bytes in large pieces."""

    def __init__(self, call: Call) -> None:
        self._call = call
        self._held = bytearray()

    def write(self, data: bytes) -> int:
        self._held += data
        if len(self._held) >= _PIECE_BYTES:
            wait(self.finish())
        return len(data)

    async def finish(self) -> None:
        data, self._held = bytes(self._held), bytearray()
        await self._call.output("stdout", data)


class ArchiveSource(io.RawIOBase):
    """A file of the daemon's, for a task to read."""

    def __init__(self, call: Call, size: int) -> None:
        self._call, self._size, self._position = call, size, 0

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = os.SEEK_SET, /) -> int:
        self._position = offset + (0, self._position, self._size)[whence]
        return self._position

    def readinto(self, buffer: WriteableBuffer, /) -> int:
        view = memoryview(buffer)
        if self._position >= self._size:
            return 0
        data = wait(self._call.input(self._position, len(view)))
        view[: len(data)] = data
        self._position += len(data)
        return len(data)
