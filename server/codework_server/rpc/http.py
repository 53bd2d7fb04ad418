"""The protocol over HTTP and WebSocket, on TCP and on a unix socket."""

from __future__ import annotations

import asyncio
import socket
from collections.abc import Awaitable
from contextlib import suppress
from functools import partial
from typing import cast

from aiohttp import WSCloseCode, WSMsgType, web
from aiohttp.typedefs import Handler

from codework_protocol.errors import (
    CodeworkError,
    Forbidden,
    InvalidRequest,
    LimitExceeded,
    Overloaded,
    TimedOut,
    Unauthorized,
)
from codework_protocol.method import Need
from codework_protocol.users import TOKEN_PREFIX

from ..in_flight import SMALL, Claim
from ..principal import HOME
from ..sandboxes.service.files import Files
from ..slices import SLICE
from . import cors, envelope, parsing, raw_files
from .access import PRINCIPAL, SUBPROTOCOL, Access, bearer
from .arrivals import Frames, read_body
from .call import Call
from .connection import Connection
from .console import TICKET_PATH, Console
from .dispatch import Dispatcher
from .gate import Peer
from .metrics import Metrics

HEARTBEAT_SECONDS = 30
LAST_ANSWERS_SECONDS = 1
"""For the calls of a token that has ended to be told so."""
_JSON = "application/json"


class Endpoints:
    def __init__(
        self, dispatcher: Dispatcher, metrics: Metrics, access: Access, files: Files | None = None
    ) -> None:
        self._dispatcher, self._metrics, self._access = dispatcher, metrics, access
        self._sockets: set[web.WebSocketResponse[bool]] = set()
        self._console = Console(access)
        self._file_routes = raw_files.RawFiles(dispatcher, files).routes() if files else []
        self.open_paths = {"/healthz", *self._console.open_paths}
        """Served without a token."""
        self.needs = {
            "/rpc": Need.ANY,
            "/metrics": Need.OVERSEE,
            TICKET_PATH: Need.SELF,
            raw_files.ROUTE: Need.VIEW,
            raw_files.ARCHIVE_ROUTE: Need.VIEW,
        }
        """By a route's pattern. A route that is in neither is refused."""

    def application(self) -> web.Application:
        app = web.Application(middlewares=[self._guard])
        app.router.add_post("/rpc", self._post)
        app.router.add_get("/rpc", self._websocket)
        app.router.add_get("/healthz", self._health)
        app.router.add_get("/metrics", self._show_metrics)
        app.add_routes(self._console.routes())
        app.add_routes(self._file_routes)
        app.on_response_prepare.append(partial(cors.share_response, self._access))
        app.on_shutdown.append(self._hang_up)
        return app

    @web.middleware
    async def _guard(self, request: web.Request, handler: Handler) -> web.StreamResponse:
        peer = _peer(request)
        try:
            if (refusal := await self._check_access(request)) is not None:
                return refusal
            if peer is not None and request.path not in self.open_paths:
                try:
                    peer.begin()
                except Overloaded as error:
                    return _last(_refusal(503, error, {"Retry-After": "1"}))
            return await handler(request)
        finally:
            if peer is not None:
                peer.end()

    async def _check_access(self, request: web.Request) -> web.Response | None:
        try:
            if not _is_unix(request):
                self._access.check_site(request)
        except Unauthorized as error:
            return _refusal(403, error)
        if (preflight := cors.answer_preflight(self._access, request)) is not None:
            return preflight
        if request.path in self.open_paths:
            return None
        # The socket needs no token, but one who brings a user's means to be that user.
        at_home = _is_unix(request) and not bearer(request).startswith(TOKEN_PREFIX)
        try:
            principal = request[PRINCIPAL] = HOME if at_home else await self._access.identify(request)
        except Unauthorized as error:
            return _refusal(401, error, {"WWW-Authenticate": "Bearer"})
        route = request.match_info.route.resource
        if route is not None and not principal.may_call(self.needs.get(route.canonical)):
            return _refusal(403, Forbidden(f"This token cannot use {route.canonical}."))
        return None

    async def _post(self, request: web.Request) -> web.StreamResponse:
        peer, limits = _peer(request), self._dispatcher.limits
        claim = Claim(self._dispatcher.budget, peer)
        try:
            try:
                body = await read_body(request, claim, limits, peer.request_seconds if peer else None)
            except LimitExceeded as error:
                return _refusal(413, error)
            except TimedOut as error:
                return _last(_refusal(408, error))
            except InvalidRequest as error:
                return _refusal(400, error)
            try:
                message = await parsing.decode(body, limits, claim)
            except parsing.Refused as refusal:
                return await _respond(request, refusal.answer)
            del body
            return await _respond(
                request, await self._dispatcher.answer(message, Call(request[PRINCIPAL]), claim)
            )
        finally:
            claim.close()

    async def _websocket(self, request: web.Request) -> web.StreamResponse:
        # Room above the limit, so that a message somewhat too large is answered and not hung up on.
        most = 2 * self._dispatcher.limits.request_bytes + 1024 * 1024
        peer: web.WebSocketResponse[bool] = web.WebSocketResponse(
            heartbeat=HEARTBEAT_SECONDS,
            max_msg_size=most,
            compress=False,
            decode_text=False,
            timeout=1,
            protocols=[SUBPROTOCOL],
        )
        if not peer.can_prepare(request).ok:
            return _refusal(400, InvalidRequest("Invalid Request: POST to /rpc, or open a WebSocket there."))
        await peer.prepare(request)
        connection = Connection(self._dispatcher, partial(_send_text, peer), request[PRINCIPAL])
        self._sockets.add(peer)
        self._dispatcher.counters.connections += 1
        connection.peer = _peer(request)
        frames = Frames(self._dispatcher.budget, _peer(request))
        try:
            async with self._dispatcher.guard.lease(request[PRINCIPAL]):
                async for message in peer:
                    if message.type in (WSMsgType.TEXT, WSMsgType.BINARY):
                        receiving = connection.receive(message.data, frames.take_claim())
                        del message  # It may be large, and the next long in coming.
                        await receiving
        except Unauthorized:
            with suppress(TimeoutError):
                async with asyncio.timeout(LAST_ANSWERS_SECONDS):
                    await connection.finish()
            await peer.close(code=WSCloseCode.POLICY_VIOLATION, message=b"The token has ended.", drain=False)
        finally:
            frames.close()
            self._sockets.discard(peer)
            self._dispatcher.counters.connections -= 1
            await asyncio.shield(connection.close())
        return peer

    async def _health(self, request: web.Request) -> web.Response:
        if not self._dispatcher.accepting:
            return web.json_response({"status": "stopping"}, status=503)
        return web.json_response({"status": "ok"})

    async def _show_metrics(self, request: web.Request) -> web.Response:
        content_type = "text/plain; version=0.0.4; charset=utf-8"
        return web.Response(body=self._metrics.render(), headers={"Content-Type": content_type})

    async def _hang_up(self, _: web.Application) -> None:
        closing = [peer.close(code=WSCloseCode.GOING_AWAY, drain=False) for peer in self._sockets]
        await asyncio.gather(*closing, return_exceptions=True)


def _send_text(peer: web.WebSocketResponse[bool], message: envelope.Message) -> Awaitable[None]:
    # asyncio would copy what is left of any other kind of buffer once more.
    return peer.send_frame(
        cast(bytes, memoryview(message) if len(message) > SLICE else message), WSMsgType.TEXT
    )


async def _respond(request: web.Request, answer: envelope.Message | None) -> web.StreamResponse:
    """A large answer is written here, while the budget still counts it."""
    if not answer:
        return web.Response(status=204)
    if len(answer) <= SMALL:
        return web.Response(body=answer, content_type=_JSON)
    response = web.StreamResponse(headers={"Content-Type": _JSON, "Content-Length": str(len(answer))})
    with suppress(ConnectionError):
        await response.prepare(request)
        for start in range(0, len(answer), SLICE):
            await response.write(answer[start : start + SLICE])
            await asyncio.sleep(0)
    return response


def _last(response: web.Response) -> web.Response:
    response.force_close()
    return response


def _peer(request: web.Request) -> Peer | None:
    """None once it has gone, and where the application is served without a `Gate`."""
    protocol = request.transport and request.transport.get_protocol()
    return protocol if isinstance(protocol, Peer) else None


def _is_unix(request: web.Request) -> bool:
    """The socket file's mode has then said who may call."""
    found = request.get_extra_info("socket")
    return found is not None and found.family == socket.AF_UNIX


def _refusal(status: int, error: CodeworkError, headers: dict[str, str] | None = None) -> web.Response:
    return web.Response(
        status=status, body=envelope.failure(None, error), content_type=_JSON, headers=headers
    )
