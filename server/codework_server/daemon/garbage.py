"""Chooses when to collect cycles, and when to give freed memory back to the system.

A full collection stops every sandbox for as long as it takes.
"""

from __future__ import annotations

import asyncio
import gc
import time
from collections.abc import Callable

from codework_shell.runtime.resident import give_back, keep_freed_blocks, resident_bytes, use_one_heap

_YOUNG_OBJECTS = 5000
_CHECK_SECONDS = 0.5
_COLLECT_SECONDS = 2
_WORTH_GIVING_BACK = 16 * 1024 * 1024
"""What the process must have grown by since it started."""
_SHARE_FOR_GIVING_BACK = 0.05
_IDLE_CPU_SECONDS = 0.005
"""A process that has worked less than this has freed little."""
_SHARE_OF_TIME = 0.005
_QUICK_ROUNDS = 10
"""After this many collections of the middle generation, a full one would be slow."""
_PATIENCE_SECONDS = 60


def tune() -> None:
    """Young collections stay small, and full ones are all but left to `keep_collecting`."""
    use_one_heap()
    keep_freed_blocks()
    gc.freeze()  # What is loaded by now lives for ever.
    gc.set_threshold(_YOUNG_OBJECTS, 4, 2000)


class _Giver:
    def __init__(self) -> None:
        self._start_bytes = resident_bytes()
        self._rested_at = self._worked = 0.0

    def give_back_if_due(self) -> None:
        due = time.monotonic() >= self._rested_at and time.process_time() - self._worked > _IDLE_CPU_SECONDS
        if due and resident_bytes() > self._start_bytes + _WORTH_GIVING_BACK:
            start = time.thread_time()
            give_back()
            self._worked = time.process_time()
            self._rested_at = time.monotonic() + (time.thread_time() - start) / _SHARE_FOR_GIVING_BACK


async def keep_collecting(is_idle: Callable[[], bool]) -> None:
    """Collects often while that is cheap, and puts it off while a script is building much."""
    last, took = time.monotonic(), 0.0
    giver = _Giver()
    while True:
        await asyncio.sleep(_CHECK_SECONDS)
        giver.give_back_if_due()
        _, young_rounds, middle_rounds = gc.get_count()
        since = time.monotonic() - last
        due = (young_rounds or middle_rounds) and since >= _COLLECT_SECONDS and took < since * _SHARE_OF_TIME
        if due and (middle_rounds <= _QUICK_ROUNDS or since > _PATIENCE_SECONDS or is_idle()):
            start = time.thread_time()
            gc.collect()
            last, took = time.monotonic(), time.thread_time() - start
