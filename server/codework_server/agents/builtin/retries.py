"""How long the built-in agent goes on asking a model server that fails."""

from __future__ import annotations

import asyncio
import random
import time
from collections.abc import Awaitable, Callable
from itertools import count

from ..events import notice
from ..interface import Attempt
from .model import Reply
from .refusals import BrokenReply, PassingFailure, Unreachable

_LONGEST_BACKOFF_SECONDS = 60
_MOST_HASTY_RETRIES = 8
"""At a server's own word that less than a second will do."""
_MOST_DOUBTFUL_RETRIES = 4
"""Of broken replies, which are billed, and of an address that has never answered, which may be wrong."""


class Retries:
    """One for each run."""

    def __init__(self, seconds: float) -> None:
        self._seconds, self._has_answered = seconds, False

    async def ask(self, attempt: Attempt, call: Callable[[], Awaitable[Reply]]) -> Reply:
        waited, hasty, doubtful = 0.0, 0, 0
        for tried in count():
            try:
                reply = await call()
                break
            except PassingFailure as failure:
                self._has_answered |= not isinstance(failure, Unreachable)
                doubtful += isinstance(failure, BrokenReply) or not self._has_answered
                left = self._seconds - waited
                wait = min(2 ** min(tried, 10) * random.uniform(0.4, 0.6), _LONGEST_BACKOFF_SECONDS, left)
                if failure.retry_at is not None:
                    asked = max(failure.retry_at - time.time(), 0)
                    hasty += asked < 0.5
                    wait = asked if asked < 0.5 else max(asked, wait)
                if (
                    left <= 0
                    or wait > left
                    or hasty > _MOST_HASTY_RETRIES
                    or doubtful > _MOST_DOUBTFUL_RETRIES
                ):
                    raise
                await attempt.record(notice(f"Asking again in {wait:.0f} s. {failure}"))
            waited += wait
            with attempt.unhurried():
                await asyncio.sleep(wait)
        self._has_answered = True
        return reply
