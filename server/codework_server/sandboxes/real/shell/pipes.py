"""A channel over three pipes that the daemon holds itself."""

from __future__ import annotations

import asyncio

from ...interface import Output, StreamName

BACKLOG = 8
"""Pieces of output that wait to be read before the program is made to wait."""
LINGER_SECONDS = 0.5
"""A child of a program that has ended may still hold the pipes, so their end is not waited for long."""


class PipeChannel(asyncio.BaseProtocol):
    """A subclass connects the pipes, with this as the protocol of stdin, and passes output to `_add`."""

    _stdin: asyncio.WriteTransport
    _pipes: list[asyncio.ReadTransport]

    def __init__(self) -> None:
        self._outputs: asyncio.Queue[Output | None] = asyncio.Queue()
        self._writable = asyncio.Event()
        self._writable.set()
        self._closed = False

    def pause_writing(self) -> None:
        self._writable.clear()

    def resume_writing(self) -> None:
        self._writable.set()

    async def read(self) -> Output | None:
        if self._outputs.empty():
            if self._closed:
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
        self._closed = True
        self._writable.set()
        self._outputs.put_nowait(None)

    def _add(self, stream: StreamName, data: bytes) -> None:
        self._outputs.put_nowait(Output(stream, data))
        if self._outputs.qsize() >= BACKLOG:
            for pipe in self._pipes:
                pipe.pause_reading()
