"""The deadline on calls into git, a sandbox or an engine. It ends a stuck call, not a large one.

The few places that start such calls set one, so no caller needs to.
"""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress
from contextvars import ContextVar
from types import TracebackType

from codework_protocol.errors import CodeworkError

PROBE_SECONDS = 1
LONGEST_SECONDS = 4 * 3600
"""A program can be busy for ever without getting anywhere."""

Probe = Callable[[], Awaitable[object]]
"""Measures the work that a call has done, such as its CPU time. None means that it cannot tell."""

_enclosing: ContextVar[tuple[Deadline, ...]] = ContextVar("deadlines", default=())


def note_progress() -> None:
    """Starts the time anew, for every deadline that the current task is within."""
    for deadline in _enclosing.get():
        deadline.renew()


class Deadline:
    """Cancels its block and raises `error()` once `seconds` have passed without progress.

    Progress is a call of `note_progress`, or a change in what the `probe` measures.
    """

    def __init__(self, seconds: float, error: Callable[[], Exception], probe: Probe | None = None) -> None:
        self._seconds, self._error, self._probe = seconds, error, probe
        self._loop = asyncio.get_running_loop()
        self._began = self._renewed = self._loop.time()
        self._timeout = asyncio.timeout(None)
        self._probing: asyncio.Task[None] | None = None
        self._measured: object = None

    def renew(self) -> None:
        self._renewed = self._loop.time()

    def shorten(self, seconds: float) -> None:
        self._seconds = min(self._seconds, self._loop.time() - self._renewed + seconds)

    async def __aenter__(self) -> Deadline:
        await self._timeout.__aenter__()
        self._token = _enclosing.set((*_enclosing.get(), self))
        self._timer = self._loop.call_later(min(self._seconds, PROBE_SECONDS), self._check)
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._timer.cancel()
        self._probe = None  # The timer's context leads back here, and would keep all that the call held.
        _enclosing.reset(self._token)
        if self._probing is not None:
            self._probing.cancel()
        try:
            await self._timeout.__aexit__(kind, error, traceback)
        except TimeoutError:
            raise self._error() from None

    def _check(self) -> None:
        now = self._loop.time()
        left = min(self._renewed + self._seconds, self._began + LONGEST_SECONDS) - now
        if left <= 0:
            self._timeout.reschedule(now)
            return
        if self._probe and now - self._renewed > PROBE_SECONDS / 2 and self._probing is None:
            self._probing = self._loop.create_task(self._measure(self._probe))
        self._timer = self._loop.call_later(min(left, PROBE_SECONDS), self._check)

    async def _measure(self, probe: Probe) -> None:
        measuring = _enclosing.set(())  # The probe's own calls are no progress.
        measured = None
        with suppress(CodeworkError, OSError):
            measured = await probe()
        _enclosing.reset(measuring)
        if measured is not None and measured != self._measured:
            self._measured = measured
            note_progress()
        self._probing = None
