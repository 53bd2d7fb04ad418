"""Streams of events. Readers pull at their own pace, so a slow one costs the daemon nothing."""

from __future__ import annotations

import asyncio
import time
from collections import deque
from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Protocol

import msgspec

from codework_protocol.base import ADMIN
from codework_protocol.errors import RunNotFound
from codework_protocol.events import Event, EventPage

from .database import Database, Statement
from .logs import Excerpt, put_back_excerpts, run_folder

PAGE_BYTES = 1024 * 1024
_BATCH = 64
"""Events can be large, so they are read a few at a time."""
_EVENT_OVERHEAD = 300
_BARE_EVENT_WEIGHT = 4096
"""Far more than its size, so that a sandbox keeps the ends of its last thousand execs only."""
_POLL_SECONDS = 0.25
"""How soon a reader sees the events of a run that another process holds."""


class Feed(Protocol):
    async def read(self, after: int, limit: int, wait: float) -> EventPage:
        """Returns at once if there are events after `after`, or none can come."""


class _Waiters:
    __slots__ = ("_futures",)

    def __init__(self) -> None:
        self._futures: set[asyncio.Future[None]] = set()

    async def wait(self, seconds: float) -> None:
        future = asyncio.get_running_loop().create_future()
        self._futures.add(future)
        try:
            await asyncio.wait([future], timeout=seconds)
        finally:
            self._futures.discard(future)

    def wake(self) -> None:
        while self._futures:
            self._futures.pop().set_result(None)


class RecentEvents:
    """The newest events of a sandbox or of the daemon, in memory. A reader left behind gets a `gap`."""

    __slots__ = ("_budget", "_events", "_size", "_waiters", "ended", "last_seq")

    def __init__(self, budget: int, last_seq: int = 0) -> None:
        self._budget = budget
        self._events: deque[Event] = deque()
        self._size = 0
        self._waiters = _Waiters()
        self.last_seq = last_seq
        self.ended = False

    def add(self, event: Event) -> None:
        self.last_seq += 1
        self._events.append(msgspec.structs.replace(event, seq=self.last_seq, time=time.time()))
        self._size += _weight(event)
        self.shrink(self._budget)
        self._waiters.wake()

    def shrink(self, budget: int) -> None:
        while self._size > budget and len(self._events) > 1:
            self._size -= _weight(self._events.popleft())

    def end(self) -> None:
        self.ended = True
        self._waiters.wake()

    async def read(self, after: int, limit: int, wait: float) -> EventPage:
        if after >= self.last_seq and wait and not self.ended:
            await self._waiters.wait(wait)
        dropped = self.last_seq - len(self._events)
        page = [Event(seq=dropped, type="gap", time=time.time())] if after < dropped else []
        size = 0
        for event in islice(self._events, max(0, after - dropped), None):
            if len(page) >= limit or size >= PAGE_BYTES:
                break
            page.append(event)
            size += _weight(event)
        reached = page[-1].seq if page else after
        return EventPage(events=page, ended=self.ended and reached >= self.last_seq)


class DaemonEvents:
    """The daemon's stream. Each user has one of their own, and the admin's has everything."""

    def __init__(self, budget: int) -> None:
        self._budget = budget
        self._streams: dict[str, RecentEvents] = {}

    def of(self, user: str) -> RecentEvents:
        if user not in self._streams:
            self._streams[user] = RecentEvents(self._budget)
        return self._streams[user]

    def add(self, event: Event, *users: str) -> None:
        for user in {ADMIN, *users}:
            self.of(user).add(event)

    def forget(self, user: str) -> None:
        self._streams.pop(user, None)

    def end(self) -> None:
        for stream in self._streams.values():
            stream.end()


def _weight(event: Event) -> int:
    return _EVENT_OVERHEAD + len(event.text) if event.text else _BARE_EVENT_WEIGHT


class RunEvents:
    """The events of runs, in the state database."""

    def __init__(self, database: Database, home: Path) -> None:
        self._database, self._home = database, home
        self._waiters = _Waiters()
        self._appends = 0
        self._decoder = msgspec.json.Decoder(Event)

    async def append(
        self, run_id: str, events: Sequence[tuple[Event, Excerpt | None]], also: Sequence[Statement] = ()
    ) -> None:
        """Numbers and stores events in one transaction with `also`, such as how far the run has got.

        One task at a time appends to a run. Its row in `runs` says when the stream has ended.
        """
        [(last,)] = await self._database.execute("SELECT max(seq) FROM events WHERE run_id = ?", run_id)
        rows, now = [], time.time()
        for seq, (event, excerpt) in enumerate(events, (last or 0) + 1):
            event.seq, event.time, event.run_id = seq, now, run_id
            elsewhere = (msgspec.json.encode(excerpt), excerpt.length) if excerpt else (None, 0)
            rows.append((run_id, seq, msgspec.json.encode(event), *elsewhere))
        insert = "INSERT INTO events (run_id, seq, body, excerpt, excerpt_bytes) VALUES (?, ?, ?, ?, ?)"
        await self._database.transact([(insert, rows), *also])
        self._appends += 1
        self._waiters.wake()

    async def read(self, run_id: str, after: int, limit: int, wait: float) -> EventPage:
        deadline = time.monotonic() + wait
        while True:
            appends = self._appends
            page = await self._page(run_id, after, limit)
            left = deadline - time.monotonic()
            if page.events or page.ended or left <= 0:
                return page
            if appends == self._appends:
                await self._waiters.wait(min(left, _POLL_SECONDS))

    async def _page(self, run_id: str, after: int, limit: int) -> EventPage:
        found = await self._database.execute(
            "SELECT status, (SELECT max(seq) FROM events WHERE run_id = ?1) FROM runs WHERE id = ?1", run_id
        )
        if not found:
            raise RunNotFound(f"There is no run {run_id!r}. `run.list` shows the runs that are kept.")
        [(status, last)] = found
        rows = await self._database.execute(
            """
            SELECT body, excerpt FROM events WHERE run_id = ?1 AND seq IN (
                SELECT seq FROM (
                    SELECT seq, sum(size) OVER (ORDER BY seq) - size AS before FROM (
                        SELECT seq, length(body) + excerpt_bytes AS size FROM events
                        WHERE run_id = ?1 AND seq > ?2 ORDER BY seq LIMIT ?3
                    )
                ) WHERE before < ?4
            ) ORDER BY seq
            """,
            *(run_id, after, limit, PAGE_BYTES),
        )
        events = await self._decode(run_id, rows)
        reached = events[-1].seq if events else after
        return EventPage(events=events, ended=status != "running" and reached >= (last or 0), last_seq=last)

    async def _decode(self, run_id: str, rows: Sequence[tuple[bytes, bytes | None]]) -> list[Event]:
        events = [self._decoder.decode(body) for body, _ in rows]
        if partial := [
            (event, msgspec.json.decode(excerpt, type=Excerpt))
            for event, (_, excerpt) in zip(events, rows, strict=True)
            if excerpt is not None
        ]:
            await asyncio.to_thread(put_back_excerpts, run_folder(self._home, run_id), partial)
        return events

    async def said(self, run_id: str, after: int, most: int) -> tuple[str, bool]:
        """The last `most` characters of the `text` events after a seq, and whether there were more."""
        pieces: list[str] = []
        size, before, apart = 0, 2**62, False
        while size <= most:
            rows = await self._database.execute(
                "SELECT body, excerpt FROM events WHERE run_id = ? AND seq > ? AND seq < ?"
                " ORDER BY seq DESC LIMIT ?",
                *(run_id, after, before, _BATCH),
            )
            for event in await self._decode(run_id, rows):
                if event.type == "text" and event.text:
                    pieces.append(event.text + "\n" * (apart and not event.text.endswith("\n")))
                    size, apart = size + len(pieces[-1]), False
                elif event.type != "stderr":
                    apart = bool(pieces)  # Two messages do not share a line.
                before = event.seq
            if len(rows) < _BATCH:
                break
        return "".join(reversed(pieces))[-most:], size > most

    def feed(self, run_id: str) -> Feed:
        return _RunFeed(self, run_id)


class _RunFeed:
    def __init__(self, log: RunEvents, run_id: str) -> None:
        self._log, self._run_id = log, run_id

    async def read(self, after: int, limit: int, wait: float) -> EventPage:
        return await self._log.read(self._run_id, after, limit, wait)
