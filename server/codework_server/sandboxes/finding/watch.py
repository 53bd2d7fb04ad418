"""One watch: it keeps looking for changes, and merges them until they are taken."""

from __future__ import annotations

import asyncio
import logging
import time
from contextlib import suppress

from codework_protocol.errors import CodeworkError
from codework_protocol.searches import PathChange, PathChanges

from .survey import EVERYTHING, Survey

MOST_CHANGES = 1000
SETTLE_SECONDS = 0.05
POLL_SECONDS = 0.5
POLL_REST = 50
"""Without hints, a watch rests this many times as long as its last look took."""

log = logging.getLogger(__name__)


class Watch:
    def __init__(self, sandbox_id: str, watch_id: str, survey: Survey) -> None:
        self._sandbox_id, self._id, self._survey = sandbox_id, watch_id, survey
        self._changes: dict[str, PathChange] = {}
        self._overflow = False
        self._news = asyncio.Event()
        self._took = 0.0

    async def begin(self) -> None:
        began = time.monotonic()
        await self._survey.begin()
        self._took = time.monotonic() - began

    async def keep_looking(self) -> None:
        survey, failing = self._survey, False
        try:
            while True:
                try:
                    self._add(*await self._look())
                    failing = False
                except (CodeworkError, OSError) as error:
                    if not failing:
                        log.warning("the watch %s of %s cannot look: %s", self._id, self._sandbox_id, error)
                        self._add([], overflow=True)
                    failing = True
                    await survey.drop_hints()
        finally:
            await asyncio.shield(survey.drop_hints())

    async def take(self, seconds: float | None) -> PathChanges:
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while not (self._changes or self._overflow):
                    self._news.clear()
                    await self._news.wait()
        changes = [change for _, change in sorted(self._changes.items())]
        overflow, self._changes, self._overflow = self._overflow, {}, False
        return PathChanges(sandbox_id=self._sandbox_id, watch_id=self._id, changes=changes, overflow=overflow)

    async def _look(self) -> tuple[list[PathChange], bool]:
        if self._survey.hints is None:
            await asyncio.sleep(max(POLL_SECONDS, POLL_REST * self._took))
            hinted = {EVERYTHING}
        else:
            await asyncio.sleep(max(SETTLE_SECONDS, self._took))
            hinted = await self._survey.hints.next()
        began = time.monotonic()
        found = await self._survey.update(hinted)
        self._took = time.monotonic() - began
        return found

    def _add(self, changes: list[PathChange], overflow: bool) -> None:
        self._overflow |= overflow
        for change in changes:
            earlier = self._changes.pop(change.path, None)
            if earlier and earlier.kind == "created":
                if change.kind == "deleted":
                    continue
                change.kind = "created"
            elif earlier and change.kind == "created":
                change.kind = "modified"
            if len(self._changes) == MOST_CHANGES:
                self._overflow = True
                break
            self._changes[change.path] = change
        self._news.set()
