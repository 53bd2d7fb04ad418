"""Where an adapter gets its sandboxes.

A framework has no place to keep a connection, and may call from any thread or event loop. So the adapters of
a process share one connection to each daemon, which lives on a thread of its own until the process ends.
"""

from __future__ import annotations

import asyncio
import atexit
import os
import threading
from contextlib import suppress
from functools import cache
from typing import Any

import msgspec

from ..client import Client
from ..connecting import Location, connect
from ..drivers import DriverChoice
from ..generated_blocking import BlockingClient
from ..portal import Portal
from ..sandbox import Sandbox
from ..transport import OnNotification, Transport

_REAL_DRIVERS = ("local", "jail", "docker", "podman", "kubernetes")
_connecting = threading.Lock()


class Source:
    """`params` are those of `Client.create_sandbox`, and the others those of `connect`.

    A real sandbox for which they name no repository gets an empty folder.
    """

    def __init__(
        self, sandbox: DriverChoice | str, server: Location = None, token: str | None = None, **params: Any
    ) -> None:
        self._server, self._token = server, token
        choice = DriverChoice(sandbox) if isinstance(sandbox, str) else sandbox
        if choice.name in _REAL_DRIVERS and not any(
            map(params.get, ("branch", "cwd", "repository", "project"))
        ):
            choice = DriverChoice(choice.name, {"scratch": True, **choice.options})
        self.is_scratch = bool(choice.options.get("scratch"))
        # A plain "memory" leaves the choice of the driver to a project's file.
        self.params = {"sandbox": sandbox if sandbox == "memory" else choice, **params}

    def blocking_client(self) -> BlockingClient:
        return BlockingClient(*self._connection())

    async def client(self) -> Client:
        return (await asyncio.to_thread(self._connection))[0]

    async def create(self, **overrides: Any) -> Sandbox:
        return await (await self.client()).create_sandbox(**self.params | overrides)

    async def attach(self, sandbox_id: str) -> Sandbox:
        return await (await self.client()).attach(sandbox_id)

    def _connection(self) -> tuple[Client, Portal]:
        with _connecting:
            return _connect(None if self._server is None else os.fspath(self._server), self._token)


class _FromAnyLoop:
    """Hands each request to the loop that owns the transport."""

    # A notification would arrive on the wrong thread, so callers poll.
    duplex = False
    on_notification: OnNotification | None = None

    def __init__(self, transport: Transport, portal: Portal) -> None:
        self._transport, self._portal = transport, portal
        self.reconnects = transport.reconnects

    async def request(self, method: str, params: Any) -> msgspec.Raw:
        return await self._portal.wait(self._transport.request(method, params))

    async def close(self) -> None:
        await self._portal.wait(self._transport.close())


@cache
def _connect(server: str | None, token: str | None) -> tuple[Client, Portal]:
    connecting, portal = connect(server, token=token), Portal()
    try:
        client = portal.run(connecting)
    except BaseException:
        portal.close()
        raise
    client.transport = _FromAnyLoop(client.transport, portal)
    atexit.register(_disconnect, client, portal)
    return client, portal


def _disconnect(client: Client, portal: Portal) -> None:
    # An embedded daemon is told to end, but Python no longer lends a thread to wait for it.
    with suppress(RuntimeError):
        portal.run(client.close())
