"""Advisory locks, as flock(2) has them: held by an open file description until its last close."""

from __future__ import annotations

from ..runtime import Task
from ..streams import Stream


class Lock:
    """The holders of one file's lock, and the tasks that wait for it."""

    __slots__ = ("exclusive", "holders", "ino", "table", "waiting")

    def __init__(self, table: dict[int, Lock], ino: int, exclusive: bool) -> None:
        self.table, self.ino, self.exclusive = table, ino, exclusive
        self.holders = 0
        self.waiting: list[Task] = []


class Lockable(Stream):
    __slots__ = ("lock",)

    lock: Lock | None

    def try_lock(self, table: dict[int, Lock], exclusive: bool) -> Lock | None:
        """Returns the lock that is in the way, if one is. As on Linux, a change of kind first lets go."""
        if self.lock and self.lock.exclusive == exclusive:
            return None
        self.unlock()
        ino = self.stat().ino
        lock = table.get(ino)
        if lock and (exclusive or lock.exclusive):
            return lock
        self.lock = table[ino] = lock or Lock(table, ino, exclusive)
        self.lock.holders += 1
        return None

    def unlock(self) -> None:
        lock, self.lock = self.lock, None
        if lock:
            lock.holders -= 1
            if not lock.holders:
                del lock.table[lock.ino]
                for task in lock.waiting:
                    task.wake()

    def _closed(self) -> None:
        self.unlock()
