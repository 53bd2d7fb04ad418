"""Makes calls, and repeats one only when that cannot repeat its effect."""

from __future__ import annotations

import asyncio
import logging
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from random import uniform
from typing import Any, TypeVar

import msgspec

from codework_protocol.errors import InvalidParams, MethodNotFound, Overloaded
from codework_protocol.method import Method, Notification
from codework_protocol.methods import METHODS

from .errors import ConnectionFailed, ConnectionLost
from .older import explain_refusal
from .transport import Transport

R = TypeVar("R")

BRIEF_RETRY_SECONDS = 2
"""For a call with an effect that could not be sent."""
_MAX_PAUSE_SECONDS = 0.5

log = logging.getLogger(__name__)


class Caller:
    def __init__(self, transport: Transport, is_local: bool, reconnect_seconds: float) -> None:
        self.transport = transport
        self.is_local = is_local
        """Whether the daemon shares this machine's files."""
        self.is_own = False
        """Whether the daemon is known to be this user's, on this machine."""
        self.is_user = False
        """Whether its token was made by `token.create`, and so may reach few of the host's files."""
        self.embedded = False
        """Whether the daemon is this client's own child, and ends with it."""
        self.reconnect_seconds = reconnect_seconds
        self._listeners: defaultdict[str, list[Callable[[msgspec.Raw], None]]] = defaultdict(list)
        transport.on_notification = self._notified

    async def call(self, method: Method[Any, R], params: dict[str, Any] | msgspec.Struct) -> R:
        """`params` is the method's struct, or a dict by wire name in which None means absent."""
        if isinstance(params, dict):
            params = {name: value for name, value in params.items() if value is not None}
        try:
            answer = await self._request(method.name, params)
        except (MethodNotFound, InvalidParams) as error:
            raise explain_refusal(error, method, params) from None
        return msgspec.json.decode(answer, type=method.result)

    async def call_untyped(self, method: str, params: Any = None) -> Any:
        return msgspec.json.decode(await self._request(method, {} if params is None else params))

    async def _request(self, name: str, params: Any) -> msgspec.Raw:
        repeatable = name in METHODS and METHODS[name].repeatable
        patience = self.reconnect_seconds if repeatable else min(self.reconnect_seconds, BRIEF_RETRY_SECONDS)
        deadline, busy_until, pause = 0.0, 0.0, 0.02
        while True:
            sent = time.monotonic()
            try:
                return await self.transport.request(name, params)
            except (ConnectionFailed, ConnectionLost, Overloaded) as error:
                now = time.monotonic()
                if isinstance(error, Overloaded) and "retryAfterMs" in error.details:
                    # It had no effect, and the daemon is there. Callers spread out, or they would meet again.
                    busy_until = busy_until or now + self.reconnect_seconds
                    if now >= busy_until:
                        raise
                    await asyncio.sleep((error.details["retryAfterMs"] / 1000 + pause) * uniform(1, 1.5))
                    pause = min(2 * pause, _MAX_PAUSE_SECONDS)
                    continue
                # A long wait that breaks was connected until now, so it earns a fresh allowance.
                if not deadline or (isinstance(error, ConnectionLost) and now - sent > 1):
                    deadline = now + patience
                safe = repeatable or isinstance(error, ConnectionFailed)
                if not (safe and self.transport.reconnects and now < deadline):
                    raise
            await asyncio.sleep(pause)
            pause = min(2 * pause, _MAX_PAUSE_SECONDS)

    @contextmanager
    def listening(self, notification: Notification[R], callback: Callable[[R], None]) -> Iterator[None]:
        """Calls back for each such notification while the block lasts. Plain HTTP carries none."""

        def listener(raw: msgspec.Raw) -> None:
            callback(msgspec.json.decode(raw, type=notification.params))

        self._listeners[notification.name].append(listener)
        try:
            yield
        finally:
            self._listeners[notification.name].remove(listener)

    def _notified(self, name: str, params: msgspec.Raw) -> None:
        for listener in self._listeners.get(name, [])[:]:
            try:
                listener(params)
            except Exception:
                log.exception("a listener for %s failed", name)
