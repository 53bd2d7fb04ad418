"""Finds a daemon, or starts one of the caller's own, and connects to it."""

from __future__ import annotations

import os
from collections.abc import Generator
from dataclasses import replace
from pathlib import Path
from typing import Any

from codework_protocol.discovery import find_home
from codework_protocol.users import TOKEN_PREFIX

from .address import Address, find_address
from .child import ChildChannel
from .client import Client
from .generated_blocking import BlockingClient
from .portal import Portal
from .transport import DuplexTransport, Transport

RECONNECT_SECONDS = 30
Location = str | os.PathLike[str] | None


class Connecting:
    """Await it for a `Client` to close yourself, or use it in `async with`."""

    def __init__(self, address: Address | None, home: Path, reconnect_seconds: float) -> None:
        self._address, self._home, self._reconnect_seconds = address, home, reconnect_seconds

    def __await__(self) -> Generator[Any, None, Client]:
        return self.__aenter__().__await__()

    async def __aenter__(self) -> Client:
        is_local = self._address is None or self._address.is_local
        self._client = Client(await self._transport(), is_local, self._reconnect_seconds)
        self._client.embedded = self._address is None
        self._client.is_own = self._address is None or self._address.is_own(self._home)
        self._client.is_user = bool(self._address and (self._address.token or "").startswith(TOKEN_PREFIX))
        return self._client

    async def __aexit__(self, *_: object) -> None:
        await self._client.close()

    async def _transport(self) -> Transport:
        # aiohttp is slow to load, and a child needs none of it.
        address = self._address
        if address is None:
            transport = DuplexTransport(lambda: ChildChannel.open(self._home), reconnects=False)
        elif address.duplex:
            from .websocket import WebSocketChannel

            transport = DuplexTransport(lambda: WebSocketChannel.open(address), reconnects=True)
        else:
            from .http import HttpTransport

            return await HttpTransport.open(address)
        await transport.open()
        return transport


def connect(
    server: Location = None,
    *,
    token: str | None = None,
    home: Location = None,
    duplex: bool | None = None,
    reconnect_seconds: float = RECONNECT_SECONDS,
) -> Connecting:
    """Connects to `server`: an http(s) or ws(s) URL, or the path of a unix socket.

    Without one it tries CODEWORK_SERVER, the last `codework login`, then the daemon running on `home`, and
    else starts an embedded daemon as a child, whose sandboxes end with the connection. `duplex` forces or
    forbids a WebSocket.
    """
    folder = find_home(home)
    address = find_address(server, token, folder)
    if address is not None and duplex is not None:
        address = replace(address, duplex=duplex)
    return Connecting(address, folder, reconnect_seconds)


class _OwnThreadClient(BlockingClient):
    def close(self) -> None:
        if not self._portal.closed:
            try:
                super().close()
            finally:
                self._portal.close()

    def __exit__(self, *_: object) -> None:
        self.close()


def connect_blocking(server: Location = None, **options: Any) -> BlockingClient:
    """Like `connect`, for code without an event loop. Use it in `with`, or `close` it."""
    connecting, portal = connect(server, **options), Portal()
    try:
        return _OwnThreadClient(portal.run(connecting), portal)
    except BaseException:
        portal.close()
        raise
