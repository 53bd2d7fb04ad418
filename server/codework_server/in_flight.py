"""The budget in bytes for the requests and answers that the daemon holds at one time.

A request is counted as it arrives. A call that may answer with much asks for room first, with `make_room`.
Nothing that can still be refused takes more than half of the budget, so any one call fits when it is alone.
"""

from __future__ import annotations

import asyncio
from contextvars import ContextVar
from time import monotonic

from codework_protocol.errors import Overloaded

SMALL = 64 * 1024
"""A message up to this size never waits: `concurrentCalls` bounds those."""
COPIES = 2
"""While a message is converted, its content is there in two forms."""
WAIT_SECONDS = 10.0
"""How long a call waits in a queue that does not move."""
RETRY_AFTER_MS = 100


class Budget:
    def __init__(self, total: int) -> None:
        self.total, self.half = total, total // 2
        self.used = 0
        self.holders: set[Claim] = set()
        self._leader: Claim | None = None
        """The one request that may go on arriving past half of the budget, so that one always completes."""
        self._paused: dict[Claim, asyncio.Future[None]] = {}
        self._queue: dict[asyncio.Future[bool], tuple[Claim, int, float]] = {}
        """Oldest first: who waits, for how many bytes, and since when."""
        self._moved = 0.0
        self._timer: asyncio.TimerHandle | None = None

    def refusal(self) -> Overloaded:
        return Overloaded(
            f"Requests and answers in flight are at the limit `inFlightBytes`, {self.total}. "
            "Retry soon, or send fewer large calls at once.",
            limit="inFlightBytes",
            retryAfterMs=RETRY_AFTER_MS,
        )

    def waiting_owners(self) -> set[object]:
        return {claim.owner for claim in (*self._paused, *(each[0] for each in self._queue.values()))}

    def pace(self, claim: Claim) -> asyncio.Future[None] | None:
        """For a request that is still arriving: what to wait for before more of it is read, if anything."""
        if self.used <= self.half or self._leader is claim:
            return None
        if self._leader is None:
            self._leader = claim
            return None
        if claim not in self._paused:
            self._paused[claim] = asyncio.get_running_loop().create_future()
        return self._paused[claim]

    def stop_pacing(self, claim: Claim) -> None:
        self._resume(claim)
        if self._leader is claim:
            self._leader = next(iter(self._paused), None)
            if self._leader is not None:
                self._resume(self._leader)

    def _resume(self, claim: Claim) -> None:
        if (pause := self._paused.pop(claim, None)) is not None:
            claim.moved = monotonic()
            if not pause.done():
                pause.set_result(None)

    def is_paused(self, claim: Claim) -> bool:
        return claim in self._paused

    async def take(self, claim: Claim, size: int, since: float) -> None:
        """Adds to a claim once there is room. Raises `Overloaded`."""
        if self._fits(size):
            claim.add(size)
            return
        granted: asyncio.Future[bool] = asyncio.get_running_loop().create_future()
        self._queue[granted] = claim, size, since
        self._serve()
        try:
            if not await granted:
                raise self.refusal()
        finally:
            self._queue.pop(granted, None)

    def _fits(self, size: int) -> bool:
        # An answer that exists already is counted whether it fits or not, so the budget can be overdrawn.
        return self.used + size <= self.total if size else self.used <= 2 * self.total

    def freed(self) -> None:
        if self.used <= self.half:
            for claim in list(self._paused):
                self._resume(claim)
        if self._queue:
            self._serve()

    def _serve(self) -> None:
        now, first = monotonic(), True
        for granted, (claim, size, since) in list(self._queue.items()):
            if granted.done():
                pass
            elif self._fits(size):
                claim.add(size)
                granted.set_result(True)
                self._moved = now if first else self._moved
            elif claim.is_too_full_for(size) or now > max(since, self._moved) + WAIT_SECONDS:
                granted.set_result(False)
            else:
                first = False
                continue
            del self._queue[granted]
        if self._queue and self._timer is None:
            self._timer = asyncio.get_running_loop().call_later(WAIT_SECONDS / 10, self._check_waits)

    def _check_waits(self) -> None:
        self._timer = None
        self._serve()


class Claim:
    """What one message and its answer hold of the budget, until `close`."""

    __slots__ = ("answered", "arriving", "budget", "held", "moved", "owner", "since")

    SLOWEST_BYTES_PER_SECOND = 1024

    def __init__(self, budget: Budget, owner: object = None) -> None:
        self.budget, self.owner = budget, owner
        self.held = self.answered = 0
        self.arriving = False
        self.since = self.moved = 0.0
        """When the request began to arrive, and until when it has kept up the slowest pace that counts."""

    def add(self, size: int) -> None:
        """Without asking. It takes bytes away if `size` is negative."""
        budget = self.budget
        self.held += size
        budget.used += size
        if self.held:
            budget.holders.add(self)
        else:
            budget.holders.discard(self)
        if size < 0:
            budget.freed()

    def arrived(self, size: int) -> asyncio.Future[None] | None:
        """Counts a part of the request. Read no more of it until the future, if there is one, is done."""
        now = monotonic()
        if not self.arriving:
            self.arriving, self.since, self.moved = True, now, now
        self.moved = min(now, self.moved + size / self.SLOWEST_BYTES_PER_SECOND)
        self.add(size)
        return self.budget.pace(self) if self.held > SMALL else None

    async def admit(self, size: int) -> None:
        """Once the request is whole: waits until `size` bytes fit, in place of what arrived."""
        since = self.since if self.arriving else monotonic()
        self.arriving = False
        more = min(size, self.budget.half) - self.held
        try:
            if more > 0:
                await self.budget.take(self, more, since)
            else:
                self.add(more)
        finally:
            self.budget.stop_pacing(self)

    def is_too_full_for(self, size: int) -> bool:
        """A batch keeps its answers until the last is made, so it must not wait for the room they take."""
        return self.answered > SMALL and self.answered + size > self.budget.total

    def close(self) -> None:
        if self.held:
            self.arriving = False
            self.budget.stop_pacing(self)
            self.add(-self.held)


class Room:
    """The part of a claim that is for the answer to one call."""

    __slots__ = ("_claim", "_size", "is_open")

    def __init__(self, claim: Claim) -> None:
        self._claim, self._size, self.is_open = claim, 0, True

    async def reserve(self, size: int) -> None:
        """Waits until an answer of that size fits. With 0, until the budget is not far overdrawn."""
        budget = self._claim.budget
        more = min(COPIES * size, budget.half) - self._size
        if more > 0 or not size:
            more = max(more, 0)
            await budget.take(self._claim, more, monotonic())
            self._size += more

    def grow(self, size: int) -> None:
        """Counts an answer while it is written. Raises `Overloaded` only if a batch has no room for it."""
        claim = self._claim
        if size > SMALL and claim.is_too_full_for(size):
            raise claim.budget.refusal()
        if size > self._size:
            claim.add(size - self._size)
            self._size = size

    def close(self, size: int) -> None:
        """Leaves the claim with the finished answer."""
        claim, self.is_open = self._claim, False
        claim.answered += size
        if self._size or claim.answered > SMALL:
            claim.add(size - self._size)


current_room: ContextVar[Room | None] = ContextVar("current_room", default=None)


async def make_room(size: int) -> None:
    """Waits until the current call may hold that much content. Call it before the call has any effect.

    Raises `Overloaded`. In work that has outlived its call, such as a run, it does nothing.
    """
    room = current_room.get()
    if room is not None and room.is_open:
        await room.reserve(size)
