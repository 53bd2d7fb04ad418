"""Accepts connections, and drops those that only take up room.

A connection is a stranger until a request of it has passed the access check. Strangers, and then idle
connections, give way when all places are taken, so a caller with the token always gets in.
"""

from __future__ import annotations

import asyncio
import logging
import resource
import socket
import ssl
from collections.abc import Callable
from contextlib import suppress
from time import monotonic
from typing import cast

from codework_protocol.errors import Overloaded

from ..in_flight import RETRY_AFTER_MS, SMALL, Budget
from ..tasks import Tasks

IDLE_SECONDS = 3600
"""Between the requests of a caller that is known."""
STALL_SECONDS = 3.0
"""How long a peer may sit on a large message, sent or unread, while others wait for the room."""
_GRACE_SECONDS = 0.25
"""A new connection has this long to make its request before it can lose its place to another."""
_ACCEPTS_AT_ONCE = 64
_PAUSE_SECONDS = 0.05

log = logging.getLogger(__name__)


class Peer(asyncio.Protocol):
    """Stands between a connection's transport and aiohttp's protocol, and notes what moves."""

    def __init__(self, gate: Gate, inner: asyncio.Protocol) -> None:
        self._gate, self._inner = gate, inner
        self.transport: asyncio.Transport | None = None
        self.opening: asyncio.Task[None] | None = None
        self.request_seconds = gate.request_seconds
        self.on_data: Callable[[int], None] | None = None
        self.since = self._drained = monotonic()
        self.deadline = self.since + gate.request_seconds
        self.known = self.busy = False
        self._unsent = 0

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        self._inner.connection_made(transport)

    def data_received(self, data: bytes) -> None:
        if not self.busy:
            self.deadline = min(self.deadline, monotonic() + self.request_seconds)
        self._inner.data_received(data)
        if self.on_data is not None:
            self.on_data(len(data))

    def eof_received(self) -> bool | None:
        return self._inner.eof_received()

    def pause_writing(self) -> None:
        self._inner.pause_writing()

    def resume_writing(self) -> None:
        self._unsent = 0
        self._inner.resume_writing()

    def connection_lost(self, exc: Exception | None) -> None:
        self._gate.forget(self)
        self.on_data = None
        self._inner.connection_lost(exc)

    def begin(self) -> None:
        """For a request that has passed the access check. Raises `Overloaded`."""
        self._gate.begin(self)

    def end(self) -> None:
        """After any request."""
        self._gate.end(self)

    def unread_seconds(self, now: float) -> float:
        """For how long it has taken none of what there is for it, as far as successive calls can tell."""
        unsent = self.transport.get_write_buffer_size() if self.transport else 0
        if not unsent or not self._unsent or unsent < self._unsent:
            self._drained = now
        self._unsent = unsent
        return now - self._drained

    def drop(self) -> None:
        self._gate.forget(self)
        if self.transport is not None:
            self.transport.abort()
        elif self.opening is not None:
            self.opening.cancel()


class Gate:
    def __init__(
        self, serve: Callable[[], asyncio.Protocol], budget: Budget, most: int, request_seconds: float
    ) -> None:
        self._serve, self._budget = serve, budget
        self.request_seconds = request_seconds
        descriptors, _ = resource.getrlimit(resource.RLIMIT_NOFILE)
        # The daemon needs descriptors of its own, and some places stay free for refusing callers politely.
        self._most = most if descriptors == resource.RLIM_INFINITY else min(most, descriptors * 2 // 3)
        self._places = self._most + max(4, self._most // 16)
        self._strangers: dict[Peer, None] = {}
        self._idle: dict[Peer, None] = {}
        self._busy: dict[Peer, None] = {}
        self._listeners: dict[socket.socket, ssl.SSLContext | None] = {}
        self._loop = asyncio.get_running_loop()
        self._tasks = Tasks()
        self._tasks.start(self._keep_sweeping())

    def listen(self, listener: socket.socket, tls: ssl.SSLContext | None) -> None:
        """asyncio's own server accepts without limit, and logs a traceback for each that it cannot."""
        listener.setblocking(False)
        self._listeners[listener] = tls
        self._watch(listener)

    async def close(self) -> None:
        for listener in self._listeners:
            self._loop.remove_reader(listener)
            listener.close()
        self._listeners.clear()
        await self._tasks.cancel()

    # Letting in

    def _watch(self, listener: socket.socket) -> None:
        if listener in self._listeners:
            self._loop.add_reader(listener, self._accept, listener)

    def _rest(self, listener: socket.socket) -> None:
        """Callers wait in the listener's backlog meanwhile."""
        self._loop.remove_reader(listener)
        self._loop.call_later(_PAUSE_SECONDS, self._watch, listener)

    def _accept(self, listener: socket.socket) -> None:
        for _ in range(_ACCEPTS_AT_ONCE):
            full = len(self._strangers) + len(self._idle) + len(self._busy) >= self._places
            displaced = self._least_wanted() if full else None
            if full and displaced is None:
                return self._rest(listener)
            try:
                accepted = listener.accept()[0]
            except (BlockingIOError, ConnectionAbortedError):
                return None
            except OSError as error:
                log.warning("cannot accept a connection: %s", error.strerror)
                if displaced := self._least_wanted():
                    displaced.drop()
                return self._rest(listener)
            if displaced is not None:
                displaced.drop()
            peer = Peer(self, self._serve())
            self._strangers[peer] = None
            peer.opening = self._tasks.start(self._open(peer, accepted, self._listeners[listener]))
        return None

    def _least_wanted(self) -> Peer | None:
        # While strangers hold more than the spare places, a known caller keeps its own.
        crowded = len(self._strangers) > self._places - self._most
        for peers in (self._strangers,) if crowded else (self._strangers, self._idle):
            oldest = next(iter(peers), None)
            if oldest is not None and monotonic() - oldest.since > _GRACE_SECONDS:
                return oldest
        return None

    async def _open(self, peer: Peer, accepted: socket.socket, tls: ssl.SSLContext | None) -> None:
        try:
            with suppress(OSError):  # A failed TLS handshake.
                await self._loop.connect_accepted_socket(lambda: peer, accepted, ssl=tls)
        finally:
            peer.opening = None
            if peer.transport is None:
                self.forget(peer)

    # Requests

    def begin(self, peer: Peer) -> None:
        if len(self._busy) >= self._most:
            raise Overloaded(
                f"The daemon is at its limit `server.connections`, {self._most}. Retry soon.",
                limit="connections",
                retryAfterMs=RETRY_AFTER_MS,
            )
        if self.forget(peer):
            peer.known = peer.busy = True
            self._busy[peer] = None

    def end(self, peer: Peer) -> None:
        if self.forget(peer):
            peer.busy, peer.since = False, monotonic()
            peer.deadline = peer.since + (IDLE_SECONDS if peer.known else self.request_seconds)
            (self._idle if peer.known else self._strangers)[peer] = None

    def forget(self, peer: Peer) -> bool:
        """False if it had gone already."""
        peers = self._busy if peer.busy else self._idle if peer.known else self._strangers
        return peers.pop(peer, False) is None

    # Timing out

    async def _keep_sweeping(self) -> None:
        while True:
            await asyncio.sleep(min(1, self.request_seconds / 4))
            now = monotonic()
            late = [peer for peer in (*self._strangers, *self._idle) if now > peer.deadline]
            late += [peer for peer in self._busy if peer.unread_seconds(now) > IDLE_SECONDS]
            for peer in (*late, *self._in_the_way(now)):
                peer.drop()

    def _in_the_way(self, now: float) -> set[Peer]:
        """Those that hold a large message and do nothing about it, while another caller waits for room."""
        waiting, found = self._budget.waiting_owners(), set()
        for claim in self._budget.holders if waiting else ():
            peer = claim.owner
            if isinstance(peer, Peer) and claim.held > SMALL and (len(waiting) > 1 or peer not in waiting):
                is_read = peer.transport is not None and peer.transport.is_reading()
                silent = claim.arriving and is_read and not self._budget.is_paused(claim)
                if max(now - claim.moved if silent else 0, peer.unread_seconds(now)) > STALL_SECONDS:
                    found.add(peer)
        for _ in found:
            log.warning("dropped a connection that had stalled on a large message while others waited")
        return found
