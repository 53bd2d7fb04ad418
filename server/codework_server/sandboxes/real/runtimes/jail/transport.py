"""One jail as a transport. It knows nothing of what is mounted in it."""

from __future__ import annotations

import asyncio
import fcntl
import os
import secrets
import struct
from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack, suppress

from codework_protocol.errors import SandboxFailed

from ....interface import Terminal
from ...shell.host import ON_TERMINAL, HostTerminal, set_size
from ...shell.scripts import words
from ...shell.transport import Transport
from .channel import FifoChannel, fifos
from .process import JailProcess

STOPPED = "The jail had stopped, as it does when the machine restarts or its first process is killed."
TIOCSPTLCK, TIOCGPTN = 0x40045431, 0x80045430
"""What unlockpt and ptsname do, which Python has only from 3.13."""


class JailTransport(Transport):
    def __init__(self, process: JailProcess, start_again: Callable[[], Awaitable[None]]) -> None:
        self._process = process
        self._start_again = start_again

    async def open(self, argv: Sequence[str]) -> FifoChannel:
        await self._ensure_running()
        return await self.open_if_running(argv)

    async def open_if_running(self, argv: Sequence[str]) -> FifoChannel:
        if not self._process.is_running():
            raise SandboxFailed(STOPPED)
        channel, stem = FifoChannel(), self._process.door / secrets.token_hex(8)
        with ExitStack() as unless_started:
            unless_started.callback(channel.close)
            try:
                with fifos(stem):
                    await channel.connect(stem)
                    await self._request(stem.name, channel)
            except OSError as error:
                raise SandboxFailed(f"Could not start {argv[0]} in the jail: {error.strerror}.") from None
            unless_started.pop_all()
        channel.write(f"{words(argv)}\n".encode())
        return channel

    async def open_terminal(self, argv: Sequence[str], rows: int, columns: int) -> Terminal:
        await self._ensure_running()
        with ExitStack() as unless_started:
            try:
                # The jail's own multiplexer makes a terminal that has a name inside, and none on the host.
                multiplexer = f"/proc/{self._process.first_pid()}/root/dev/pts/ptmx"
                ours = os.open(multiplexer, os.O_RDWR | os.O_NOCTTY | os.O_NOFOLLOW)
                unless_started.callback(os.close, ours)
                fcntl.ioctl(ours, TIOCSPTLCK, bytes(4))
                [number] = struct.unpack("I", fcntl.ioctl(ours, TIOCGPTN, bytes(4)))
            except OSError as error:
                raise SandboxFailed(f"Could not open a terminal in the jail: {error.strerror}.") from None
            set_size(ours, rows, columns)
            channel = await self.open(["setsid", *ON_TERMINAL, f"/dev/pts/{number}", *argv])
            unless_started.pop_all()
        return HostTerminal(ours, channel.ended)

    async def explain_loss(self) -> None:
        if not self._process.is_running():
            raise _died()

    async def _ensure_running(self) -> None:
        if not self._process.is_running():
            await self._start_again()

    async def _request(self, name: str, channel: FifoChannel) -> None:
        self._process.send(f"{name}\n".encode())
        while not channel.started.is_set():
            if not self._process.is_running():
                raise _died()
            with suppress(TimeoutError):
                async with asyncio.timeout(0.2):
                    await channel.started.wait()


def _died() -> SandboxFailed:
    return SandboxFailed("The jail died. Its files are intact, and it starts again on next use.", gone=False)
