"""The daemon's side of the control socket. It starts the gateway whenever none answers."""

from __future__ import annotations

import asyncio
import os
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import msgspec

from codework_protocol.errors import SandboxFailed

from .control import LINE_BYTES, LOG_NAME, SOCKET_NAME, WATCH_SECONDS, Reply, Request, socket_path

PATIENCE_SECONDS = WATCH_SECONDS + 15
_RETRY_SECONDS = 0.1
_KEEP_FREED_MEMORY = {"MALLOC_MMAP_THRESHOLD_": str(1 << 20), "MALLOC_TRIM_THRESHOLD_": str(8 << 20)}
"""Or glibc gives each piece of a download new pages, which takes nearly as long as all else."""


class GatewayFailed(SandboxFailed):
    """The gateway runs, but could not do it."""


class GatewayClient:
    def __init__(self, home: Path) -> None:
        self._home = home
        self._starting = asyncio.Lock()

    async def call(self, request: Request) -> Reply:
        """Every request can be repeated."""
        try:
            async with asyncio.timeout(PATIENCE_SECONDS):
                while (reply := await self.try_call(request)) is None:
                    await self._start()
        except TimeoutError:
            raise SandboxFailed(f"The gateway does not answer. See {self._home / LOG_NAME}.") from None
        if reply.error:
            raise GatewayFailed(reply.error)
        return reply

    async def try_call(self, request: Request) -> Reply | None:
        """None if no gateway runs, or if it ended before it answered."""
        try:
            with socket_path(self._home, SOCKET_NAME) as path:
                reader, writer = await asyncio.open_unix_connection(path, limit=LINE_BYTES)
            with closing(writer):
                writer.write(msgspec.json.encode(request) + b"\n")
                return msgspec.json.decode(await reader.readuntil(), type=Reply)
        except (OSError, EOFError):
            return None

    async def _start(self) -> None:
        if self._starting.locked():
            await asyncio.sleep(_RETRY_SECONDS)
            return
        async with self._starting:
            status = await asyncio.to_thread(self._launch)
        if status:
            raise SandboxFailed(f"The gateway could not start. See {self._home / LOG_NAME}.")

    def _launch(self) -> int:
        """The command returns once a gateway listens, and leaves that in a session of its own."""
        command = [sys.executable, "-P", "-m", "codework_server.daemon.gateway", str(self._home)]
        env = os.environ | _KEEP_FREED_MEMORY
        try:
            with (self._home / LOG_NAME).open("ab") as log:
                return subprocess.call(
                    command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, start_new_session=True, env=env
                )
        except OSError as error:
            raise SandboxFailed(f"The gateway could not start: {error}.") from None
