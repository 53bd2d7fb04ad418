"""Connects to an allowed host: at the address that was checked, or through the user's own proxy."""

from __future__ import annotations

import asyncio
import base64
import socket
import ssl
from collections.abc import Callable, Mapping
from concurrent.futures import Executor
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import cache
from ipaddress import ip_address
from urllib.parse import unquote, urlsplit
from urllib.request import proxy_bypass_environment  # type: ignore[attr-defined]

import certifi
import h11

from .grants import Unstored
from .peers import Answer, Headers, Peer
from .rules import Address, Refusal, Target, address_of, is_public
from .wires import SocketWire, TlsWire, Wire

CONNECT_SECONDS = 30
NEXT_ADDRESS_SECONDS = 5


@dataclass(frozen=True, slots=True)
class Upstream:
    """The user's own proxy."""

    host: str
    port: int
    secure: bool
    headers: Headers

    @classmethod
    def choose(cls, proxies: Mapping[str, str], target: Target, secure: bool) -> Upstream | None:
        url = proxies.get("https" if secure else "http") or proxies.get("all")
        if not url or proxy_bypass_environment(str(target), proxies):
            return None
        try:
            parts = urlsplit(url if "://" in url else f"http://{url}")
            port = parts.port or {"http": 80, "https": 443}[parts.scheme]
            if parts.scheme not in ("http", "https") or not parts.hostname:
                raise ValueError(parts.scheme)
        except (ValueError, KeyError):
            raise Answer(502, "The daemon's proxy variables must be http:// or https:// URLs.") from None
        login = base64.b64encode(f"{unquote(parts.username or '')}:{unquote(parts.password or '')}".encode())
        headers = [(b"Proxy-Authorization", b"Basic " + login)] if parts.username else []
        return cls(parts.hostname, port, parts.scheme == "https", headers)


@dataclass(frozen=True, slots=True)
class Route:
    """A way to a host that has passed the rules."""

    target: Target
    addresses: list[Address]
    """Empty if only the user's proxy can resolve the name."""
    upstream: Upstream | None

    @property
    def is_private(self) -> bool:
        return bool(self.addresses) and not any(map(is_public, self.addresses))


async def find_route(
    target: Target, secure: bool, unstored: Unstored, check: Callable[[Address], None], threads: Executor
) -> Route:
    """`check` raises a `Refusal`, which is raised here if no address passes."""
    upstream = Upstream.choose(unstored.proxies, target, secure)
    try:
        found = await _resolve(target.host, threads)
    except OSError as error:
        if upstream:
            return Route(target, [], upstream)
        raise Answer(502, f"The gateway could not resolve {target.host}: {error.strerror}.") from None
    passed, refusals = [], []
    for address in found:
        try:
            check(address)
            passed.append(address)
        except Refusal as refusal:
            refusals.append(refusal)
    # A proxy is given the name, and may choose any of its addresses.
    if refusals and (upstream or not passed):
        raise refusals[0]
    return Route(target, passed, upstream)


async def dial(route: Route, tunnel: bool, authorities: str | None, held: AsyncExitStack) -> Wire:
    """Without `tunnel`, the user's proxy is to get plain HTTP requests itself."""
    upstream = route.upstream
    with_whom = f"the daemon's proxy for {route.target}" if upstream else route.target
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            if upstream is None:
                return await _connect(route.addresses, route.target.port, held)
            wire = await _connect(await _resolve(upstream.host, None), upstream.port, held)
            if upstream.secure:
                wire = await secured(wire, upstream.host, authorities)
            return await _ask_for_tunnel(wire, route.target, upstream) if tunnel else wire
    except (OSError, h11.RemoteProtocolError) as error:
        raise Answer(502, f"The gateway could not connect to {with_whom}: {error or 'timed out'}.") from None


async def secured(wire: Wire, host: str, authorities: str | None) -> Wire:
    try:
        async with asyncio.timeout(CONNECT_SECONDS):
            return await TlsWire(wire, _verifying(authorities), host).shake_hands()
    except ssl.SSLCertVerificationError as error:
        raise Answer(
            502,
            f"The gateway does not trust the certificate of {host}: {error.verify_message}. For a private "
            "authority, start the daemon with SSL_CERT_FILE.",
        ) from None
    except OSError as error:
        raise Answer(502, f"The gateway could not speak TLS with {host}: {error or 'timed out'}.") from None


def is_own(address: Address) -> bool:
    """Only one of this machine's addresses can be bound."""
    try:
        with socket.socket(_family(address), socket.SOCK_DGRAM) as trial:
            trial.bind((str(address), 0))
    except OSError:
        return False
    return True


@cache
def _verifying(authorities: str | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    context.load_verify_locations(authorities or certifi.where())
    context.set_alpn_protocols(["http/1.1"])
    return context


async def _resolve(host: str, threads: Executor | None) -> list[Address]:
    if address := address_of(host):
        return [address]
    found = await asyncio.get_running_loop().run_in_executor(
        threads, socket.getaddrinfo, host, None, socket.AF_UNSPEC, socket.SOCK_STREAM
    )
    return sorted(dict.fromkeys(ip_address(each[4][0]) for each in found), key=lambda each: each.version)


async def _connect(addresses: list[Address], port: int, held: AsyncExitStack) -> Wire:
    for address in addresses[:-1]:
        try:
            async with asyncio.timeout(NEXT_ADDRESS_SECONDS):
                return await _connect([address], port, held)
        except OSError:
            continue
    connection = held.enter_context(socket.socket(_family(addresses[-1])))
    wire = SocketWire(connection)
    await asyncio.get_running_loop().sock_connect(connection, (str(addresses[-1]), port))
    return wire


async def _ask_for_tunnel(wire: Wire, target: Target, upstream: Upstream) -> Wire:
    proxy, authority = Peer(wire, h11.CLIENT), str(target).encode()
    request = h11.Request(
        method="CONNECT", target=authority, headers=[(b"Host", authority), *upstream.headers]
    )
    await proxy.send(request, h11.EndOfMessage())
    response = await proxy.receive()
    if not isinstance(response, h11.Response) or response.status_code // 100 != 2:
        raise Answer(502, f"The daemon's proxy refused {target} with {getattr(response, 'status_code', 0)}.")
    return proxy.switched()


def _family(address: Address) -> socket.AddressFamily:
    return socket.AF_INET if address.version == 4 else socket.AF_INET6
