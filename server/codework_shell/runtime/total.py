"""The limit for all sandboxes together. It is on what the processes that hold them really take.

What lasts (files, snapshots, new sandboxes) stops short of it, so that commands still have room to run.
"""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable
from time import monotonic

from ..errors import LimitExceeded
from ..limits import MIB
from .resident import give_back, open_size, resident_bytes

UNCHECKED_BYTES = MIB
"""A command can always have this much at a time, so that reading and removing work at the limit."""
_LASTING_SHARE = 0.9
_STEP_BYTES = 4 * MIB
_REST_AFTER_GIVING_BACK = 4
"""Times as long as it took."""


class Total:
    def __init__(self) -> None:
        self.limit = sys.maxsize
        self.unmeasured = 0
        """What may still be stored before the processes are measured again."""
        self._others: dict[int, int] = {}
        self._rested_at = 0.0

    def watch(self, pids: Iterable[int]) -> None:
        """Names all the processes that count. This one always does."""
        wanted = set(pids) - {os.getpid()}
        for pid in self._others.keys() - wanted:
            if (descriptor := self._others.pop(pid)) >= 0:
                os.close(descriptor)
        for pid in wanted - self._others.keys():
            self._others[pid] = open_size(pid)

    def used(self) -> int:
        return resident_bytes() + sum(map(resident_bytes, [*self._others.values()]))

    def _room(self, line: int, size: int) -> int:
        room = line - self.used() - size
        if room < 0 and (began := monotonic()) >= self._rested_at:
            give_back()
            self._rested_at = monotonic() + _REST_AFTER_GIVING_BACK * (monotonic() - began)
            room = line - self.used() - size
        return room

    def can_store(self, size: int) -> bool:
        """For what outlasts the command that makes it."""
        self.unmeasured -= size
        if self.unmeasured < 0:
            self.unmeasured = min(self._room(int(self.limit * _LASTING_SHARE), size), _STEP_BYTES)
        return self.unmeasured >= 0

    def can_store_now(self, size: int) -> bool:
        """Measures first: for something that may bring far more with it than `size`."""
        self.unmeasured = 0
        return self.can_store(size)

    def can_hold(self, size: int) -> bool:
        """For what a command needs while it runs."""
        return self._room(self.limit, size) >= 0

    def describe(self) -> str:
        return f"memory limit of all sandboxes together exceeded (totalMemoryBytes: {self.limit})"

    def exceeded(self) -> LimitExceeded:
        return LimitExceeded(self.describe())


total = Total()
