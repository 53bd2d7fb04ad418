"""What the daemon keeps of a family: who its members are, and where its log is."""

from __future__ import annotations

import itertools
from typing import TYPE_CHECKING

from .messages import FamilyState, LogPlace

if TYPE_CHECKING:
    from .worker import Worker

_numbers = itertools.count(1)


class HeldLog:
    """The extents of a log. They are freed when the last holder lets go."""

    __slots__ = ("_holders", "_worker", "extents", "length")

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        self.extents: list[int] = []
        self.length = 0
        self._holders = 1
        worker.logs.add(self)

    def place(self) -> LogPlace:
        return LogPlace(self._worker.journal, self.extents, self.length)

    def hold(self) -> None:
        self._holders += 1

    def release(self) -> None:
        self._holders -= 1
        if not self._holders:
            self._worker.free(self)


class Family:
    """A sandbox and the forks that share its content, and so its worker."""

    __slots__ = ("_log", "_moved_from", "created", "life", "members", "number", "worker")

    def __init__(self, worker: Worker, created: int) -> None:
        self.worker, self.created = worker, created
        self.number = next(_numbers)
        self.members: dict[int, None] = {}
        self.life = 0
        """Of the worker's process that has been told of it."""
        self._log: HeldLog | None = None
        self._moved_from: tuple[HeldLog, LogPlace] | None = None
        worker.families[self.number] = self

    def state(self) -> FamilyState:
        log = self._log.place() if self._log else None
        moved_from = self._moved_from[1] if self._moved_from else None
        return FamilyState([*self.members], self.created, log, moved_from)

    def saved(self, extents: list[int], length: int, anew: bool) -> None:
        if anew or self._log is None:
            self._release()
            self._log = HeldLog(self.worker)
        self._log.extents += extents
        self._log.length = length

    def split(self, member: int, worker: Worker) -> Family:
        """A family on another worker, for one member. That worker copies it out of this one's log."""
        family = Family(worker, self.created)
        family.members[member] = None
        family._moved_from = (self._log, self._log.place()) if self._log else self._moved_from
        if family._moved_from is not None:
            family._moved_from[0].hold()
        self.leave(member)
        return family

    def leave(self, member: int) -> None:
        del self.members[member]
        if not self.members:
            self._release()
            self.worker.forget(self)

    def _release(self) -> None:
        for log in (self._log, self._moved_from and self._moved_from[0]):
            if log is not None:
                log.release()
        self._log = self._moved_from = None
