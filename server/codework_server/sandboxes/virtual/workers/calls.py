"""A call that the daemon has sent to a worker, and what it means when the worker is lost."""

from __future__ import annotations

import asyncio
from collections import deque
from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from typing import IO, Any, Literal

from .link import Link
from .messages import ABANDON, CANCEL, INPUT, OUTPUT_OVERHEAD, TAKEN

OnOutput = Callable[[Any, bytes], Awaitable[None]]
Feed = Callable[[], Awaitable[bytes]]
Fault = Literal["stuck", "crashed"]

_TAKEN_AT_ONCE = 128 * 1024


@dataclass(eq=False)
class Lost(Exception):
    """The worker ended before it answered."""

    begun: bool
    fault: Fault | None = None
    """What this very call did to the worker, if it is to blame."""
    plugins: bool = False
    """Whether the worker had plugin commands, which can have effects outside the sandbox."""
    no_worker: bool = False
    """The process could not even start."""


class Call:
    __slots__ = (
        *("_link", "_on_output", "_pieces", "_taken", "answer", "archive", "deadline", "delivery"),
        *("_feed", "_feeding", "late_ticks", "number", "sandbox", "size"),
    )

    def __init__(
        self, on_output: OnOutput | None = None, archive: IO[bytes] | None = None, feed: Feed | None = None
    ) -> None:
        self._feed = feed
        self._feeding: asyncio.Task[None] | None = None
        self._on_output, self.archive = on_output, archive
        self.answer: asyncio.Future[Any] = asyncio.get_running_loop().create_future()
        self.size: int | None = None
        """Of the sandbox's files, as the answer gave it."""
        self.deadline = float("inf")
        self.late_ticks = 0
        self.delivery: asyncio.Task[None] | None = None
        """Passes output on. It is None until there has been some."""
        self._pieces: deque[tuple[str, bytes]] | None = None
        self._taken = 0

    def sent(self, number: int, sandbox: int, link: Link) -> None:
        self.number, self.sandbox, self._link = number, sandbox, link

    def cancel(self, _: object = None) -> None:
        self._link.send(CANCEL, self.number)

    def abandon(self) -> None:
        self._link.send(ABANDON, self.number)
        self.stop_delivery()

    def stop_delivery(self) -> None:
        self._on_output = None
        if self.delivery is not None:
            self.delivery.cancel()
        if self._feeding is not None:
            self._feeding.cancel()

    def output(self, stream: str, data: bytes) -> None:
        if self._on_output is None:
            return
        if self._pieces is None:
            self._pieces = deque()
        self._pieces.append((stream, data))
        if self.delivery is None or self.delivery.done():
            self.delivery = asyncio.create_task(self._deliver(self._on_output, self._pieces))

    async def _deliver(self, on_output: OnOutput, pieces: deque[tuple[str, bytes]]) -> None:
        try:
            while pieces:
                stream, data = pieces.popleft()
                await on_output(stream, data)
                self._taken += len(data) + OUTPUT_OVERHEAD
                if self._taken >= _TAKEN_AT_ONCE:
                    self._link.send(TAKEN, self.number, self._taken)
                    self._taken = 0
        except Exception as error:
            self._on_output = None
            if self.answer.done():
                raise
            self._link.send(ABANDON, self.number)
            self.answer.set_exception(error)

    def read(self, offset: int, length: int) -> None:
        if self._feed is not None:
            self._feeding = asyncio.create_task(self._send_input(self._feed))
            return
        data = b""
        if self.archive is not None and not self.answer.done():
            try:
                self.archive.seek(offset)
                data = self.archive.read(length)
            except OSError as error:
                self.answer.set_exception(error)
        self._link.send(INPUT, self.number, data)

    async def _send_input(self, feed: Feed) -> None:
        self._link.send(INPUT, self.number, await feed())
