"""The daemon's ends of the FIFOs of one program in a jail. `first.bash` opens the other ends."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from io import FileIO
from pathlib import Path

from ...shell.pipes import LINGER_SECONDS, PipeChannel

KILLED = 137


@contextmanager
def fifos(stem: Path) -> Iterator[None]:
    """Their names are needed only until both sides have opened them."""
    with ExitStack() as stack:
        for stream in ("stdin", "stdout", "stderr", "status"):
            os.mkfifo(f"{stem}.{stream}", 0o600)
            stack.callback(Path(f"{stem}.{stream}").unlink, missing_ok=True)
        # Opening a FIFO to write needs a reader, so this is one until the program is.
        stack.enter_context(_open(f"{stem}.stdin", "rb"))
        yield


class FifoChannel(PipeChannel):
    def __init__(self) -> None:
        super().__init__()
        self.started = asyncio.Event()
        self.ended: asyncio.Future[int] = asyncio.get_running_loop().create_future()
        self._status = b""
        self._transports: list[asyncio.BaseTransport] = []
        self._streams_open = 3

    async def connect(self, stem: Path) -> None:
        loop = asyncio.get_running_loop()
        self._stdin, _ = await loop.connect_write_pipe(lambda: self, _open(f"{stem}.stdin", "wb"))
        self._transports.append(self._stdin)
        self._pipes = [
            await self._listen(f"{stem}.stdout", _Reader(partial(self._add, "stdout"), self._on_stream_end)),
            await self._listen(f"{stem}.stderr", _Reader(partial(self._add, "stderr"), self._on_stream_end)),
        ]
        await self._listen(f"{stem}.status", _Reader(self._on_status, self._on_exit))

    def connection_lost(self, exc: Exception | None) -> None:
        self._writable.set()

    def close(self) -> None:
        for transport in self._transports:
            transport.close()
        super().close()

    async def _listen(self, path: str, reader: _Reader) -> asyncio.ReadTransport:
        pipe, _ = await asyncio.get_running_loop().connect_read_pipe(lambda: reader, _open(path, "rb"))
        self._transports.append(pipe)
        return pipe

    def _on_status(self, data: bytes) -> None:
        self._status = (self._status + data)[-4:]
        self.started.set()

    def _on_exit(self) -> None:
        code = self._status.strip()[-3:].rpartition(b"\n")[2]
        if not self.ended.done():
            self.ended.set_result(int(code) if code.isdigit() else KILLED)
        asyncio.get_running_loop().call_later(LINGER_SECONDS, self.close)
        self._on_stream_end()

    def _on_stream_end(self) -> None:
        self._streams_open -= 1
        if not self._streams_open:
            self.close()


class _Reader(asyncio.Protocol):
    def __init__(self, on_data: Callable[[bytes], None], on_end: Callable[[], None]) -> None:
        self._on_data, self._on_end = on_data, on_end

    def data_received(self, data: bytes) -> None:
        self._on_data(data)

    def connection_lost(self, exc: Exception | None) -> None:
        self._on_end()


def _open(path: str, mode: str) -> FileIO:
    return FileIO(os.open(path, (os.O_RDONLY if mode == "rb" else os.O_WRONLY) | os.O_NONBLOCK), mode)
