"""One request and its response, passed on as they come, with secrets swapped and tokens counted."""

from __future__ import annotations

import asyncio
import zlib
from collections.abc import AsyncIterator, Iterator
from contextlib import aclosing, contextmanager

import h11

from codework_protocol.racing import first_of

from .counting import Count
from .dialing import Route
from .peers import Answer, Headers, Peer, header, without
from .rules import Refusal
from .swapping import Mask, MaskedWire, Swap
from .tenant import Tenant
from .wires import PIECE, join

_FOR_ONE_HOP = (b"connection", b"keep-alive", b"proxy-connection", b"proxy-authorization", b"te", b"expect")
_GZIP_OR_ZLIB = 32 + zlib.MAX_WBITS
_NO_BODY = (204, 304)


class Exchange:
    def __init__(self, tenant: Tenant, route: Route, secure: bool, request: h11.Request, path: str) -> None:
        """Raises an `Answer` for a request that must not go out."""
        self._tenant, self._target = tenant, route.target
        self._method = request.method
        self._upgrades = bool(header(request.headers, b"upgrade"))
        swap = Swap(tenant.secrets_for(route.target))
        headers = swap.headers(without(request.headers.raw_items(), b"host", *_FOR_ONE_HOP))
        if not (secure or route.is_private or all(self._may_go_plain(each) for each in swap.used)):
            raise tenant.refuse(route.target, Refusal("a secret goes to a public host only over TLS"))
        self._mask = Mask(swap.forms)
        count = Count.of(path) if request.method == b"POST" or self._upgrades else None
        self._meter = tenant.meter_for(swap.used) if count else None
        self._count = count if self._meter else None
        if self._count and self._upgrades:
            raise Answer(426, "The gateway counts tokens only over HTTP. Call the model without a WebSocket.")
        self._is_read = bool(swap.forms or self._count)
        self._request = self._outgoing(route, secure, path, headers)

    def _may_go_plain(self, placeholder: str) -> bool:
        return self._tenant.names_plain_port(placeholder, self._target)

    def _outgoing(self, route: Route, secure: bool, path: str, headers: Headers) -> h11.Request:
        # The Host is the one that was checked, or a shared front end would take the secret to another.
        host = str(route.target).removesuffix(":443" if secure else ":80")
        if self._is_read:
            headers = without(headers, b"accept-encoding", b"sec-websocket-extensions")
            headers.append((b"Accept-Encoding", b"identity"))
        if header(headers, b"transfer-encoding"):
            headers = without(headers, b"content-length")
        if self._upgrades:
            headers.append((b"Connection", b"Upgrade"))
        if route.upstream and not secure:
            path, headers = f"http://{host}{path}", headers + route.upstream.headers
        return h11.Request(method=self._method, target=path, headers=[(b"Host", host.encode()), *headers])

    @contextmanager
    def metered(self) -> Iterator[None]:
        meter = self._meter
        if meter is None or self._count is None:
            yield
            return
        with self._tenant.only_while(lambda: self._tenant.is_metering(meter)), meter.counting(self._count):
            yield

    async def carry_out(self, client: Peer, server: Peer, is_fresh: bool) -> None:
        try:
            await first_of(self._upload(client, server), self._download(client, server))
        except (OSError, h11.RemoteProtocolError, zlib.error):
            if is_fresh:
                raise Answer(502, f"{self._target} broke off, or did not speak HTTP.") from None
            raise  # A client tries again when a kept connection closes, as it would without a proxy.
        if client.http.our_state is h11.SWITCHED_PROTOCOL:
            async with aclosing(MaskedWire(server.switched(), self._mask)) as far:
                await join(client.switched(), far)

    async def _upload(self, client: Peer, server: Peer) -> None:
        """Returns only if the client leaves, which ends the request at the server too."""
        if client.http.they_are_waiting_for_100_continue:
            await client.send(h11.InformationalResponse(status_code=100, headers=[]))
        event: object = self._request
        while isinstance(event, h11.Event):
            if self._count and isinstance(event, h11.Data):
                self._count.request_bytes += len(event.data)
            try:
                await server.send(event)
            except OSError:
                break  # It may have answered before it closed.
            event = None if isinstance(event, h11.EndOfMessage) else await client.receive()
        if self._upgrades or await asyncio.shield(client.read_ahead()) != b"":
            await asyncio.Future()

    async def _download(self, client: Peer, server: Peer) -> None:
        while isinstance(response := await server.receive(), h11.InformationalResponse):
            if response.status_code == 101:
                headers = self._masked(response.headers.raw_items())
                await client.send(h11.InformationalResponse(status_code=101, headers=headers))
                return
        if not isinstance(response, h11.Response):
            raise ConnectionResetError
        headers = self._masked(without(response.headers.raw_items(), *_FOR_ONE_HOP))
        if packed := self._is_packed(response):
            headers = without(headers, b"content-encoding", b"content-length")
        reason = self._mask.whole(response.reason)
        await client.send(h11.Response(status_code=response.status_code, headers=headers, reason=reason))
        count = self._count if response.status_code < 300 else None
        body = server.body(_length(response) if self._has_body(response) else 0)
        async for piece in _unpacked(body) if packed else body:
            if count:
                count.feed(piece)
            if shown := self._mask.feed(piece):
                await client.send(h11.Data(shown))
        if count:
            count.finish()
        if rest := self._mask.rest():
            await client.send(h11.Data(rest))
        await client.send(h11.EndOfMessage())

    def _masked(self, headers: Headers) -> Headers:
        return [(self._mask.whole(name), self._mask.whole(value)) for name, value in headers]

    def _has_body(self, response: h11.Response) -> bool:
        return self._method != b"HEAD" and response.status_code not in _NO_BODY

    def _is_packed(self, response: h11.Response) -> bool:
        """Whether a response that must be read is compressed, though the request asked for none."""
        if not (self._is_read and self._has_body(response)):
            return False
        encoding = header(response.headers, b"content-encoding").lower()
        if encoding not in (b"", b"identity", b"gzip", b"deflate"):
            raise Answer(502, f"{self._target} compressed its answer in a way that the gateway cannot read.")
        return encoding in (b"gzip", b"deflate")


def _length(response: h11.Response) -> int:
    """Zero if it is not known beforehand."""
    is_chunked = header(response.headers, b"transfer-encoding")
    return 0 if is_chunked else int(header(response.headers, b"content-length") or 0)


async def _unpacked(pieces: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    unpacker = zlib.decompressobj(_GZIP_OR_ZLIB)
    async for data in pieces:
        while data:
            yield unpacker.decompress(data, PIECE)
            data = unpacker.unconsumed_tail
    yield unpacker.flush()
