"""The gateway of one home: it serves each sandbox that has a grant, and ends when there is none."""

from __future__ import annotations

import asyncio
import logging
import socket
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Sequence
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

import msgspec

from codework_protocol.discovery import SERVER_FILE, RunningDaemon
from codework_protocol.errors import CodeworkError, SandboxFailed

from ..tasks import Tasks
from . import control
from .frames import Channel
from .grants import Folder, Grant, Unstored
from .keeper import SharedMemory
from .link import Link
from .tenant import Tenant

LINGER_SECONDS = 5
"""After the last sandbox, so that one after another need not each wait for a new gateway."""
UPKEEP_SECONDS = 0.5

log = logging.getLogger(__name__)


class Gateway:
    def __init__(
        self,
        home: Path,
        folders: Path,
        memory: SharedMemory,
        open_channel: Callable[[str, Sequence[str]], Awaitable[Channel]],
    ) -> None:
        """`folders` has one for each sandbox, named by the key that `open_channel` takes."""
        self._home, self._folders, self._memory, self._open_channel = home, folders, memory, open_channel
        self._served: dict[str, tuple[Tenant, Link]] = {}
        self._unstored = memory.read()
        self._turns: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)
        self._daemon_port: int | None = None

    async def run(self, listener: socket.socket) -> None:
        for folder in self._folders.glob("*"):
            if Folder(folder).grant.exists():
                with suppress(CodeworkError):  # Its daemon is told when it asks.
                    (await self._load(folder.name, None))[1].keep()
        answers = Tasks()
        await asyncio.start_unix_server(
            lambda reader, writer: answers.start(self._answer(reader, writer)),
            sock=listener,
            limit=control.LINE_BYTES,
        )
        needed_at = time.monotonic()
        while time.monotonic() - needed_at < LINGER_SECONDS and self._home.exists():
            await asyncio.sleep(UPKEEP_SECONDS)
            for key, (tenant, _) in list(self._served.items()):
                await (tenant.asked.save() if tenant.folder.grant.exists() else self._drop(key))
            if any(turn.locked() for turn in self._turns.values()) or self._served:
                needed_at = time.monotonic()
        await answers.cancel()

    async def _answer(self, reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
        with closing(writer), suppress(OSError, EOFError):
            line = await reader.readuntil()
            try:
                reply = await self._carry_out(msgspec.json.decode(line, type=control.Request))
            except CodeworkError as error:
                reply = control.Reply(error=error.message)
            except Exception as error:
                log.exception("a request of the daemon failed")
                reply = control.Reply(error=f"The gateway failed with {type(error).__name__}; see its log.")
            writer.write(msgspec.json.encode(reply) + b"\n")
            await writer.drain()

    async def _carry_out(self, request: control.Request) -> control.Reply:
        if isinstance(request, control.Drop):
            await self._drop(request.key)
            return control.Reply()
        if isinstance(request, control.Load):
            return control.Reply(
                certificate=(await self._load(request.key, request.unstored))[0].authority.pem
            )
        tenant, link = self._served.get(request.key) or await self._load(request.key, None)
        if isinstance(request, control.TakeBack):
            async with self._turns[request.key]:
                return control.Reply(unwritten=await tenant.take_back(request.borrower))
        if isinstance(request, control.Connect):
            link.keep()
            await link.ensure()
            return control.Reply()
        return control.Reply(
            hosts=await tenant.asked.listed(request.refused_after, control.WATCH_SECONDS * request.wait)
        )

    async def _load(self, key: str, unstored: Unstored | None) -> tuple[Tenant, Link]:
        folder = Folder(self._folders / key)
        async with self._turns[key]:
            try:
                grant = msgspec.json.decode(folder.grant.read_bytes(), type=Grant)
                if key in self._served:
                    tenant, link = self._served[key]
                else:
                    tenant = Tenant(folder, grant, self._find_daemon_port)
                    link = Link(tenant, partial(self._open_channel, key))
            except (OSError, ValueError) as error:
                raise SandboxFailed(f"The gateway cannot use its files in {folder.path}: {error}") from None
            await tenant.load(grant, unstored or self._unstored.get(key) or Unstored())
            self._served[key], self._unstored[key] = (tenant, link), tenant.unstored
            self._memory.write(self._unstored)
        return tenant, link

    async def _drop(self, key: str) -> None:
        async with self._turns[key]:
            if served := self._served.pop(key, None):
                await served[1].close()
                served[0].close()
            self._unstored.pop(key, None)
            self._memory.write(self._unstored)
        self._turns.pop(key, None)

    def _find_daemon_port(self) -> int | None:
        """While no daemon runs, the last one's: the next will most likely have it."""
        with suppress(OSError, ValueError):
            daemon = msgspec.json.decode((self._home / SERVER_FILE).read_bytes(), type=RunningDaemon)
            self._daemon_port = urlsplit(daemon.url).port
        return self._daemon_port
