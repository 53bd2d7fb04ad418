"""Counts a request against the budget while it arrives, and slows its sender when there is no room."""

from __future__ import annotations

import asyncio
from time import monotonic

from aiohttp import web
from aiohttp.http import HttpProcessingError

from codework_protocol.errors import InvalidRequest, TimedOut
from codework_protocol.server import ServerLimits

from ..in_flight import SMALL, Budget, Claim
from .envelope import Message, too_large
from .gate import Peer


async def read_body(
    request: web.Request, claim: Claim, limits: ServerLimits, seconds: float | None
) -> Message:
    """Raises `TimedOut` if the sender falls that many seconds behind the slowest pace that counts."""
    content, length = request.content, request.content_length
    if length is not None and length > limits.request_bytes:
        raise too_large(limits)
    try:
        if content.is_eof() and content.total_bytes <= min(SMALL, limits.request_bytes):
            return content.read_nowait()
        body, pause = bytearray(), claim.arrived(0)
        while not content.at_eof():
            if pause is not None:
                await pause
            async with asyncio.timeout(seconds and claim.moved + seconds - monotonic()):
                part = await content.readany()
            body += part
            if len(body) > limits.request_bytes:
                raise too_large(limits)
            pause = claim.arrived(len(part))
        return body
    except TimeoutError:
        raise TimedOut(
            f"The request's body stopped coming for `server.request_seconds`, {seconds}. Send it again."
        ) from None
    except (ConnectionError, web.RequestPayloadError, HttpProcessingError):
        raise InvalidRequest("Invalid Request: the body was cut short or badly encoded.") from None


class Frames:
    """aiohttp shows a WebSocket message only once it is whole, so this counts the bytes below it."""

    def __init__(self, budget: Budget, peer: Peer | None) -> None:
        self._budget, self._peer = budget, peer
        self._claim: Claim | None = None
        self._uncounted = 0
        if peer is not None:
            peer.on_data = self._count

    def _count(self, size: int) -> None:
        self._uncounted += size
        if self._claim is None and self._uncounted <= SMALL:
            return
        self._claim = self._claim or Claim(self._budget, self._peer)
        pause, self._uncounted = self._claim.arrived(self._uncounted), 0
        transport = self._peer and self._peer.transport
        # If aiohttp has paused it, aiohttp resumes it.
        if pause is not None and transport and transport.is_reading():
            transport.pause_reading()
            pause.add_done_callback(lambda _: None if transport.is_closing() else transport.resume_reading())

    def take_claim(self) -> Claim | None:
        """For the message that has just been completed."""
        claim, self._claim, self._uncounted = self._claim, None, 0
        return claim

    def close(self) -> None:
        if self._peer is not None:
            self._peer.on_data = None
        if claim := self.take_claim():
            claim.close()
