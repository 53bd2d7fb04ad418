from dataclasses import dataclass

from codework_protocol import events as wire
from codework_protocol import methods
from codework_protocol.base import Nothing
from codework_protocol.errors import Forbidden, InvalidParams, Unsupported
from codework_protocol.method import Need

from ...principal import Principal
from ...sandboxes.service.registry import Registry
from ...store.events import Feed, RunEvents
from ...users.guard import Guard
from ..call import Call, handles


@dataclass(frozen=True, slots=True)
class _GuardedFeed:
    """A subscription outlives its call, and must still end with the caller's right to it."""

    feed: Feed
    guard: Guard
    principal: Principal
    params: wire.ReadEvents

    async def read(self, after: int, limit: int, wait: float) -> wire.EventPage:
        async with self.guard.lease(self.principal, Need.VIEW, self.params):
            return await self.feed.read(after, limit, wait)


class EventHandlers:
    def __init__(self, registry: Registry, run_events: RunEvents, guard: Guard) -> None:
        self._registry, self._run_events, self._guard = registry, run_events, guard

    async def _feed(self, call: Call, params: wire.ReadEvents) -> Feed:
        if params.run_id is not None and params.sandbox_id is not None:
            raise InvalidParams("Give `runId` or `sandboxId`, not both.")
        if params.run_id is not None:
            return self._run_events.feed(params.run_id)
        if params.sandbox_id is not None:
            return await self._registry.feed(params.sandbox_id, params.wait_ms / 1000)
        if call.principal.held_to is not None:
            raise Forbidden("This token is held to one sandbox. Give `sandboxId` or `runId`.")
        return self._registry.events.of(call.principal.user)

    @handles(methods.EVENTS_READ)
    async def read(self, call: Call, params: wire.ReadEvents) -> wire.EventPage:
        feed = await self._feed(call, params)
        return await feed.read(params.after, params.limit, params.wait_ms / 1000)

    @handles(methods.EVENTS_SUBSCRIBE)
    async def subscribe(self, call: Call, params: wire.ReadEvents) -> wire.Subscription:
        if call.connection is None:
            raise Unsupported(
                "Plain HTTP carries no notifications. Use `events.read` with `waitMs`, or a WebSocket."
            )
        feed = _GuardedFeed(await self._feed(call, params), self._guard, call.principal, params)
        await feed.read(params.after, 1, 0)  # An unknown run is an error now, not silence later.
        return wire.Subscription(subscription_id=call.connection.subscribe(feed, params.after, params.limit))

    @handles(methods.EVENTS_UNSUBSCRIBE)
    async def unsubscribe(self, call: Call, params: wire.SubscriptionRef) -> Nothing:
        if call.connection is not None:
            call.connection.unsubscribe(params.subscription_id)
        return Nothing()
