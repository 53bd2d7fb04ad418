"""Stops, and later closes, the sandboxes that nobody has used for a while."""

from __future__ import annotations

import asyncio
import logging
import time
from collections.abc import Awaitable, Callable

import msgspec

from codework_protocol.errors import CodeworkError

from ...tasks import Tasks
from .entry import Entry

log = logging.getLogger(__name__)


class IdleExpiry:
    def __init__(
        self,
        close: Callable[[str, str], Awaitable[object]],
        changed: Callable[[Entry], None],
        tasks: Tasks,
        retry_seconds: float,
    ) -> None:
        """`close` is given the sandbox's id and the reason."""
        self._close, self._tasks, self._retry_seconds = close, tasks, retry_seconds
        self._timers: dict[Entry, asyncio.TimerHandle] = {}
        self._changed = changed
        self._stop_timers: dict[Entry, asyncio.TimerHandle] = {}

    def watch(self, entry: Entry, at_least: float = 0) -> None:
        self._watch_timeout(entry, at_least)
        self._watch_stop(entry, at_least)

    def _watch_stop(self, entry: Entry, at_least: float = 0) -> None:
        seconds = entry.params.idle_stop_seconds
        if seconds is None or entry.events.ended:
            return
        if (left := _time_left(entry, seconds, at_least)) <= 0:
            self._tasks.start(self._stop(entry))
            left = seconds
        self._stop_timers[entry] = asyncio.get_running_loop().call_later(left, self._watch_stop, entry)

    async def _stop(self, entry: Entry) -> None:
        if entry.uses or entry.info().state != "running":
            return
        try:
            await entry.sandbox.rest()
        except CodeworkError as error:
            log.warning("the idle sandbox %s could not be stopped: %s", entry.id, error)
        if entry.info().state == "stopped":
            self._changed(entry)

    def _watch_timeout(self, entry: Entry, at_least: float = 0) -> None:
        timeout = entry.params.idle_timeout_seconds
        if timeout is None or entry.events.ended:
            return
        left = _time_left(entry, timeout, at_least)
        if left <= 0:
            self._tasks.start(self._expire(entry.id, timeout))
            left = self._retry_seconds
        self._timers[entry] = asyncio.get_running_loop().call_later(left, self._watch_timeout, entry)

    def forget(self, entry: Entry) -> None:
        for timers in (self._timers, self._stop_timers):
            if timer := timers.pop(entry, None):
                timer.cancel()

    async def close_later(self, entry: Entry) -> None:
        """For one that nobody else will close, and that cannot be closed now."""
        entry.params = msgspec.structs.replace(entry.params, idle_timeout_seconds=self._retry_seconds)
        self.forget(entry)
        self.watch(entry, self._retry_seconds)
        await entry.save()

    async def _expire(self, sandbox_id: str, timeout: float) -> None:
        try:
            await self._close(sandbox_id, f"it was idle for {timeout:g} s")
        except CodeworkError as error:
            log.warning("the idle sandbox %s could not be closed yet: %s", sandbox_id, error)


def _time_left(entry: Entry, seconds: float, at_least: float) -> float:
    return seconds if entry.uses else max(entry.last_used_at + seconds - time.time(), at_least)


class Use:
    """For `async with`: an entry, which is not idle for as long as the block lasts."""

    __slots__ = ("_entry", "_finding", "_note")

    def __init__(self, finding: Awaitable[Entry], note: Callable[[Entry], None]) -> None:
        """`note` is called before and after."""
        self._finding, self._note = finding, note

    async def __aenter__(self) -> Entry:
        entry = self._entry = await self._finding
        self._note(entry)
        entry.uses += 1
        entry.last_used_at = time.time()
        return entry

    async def __aexit__(self, *_: object) -> None:
        entry = self._entry
        entry.uses -= 1
        self._note(entry)
        entry.last_used_at = now = time.time()
        timeout = entry.params.idle_timeout_seconds
        # The stored deadline may lag the true one by a hundredth of the timeout.
        if timeout and entry.phase == "running" and now - entry.saved_at > timeout / 100:
            try:
                await entry.save()
            except CodeworkError as error:
                log.warning("the idle deadline of %s was not stored: %s", entry.id, error)
