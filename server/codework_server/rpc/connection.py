"""A connection that stays open: its concurrent calls, its subscriptions and its notifications."""

from __future__ import annotations

import asyncio
import itertools
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from codework_protocol.errors import CodeworkError, LimitExceeded
from codework_protocol.events import EventNotification, EventPage
from codework_protocol.method import Notification
from codework_protocol.methods import EVENTS

from ..in_flight import SMALL, Claim
from ..principal import Principal
from ..store.events import Feed
from ..tasks import Tasks
from . import envelope, parsing
from .call import Call
from .dispatch import Dispatcher
from .envelope import Message, RequestId

R = TypeVar("R")

UNSENT_BYTES = 16 * 1024 * 1024
"""With this much waiting for a peer that does not read, no more of its requests are read."""
_MESSAGE_OVERHEAD = 4096
BURST = 64
"""Messages taken from one connection before the others get a turn."""
MAX_SUBSCRIPTIONS = 1000
_POLL_SECONDS = 3600


class Connection:
    def __init__(
        self, dispatcher: Dispatcher, send: Callable[[Message], Awaitable[None]], principal: Principal
    ) -> None:
        """`send` waits while the peer is not reading, and raises `ConnectionError` once it has gone."""
        self._dispatcher, self._transmit = dispatcher, send
        self._call = Call(principal, self)
        self._calls, self._pumps = Tasks(), Tasks()
        self._requests: dict[RequestId, asyncio.Task[Any]] = {}
        self._cancelled: set[asyncio.Task[Any]] = set()
        self._subscriptions: dict[str, asyncio.Task[None]] = {}
        self._numbers = itertools.count(1)
        self._unstarted = self._unsent = 0
        self._turn = asyncio.Lock()
        self._drained = asyncio.Event()
        self.peer: object = None
        """Whom its claims on the budget belong to."""
        self.on_close: list[Callable[[], Awaitable[None]]] = []

    async def receive(self, data: Message, claim: Claim | None = None) -> None:
        """Starts on a message, and returns when the connection is ready for the next.

        It takes over the claim that counted the message as it arrived. Calls start in the order sent.
        """
        claim = claim or self._claim()
        try:
            message = await parsing.decode(data, self._dispatcher.limits, claim)
        except parsing.Refused as refusal:
            claim.close()
            if refusal.answer:
                self._calls.start(self._send(refusal.answer))
                await asyncio.sleep(0)
        except BaseException:
            claim.close()
            raise
        else:
            self._unstarted += 1
            serving = self._calls.start(self._serve(message, claim))
            if claim.held:  # A task that is cancelled before it starts runs none of its code.
                serving.add_done_callback(lambda _: claim.close())
            del message
        del data
        if self._unstarted >= BURST:
            await asyncio.sleep(0)
        await self._wait_for_reader()

    def _claim(self) -> Claim:
        return Claim(self._dispatcher.budget, self.peer)

    async def _wait_for_reader(self) -> None:
        while self._unsent > UNSENT_BYTES:
            self._drained.clear()
            await self._drained.wait()

    async def refuse(self, error: CodeworkError) -> None:
        """Answers something that was not even a message."""
        await self._send(envelope.failure(None, error))

    async def _serve(self, message: Any, claim: Claim) -> None:
        self._unstarted -= 1
        try:
            if answer := await self._dispatcher.answer(message, self._call, claim):
                await self._send(answer)
        finally:
            claim.close()

    async def notify(self, notification: Notification[R], params: R) -> None:
        await self._wait_for_reader()
        data, claim = envelope.notification(notification.name, params), self._claim()
        if len(data) > SMALL:
            claim.add(len(data))
        try:
            await self._send(data)
        finally:
            claim.close()

    async def _send(self, data: Message) -> None:
        weight = len(data) + _MESSAGE_OVERHEAD
        self._unsent += weight
        try:
            # One at a time, so that the transport never holds more than one message beyond its buffer.
            async with self._turn:
                await self._transmit(data)
        except ConnectionError:
            pass  # The transport's reader sees the end too, and closes this connection.
        finally:
            self._unsent -= weight
            self._drained.set()

    # Cancelling

    def begin(self, request_id: RequestId) -> None:
        self._requests[request_id] = _current_task()

    def end(self, request_id: RequestId) -> None:
        task = _current_task()
        self._cancelled.discard(task)
        if self._requests.get(request_id) is task:
            del self._requests[request_id]

    def cancel(self, request_id: RequestId) -> None:
        task = self._requests.get(request_id)
        if task is not None and task not in self._cancelled and task is not _current_task():
            self._cancelled.add(task)
            task.cancel()

    def was_cancelled(self) -> bool:
        """Whether `cancel`, and nothing else, cancelled the current task. If so it may go on."""
        task = _current_task()
        return task in self._cancelled and not task.uncancel()

    # Subscriptions

    def subscribe(self, feed: Feed, after: int, limit: int) -> str:
        if len(self._subscriptions) >= MAX_SUBSCRIPTIONS:
            raise LimitExceeded(
                f"A connection can have {MAX_SUBSCRIPTIONS} subscriptions. End some.", limit="subscriptions"
            )
        name = f"sub-{next(self._numbers)}"
        self._subscriptions[name] = self._pumps.start(self._pump(name, feed, after, limit))
        return name

    def unsubscribe(self, name: str) -> None:
        if task := self._subscriptions.pop(name, None):
            task.cancel()

    async def _pump(self, name: str, feed: Feed, after: int, limit: int) -> None:
        ended = False
        while not ended:
            await self._wait_for_reader()
            try:
                page = await feed.read(after, limit, _POLL_SECONDS)
            except CodeworkError:
                page = EventPage(events=[], ended=True)
            after, ended = page.events[-1].seq if page.events else after, page.ended
            if page.events or ended:
                await self.notify(
                    EVENTS, EventNotification(subscription_id=name, events=page.events, ended=ended)
                )
        self._subscriptions.pop(name, None)

    # Ending

    async def finish(self) -> None:
        """Waits until every request has been answered."""
        await self._calls.finish()

    async def close(self) -> None:
        await self._calls.cancel()
        await self._pumps.cancel()
        for callback in self.on_close:
            await callback()


def _current_task() -> asyncio.Task[Any]:
    task = asyncio.current_task()
    assert task is not None
    return task
