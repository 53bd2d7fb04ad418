"""Shares SQLite's one heap among sandboxes: who holds how much of it, and how to stop only that query.

SQLite counts and limits its heap for the whole process, and looks for an interrupt only where a statement
loops. So a thread watches the heap, and books its changes to the queries that run. To end a query that
does not heed its interrupt, it parks the others and lets every allocation fail for a moment.
"""

from __future__ import annotations

import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from time import monotonic, sleep

import apsw

from ....errors import LimitExceeded
from ....limits import MIB
from ....runtime import Share
from ....runtime.resident import faults_of, own_faults
from ....runtime.total import total
from .storage import Budget

_WATCH_SECONDS = 0.005
_IDLE_ROUNDS = 200
_PARKING_SECONDS = 0.05
_STARVING_SECONDS = 0.25
_SLACK_BYTES = 256 * MIB
"""Above a sandbox's limit, for what a query takes before it is stopped."""
_HUGE_PAGE = 2 * MIB


class Account:
    """Of one connection."""

    def __init__(self, share: Share, images: Budget) -> None:
        self.share, self.images = share, images
        self.heap = 0
        """Exact while it is the only query that runs. Otherwise a change is split by the pages touched."""
        self.charged = 0
        """The part of the heap and the images that the share knows of."""
        self.stopped = self.parked = False
        self.failure: LimitExceeded | None = None
        self.interrupt: Callable[[], object] = int
        self.thread = self.faults = 0

    def uncharged(self) -> int:
        return self.heap + self.images.used - self.charged

    def stop(self, failure: LimitExceeded | None = None) -> None:
        self.stopped, self.failure = True, self.failure or failure
        self.interrupt()


class Heap:
    def __init__(self) -> None:
        self._changed = threading.Condition()
        self._open: Counter[Share] = Counter()
        self._inside: set[Account] = set()
        self._used = 0
        self._closed = self._starving = self._watched = False
        """Whether only stopped queries may run, whether allocations fail, and whether the watcher runs."""

    def open(self, account: Account) -> None:
        with self._changed:
            self._open[account.share] += 1
            self._set_limit()

    def close(self, account: Account) -> None:
        with self._changed:
            self._open -= Counter([account.share])
            self._set_limit()

    def _set_limit(self) -> None:
        """The last resort, for when the watcher is late. Each sandbox adds room of its own."""
        room = sum(share.limits.memory_bytes + _SLACK_BYTES for share in self._open) + _SLACK_BYTES
        limit = 1 if self._starving else min(room, 2**62)
        apsw.hard_heap_limit(limit)
        apsw.soft_heap_limit(limit)  # It follows the other one down, but not up.

    # Using SQLite

    def try_enter(self, account: Account) -> bool:
        """Whatever may allocate is done between this and `leave`."""
        with self._changed:
            if self._closed:
                return False
            self._book()
            account.thread, account.faults = threading.get_native_id(), own_faults()
            self._inside.add(account)
            if not self._watched:
                threading.Thread(target=self._watch, name="codework-sqlite", daemon=True).start()
                self._watched = True
            return True

    def leave(self, account: Account) -> None:
        with self._changed:
            self._book()
            self._inside.discard(account)
            self._changed.notify_all()

    @contextmanager
    def entered(self, account: Account) -> Iterator[None]:
        """For a thread that may wait."""
        with self._changed:
            self._changed.wait_for(lambda: self.try_enter(account))
        try:
            yield
        finally:
            self.leave(account)

    def give_way(self, account: Account) -> None:
        """From a query's progress handler."""
        if self._closed and not account.stopped:
            with self._changed:
                account.parked = True
                self._changed.notify_all()
                self._changed.wait_for(lambda: not self._closed)
                account.parked = False

    # Watching

    def _book(self, small_too: bool = True) -> None:
        used = apsw.memory_used()
        change, running = used - self._used, [each for each in self._inside if not each.parked]
        if len(running) == 1:
            running[0].heap = max(0, running[0].heap + change)
        elif abs(change) >= MIB and running:
            touched = {each: max(0, faults_of(each.thread) - each.faults) for each in running}
            whole = max(sum(touched.values()), abs(change) // _HUGE_PAGE, 1)
            for each, pages in touched.items():
                each.heap = min(max(0, each.heap + change * pages // whole), used)
                each.faults += pages
        elif not small_too:
            return
        self._used = used

    def _watch(self) -> None:
        idle, next_try = 0, 0.0
        stopping: set[Account] = set()
        while True:
            sleep(_WATCH_SECONDS)
            with self._changed:
                idle = 0 if self._inside else idle + 1
                if idle > _IDLE_ROUNDS:
                    self._watched = False
                    return
                self._book(small_too=False)
                self._stop_the_greedy()
                if stopping & self._inside and monotonic() >= next_try:
                    began = monotonic()
                    self._starve()
                    if stopping & self._inside:  # The others get as long to run as they were held.
                        next_try = 2 * monotonic() - began
                stopping = {each for each in self._inside if each.stopped}

    def _stop_the_greedy(self) -> None:
        uncharged: Counter[Share] = Counter()
        for each in self._inside:
            uncharged[each.share] += 0 if each.stopped else each.uncharged()
        for share, size in uncharged.items():
            if size <= MIB:
                continue
            largest = max((each for each in self._inside if each.share is share), key=Account.uncharged)
            if share.charged + size > share.limits.memory_bytes:
                largest.stop(share.out_of_memory())
            elif size > 16 * MIB and not total.can_hold(0):
                largest.stop(total.exceeded())

    def _starve(self) -> None:
        """Gives up if another query does not park in time: a neighbour must never fail for this."""
        self._closed = True
        inside, wait_for = self._inside, self._changed.wait_for
        if wait_for(lambda: all(each.stopped or each.parked for each in inside), _PARKING_SECONDS):
            self._starving = True
            self._set_limit()
            wait_for(lambda: all(each.parked for each in inside), _STARVING_SECONDS)
            self._starving = False
            self._set_limit()
        self._closed = False
        self._changed.notify_all()


heap = Heap()
