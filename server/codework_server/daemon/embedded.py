"""`codework serve --stdio` with no daemon to call: one that serves only its stdin."""

from __future__ import annotations

import asyncio
from pathlib import Path

from codework_protocol.errors import CodeworkError
from codework_protocol.racing import first_of

from ..config import Config
from ..principal import HOME
from ..rpc.connection import Connection
from ..rpc.stdio import Stdio
from .assembly import open_daemon


async def embed(home: Path, config: Config, stop: asyncio.Event) -> None:
    """At the end of the input it answers what it has been asked, then closes its sandboxes."""
    stdio = Stdio(config.limits)
    async with open_daemon(home, config, embedded=True) as daemon:
        connection = Connection(daemon.dispatcher, stdio.send, HOME)

        async def serve() -> None:
            async for message in stdio.messages():
                if isinstance(message, CodeworkError):
                    await connection.refuse(message)
                else:
                    await connection.receive(message)
                del message  # It may be large, and the next long in coming.
            await connection.finish()

        try:
            await first_of(serve(), stop.wait(), stdio.peer_gone)
        finally:
            await connection.close()
