"""A daemon of the caller's own: a child process that speaks the protocol on its stdio."""

from __future__ import annotations

import asyncio
import subprocess
import sys
from contextlib import suppress
from importlib.util import find_spec
from pathlib import Path

from codework_protocol.embedding import take_child

from .errors import ConnectionFailed, ConnectionLost

_LINE_BYTES = 2**31


class ChildChannel:
    def __init__(
        self, process: subprocess.Popen[bytes], output: asyncio.StreamReader, input: asyncio.StreamWriter
    ) -> None:
        self._process, self._output, self._input = process, output, input
        self._heard = False

    @classmethod
    async def open(cls, home: Path) -> ChildChannel:
        if sys.platform == "win32" or find_spec("codework_server") is None:
            raise ConnectionFailed(
                f"No daemon is running on {home}, and only the client is installed here. Run `codework "
                "serve` on a machine that has codework, and give its URL and token to `connect`, or set "
                "CODEWORK_SERVER and CODEWORK_TOKEN. To have a daemon here, install the whole of codework."
            )
        process, ours = take_child(home)
        return cls(process, *await asyncio.open_unix_connection(sock=ours, limit=_LINE_BYTES))

    async def send(self, message: bytes) -> None:
        try:
            self._input.write(message + b"\n")
            await self._input.drain()
        except OSError:
            raise self._ended() from None

    async def receive(self) -> bytes | None:
        with suppress(OSError):
            if (line := await self._output.readline()).endswith(b"\n"):
                self._heard = True
                return line
        raise self._ended()

    def _ended(self) -> ConnectionLost | ConnectionFailed:
        if self._heard:
            return ConnectionLost()
        return ConnectionFailed("The embedded daemon could not start; its message is on stderr.")

    async def close(self) -> None:
        self._process.terminate()
        self._input.transport.abort()
        await asyncio.to_thread(self._process.wait)
