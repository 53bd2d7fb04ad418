"""Serves one connection from a sandbox, as an HTTP proxy."""

from __future__ import annotations

import asyncio
import re
import socket
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress

import h11

from .dialing import Route, dial, secured
from .exchange import Exchange
from .peers import Answer, Peer
from .rules import Target
from .tenant import Tenant
from .wires import SocketWire, TlsWire, Unread, Wire, join

IDLE_SECONDS = 300
"""Between two requests."""
_URL = re.compile(r"(?P<scheme>https?)://(?P<authority>[^/?#]*)(?P<path>[^#]*).*", re.IGNORECASE)
_TLS_HANDSHAKE = b"\x16"


async def serve(tenant: Tenant, connection: socket.socket) -> None:
    with connection, suppress(OSError, h11.ProtocolError):  # Either side may leave at any time.
        async with AsyncExitStack() as held:
            proxy = Proxy(tenant, held)
            await proxy.each_request(SocketWire(connection), proxy.take)


class Proxy:
    def __init__(self, tenant: Tenant, held: AsyncExitStack) -> None:
        self._tenant = tenant
        self._far = held.push_async_exit(AsyncExitStack())
        """Holds the connection to the host, which is kept for as long as requests go to the same."""
        self._kept: tuple[Route, bool, Peer] | None = None

    async def each_request(self, wire: Wire, take: Callable[[Peer, h11.Request], Awaitable[None]]) -> None:
        client, request = Peer(wire, h11.SERVER), None
        try:
            while isinstance(request := await _next_request(client), h11.Request):
                await take(client, request)
                if not client.next_cycle():
                    return
        except Answer as answer:
            if client.http.our_state in (h11.IDLE, h11.SEND_RESPONSE):
                await client.answer(answer, with_body=getattr(request, "method", None) != b"HEAD")
        finally:
            await client.let_go()

    async def take(self, client: Peer, request: h11.Request) -> None:
        text = request.target.decode("latin-1")
        if request.method == b"CONNECT":
            await self._tunnel(client, _target(text, 443))
        elif url := _URL.fullmatch(text):
            secure = url["scheme"].lower() == "https"
            target = _target(url["authority"].rpartition("@")[2], 443 if secure else 80)
            await self._forward(client, request, target, secure, "/" + url["path"].removeprefix("/"))
        else:
            raise Answer(400, "This is codework's gateway. Use it as an HTTP proxy, as HTTPS_PROXY says.")

    async def _tunnel(self, client: Peer, target: Target) -> None:
        tenant = self._tenant
        route = await tenant.route(target, secure=True)
        if tenant.reads(target):
            await self._read_tunnel(await _accept_tunnel(client), target)
            return
        tenant.asked.allowed(target)
        with tenant.only_while(lambda: tenant.allows(route) and not tenant.reads(target)):
            far = await dial(route, True, tenant.unstored.authorities, self._far)
            await join(await _accept_tunnel(client), far)

    async def _read_tunnel(self, near: Wire, target: Target) -> None:
        async with asyncio.timeout(IDLE_SECONDS):
            first = await near.read()
            near = Unread(first, near)
            # Node sends plain HTTP through a tunnel too.
            if secure := first.startswith(_TLS_HANDSHAKE):
                near = await TlsWire(
                    near, self._tenant.authority.context_for(target.host), None
                ).shake_hands()

        async def take(client: Peer, request: h11.Request) -> None:
            if request.method == b"CONNECT" or not request.target.startswith(b"/"):
                raise Answer(400, f"A request in the tunnel to {target} must be for a path there.")
            await self._forward(client, request, target, secure, request.target.decode("latin-1"))

        await self.each_request(near, take)

    async def _forward(
        self, client: Peer, request: h11.Request, target: Target, secure: bool, path: str
    ) -> None:
        route, server = self._reusable(target, secure)
        if route is None:
            self._kept = None
            await self._far.aclose()
            route = await self._tenant.route(target, secure)
            self._far.enter_context(self._tenant.only_while(lambda: self._tenant.allows(route)))
        exchange = Exchange(self._tenant, route, secure, request, path)
        self._tenant.asked.allowed(target)
        with exchange.metered():
            is_fresh, server = server is None, server or await self._open(route, secure)
            await exchange.carry_out(client, server, is_fresh)
        self._kept = (route, secure, server) if server.next_cycle() else None
        if self._kept:
            server.read_ahead()

    def _reusable(self, target: Target, secure: bool) -> tuple[Route, Peer] | tuple[None, None]:
        if self._kept:
            route, was_secure, server = self._kept
            if (route.target, was_secure) == (target, secure) and not server.read_ahead().done():
                return route, server
        return None, None

    async def _open(self, route: Route, secure: bool) -> Peer:
        authorities = self._tenant.unstored.authorities
        wire = await dial(route, secure, authorities, self._far)
        server = Peer(await secured(wire, route.target.host, authorities) if secure else wire, h11.CLIENT)
        self._far.push_async_callback(server.let_go)
        return server


async def _next_request(client: Peer) -> object:
    try:
        async with asyncio.timeout(IDLE_SECONDS):
            return await client.receive()
    except h11.RemoteProtocolError as error:
        raise Answer(error.error_status_hint, "The gateway takes only well-formed HTTP/1.1.") from None


async def _accept_tunnel(client: Peer) -> Wire:
    if not isinstance(await client.receive(), h11.EndOfMessage):
        raise Answer(400, "A CONNECT has no body.")
    await client.send(h11.Response(status_code=200, headers=[], reason=b"Connection established"))
    return client.switched()


def _target(authority: str, default_port: int) -> Target:
    try:
        return Target.parse(authority, default_port)
    except ValueError:
        raise Answer(400, f"{authority[:300]!r} is not a host's name or address, with a port.") from None
