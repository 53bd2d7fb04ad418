"""One scheduler starts every greenlet, and runs one slice per turn of the loop, parties in turn,
and within a party its sandboxes in turn.

Only one task runs at a time, so whatever stops a task does so while that task is suspended:
it is checked when the task resumes, and `tick` has nothing to look at but the clock.
"""

from __future__ import annotations

import asyncio
import sys
from collections import deque
from collections.abc import Callable
from itertools import islice
from time import perf_counter
from typing import Any, TypeVar
from weakref import WeakKeyDictionary

from greenlet import getcurrent, greenlet

from ..errors import Aborted, LimitExceeded, Signalled
from ..limits import MIB, Limits
from . import blame
from .resident import OwnGrowth, resident_bytes
from .rota import Rota
from .total import total

E = TypeVar("E", bound=BaseException)

SLICE_SECONDS = 0.001
RECURSION_LIMIT = 12_000
"""Room for the deepest script that the limits allow. It needs a large stack: see `stack.py`."""
MAX_NOTICES = 100
_GROWTH_AT_THE_TOTAL = 8 * MIB
"""What a script may take, beyond its output, once all sandboxes together are at their limit."""
_IDLE_WORKERS = 32
_SPARE_FRAME_WORDS = 16 * 1024

_slice_end = float("inf")


class Share:
    """What one sandbox has of the process: its turn on the loop, and its memory."""

    __slots__ = (
        "busy",
        "charged",
        "floor",
        "grown",
        "kept",
        "limits",
        "party",
        "queued",
        "ready",
        "stored",
        "tasks",
        "turns",
    )

    def __init__(self, limits: Limits, stored: Callable[[], int] = int) -> None:
        self.limits = limits
        self.party = ""
        self.stored = stored
        """Rises by the memory that the sandbox's tree takes, which has a quota of its own."""
        self.ready: deque[Task] = deque()
        self.queued = False
        self.busy = False
        """Whether tasks outlived the last slice. An exec that needs only one is not worth measuring."""
        self.tasks = 0
        self.charged = 0
        self.kept = 0
        """The part of `charged` that idle sessions hold."""
        self.floor = 0
        """The least that the process has taken since `grown` was 0."""
        self.grown = 0
        """How much the process grew during this share's slices: the net under `charge`."""
        self.turns: asyncio.Semaphore | None = None
        """At the worker threads, once it has used one."""

    def out_of_memory(self) -> LimitExceeded:
        return LimitExceeded(f"shell memory limit exceeded (memoryBytes: {self.limits.memory_bytes})")


class Execution:
    """The tasks that one call started. They are stopped together."""

    __slots__ = (
        "aborted",
        "caller",
        "is_script",
        "notices",
        "on_idle",
        "reason",
        "scheduler",
        "share",
        "tasks",
    )

    def __init__(self, share: Share) -> None:
        self.share = share
        self.scheduler = _scheduler()
        self.caller = blame.caller.get()
        self.tasks: dict[Task, None] = {}
        """Oldest first."""
        self.notices: list[str] = []
        self.aborted = False
        self.is_script = False
        """Other work, such as reading a file for a caller, goes on at the limit of all sandboxes."""
        self.reason: Exception | None = None
        """The limit or the fault that stopped the execution, if one did."""
        self.on_idle: Callable[[], None] | None = None
        """Called when the last task has ended."""

    def spawn(self, function: Callable[[], Any]) -> Task:
        if self.aborted:
            raise Aborted
        limit = self.share.limits.tasks
        # A new call has room of its own, so that it still gets in when jobs have used all of theirs.
        if self.share.tasks >= (limit if self.tasks else 2 * limit):
            raise LimitExceeded(f"process limit exceeded (tasks: {limit})")
        task = Task(self, function)
        self.share.tasks += 1
        self.tasks[task] = None
        task.wake()
        return task

    def abort(self, reason: Exception | None = None) -> None:
        """Makes every task raise `Aborted`, now and whenever it would wait again."""
        if not self.aborted:
            self.aborted, self.reason = True, reason
            for task in self.tasks:
                task.wake()
            # The caller waits only for the oldest, which need not queue behind thousands of its jobs.
            self.share.ready.extendleft(islice(self.tasks, 1))

    def notice(self, message: str) -> None:
        if message not in self.notices and len(self.notices) < MAX_NOTICES:
            self.notices.append(message)


class Task:
    """An exec, a pipeline stage or a background job."""

    def __init__(self, execution: Execution, function: Callable[[], Any]) -> None:
        self.worker: _Worker | None = None
        self.execution = execution
        self.share = execution.share
        self.function: Callable[[], Any] | None = function
        self.queued = False
        self.pending: BaseException | None = None
        self.groups: tuple[object, ...] = ()
        """The groups that it is signalled with. The tasks that it spawns are in them too."""
        self.catch_signal: Callable[[int], bool] | None = None
        """Is offered each signal for the whole task. True if the task goes on."""
        self.head_start = 2
        """How often it may still resume before its siblings, so that short tasks run in a steady order."""
        self.charged = 0
        self.on_thread = False
        """Whether it waits for a worker thread, and so is busy though it is not queued."""
        self.done = False
        self.result: Any = None
        self.failure: BaseException | None = None
        self.on_done: list[Callable[[], None]] = []

    def run(self) -> None:
        # A task that was stopped before it began still runs, so that its function can clean up.
        # It raises at its first wait, or at the first tick after the slice.
        function, self.function = self.function, None
        assert function is not None
        try:
            self.result = function()
        except BaseException as error:
            self.failure = _without_frames(error)
        self._finish()

    def _finish(self) -> None:
        self.done = True
        share, execution = self.share, self.execution
        share.charged -= self.charged
        share.tasks -= 1
        if not share.tasks:
            share.grown = 0
        del execution.tasks[self]
        for callback in self.on_done:
            callback()
        self.on_done.clear()
        if not execution.tasks and execution.on_idle:
            execution.on_idle()

    def wake(self) -> None:
        """Queues the task. A wake can be spurious, so whoever parks checks its condition again."""
        if not (self.queued or self.done):
            self.queued = True
            share = self.share
            share.ready.append(self)
            if not share.queued:
                self.execution.scheduler.enqueue(share)

    def interrupt(self, error: BaseException) -> None:
        """Raises `error` in the task when it next resumes."""
        if type(error) is Signalled and self.catch_signal and self.catch_signal(error.number):
            return
        self.pending = error
        self.wake()

    def join(self) -> Any:
        """Waits, from another task, for the function's result or exception."""
        if not self.done:
            self.on_done.append(current().wake)
            while not self.done:
                park()
        if self.failure is not None:
            raise self.failure
        return self.result


def _without_frames(error: E) -> E:
    """A traceback would keep all that a stopped script held until the next full collection."""
    if isinstance(error, Aborted | LimitExceeded | RecursionError | MemoryError):
        error.__traceback__ = error.__context__ = None
    return error


def _work() -> None:
    """It holds no reference to its greenlet, so that an idle one can be freed."""
    while True:
        current().run()
        _switch_to_loop()


# CPython keeps frames in 16 KiB chunks, and maps and unmaps one on each call across a chunk's edge.
# A first frame that claims this much gets a chunk with as much again to spare, which stays.
_work.__code__ = _work.__code__.replace(co_stacksize=_SPARE_FRAME_WORDS)


def _switch_to_loop() -> None:
    home = getcurrent().parent
    assert home is not None
    home.switch()


class _Worker(greenlet):
    """Runs one task after another: a new greenlet costs more than most tasks do."""

    task: Task


class Scheduler:
    def __init__(self) -> None:
        self._idle: list[_Worker] = []
        self._shares = Rota[Share]()
        self._fresh = Rota[Share]()
        """Sandboxes that were idle. They get every other turn, so a short exec waits one slice at most."""
        self._scheduled = self._took_fresh = False
        self._own_growth = OwnGrowth()
        self._run_ahead = 0.0
        """Seconds that `start` has taken since the last turn."""
        sys.setrecursionlimit(max(sys.getrecursionlimit(), RECURSION_LIMIT))

    def enqueue(self, share: Share) -> None:
        share.queued = True
        (self._shares if share.busy else self._fresh).add(share.party, share)
        if not self._scheduled:
            self._scheduled = True
            asyncio.get_running_loop().call_soon(self._turn)

    def start(self, execution: Execution, function: Callable[[], Any]) -> Task:
        """Spawns a task and, if no other idle sandbox is waiting, gives it its first slice before returning.

        After a slice's worth of those, the next goes through the loop, so that a batch cannot hold it.
        """
        turn_is_due = self._scheduled
        must_wait = turn_is_due and (self._fresh or execution.share.busy or running())
        if must_wait or self._run_ahead >= SLICE_SECONDS:
            return execution.spawn(function)
        began = perf_counter()
        self._scheduled, self._took_fresh = True, False
        try:
            task = execution.spawn(function)
        finally:
            self._scheduled = turn_is_due
        self._serve_next(turn_is_due)
        self._run_ahead += perf_counter() - began
        return task

    def _turn(self) -> None:
        self._run_ahead = 0.0
        self._serve_next()

    def _serve_next(self, turn_is_due: bool = False) -> None:
        self._scheduled = True
        takes_fresh = self._fresh and not (self._took_fresh and self._shares)
        self._took_fresh = bool(takes_fresh)
        share = (self._fresh if takes_fresh else self._shares).take()
        before = (resident_bytes(), share.stored()) if share.busy else None
        ran = share.ready[0].execution
        try:
            self._run_slice(share)
            if before is not None and share.tasks:
                self._watch_growth(share, ran, *before)
        finally:
            share.queued, share.busy = bool(share.ready), share.tasks > 0
            if share.queued:
                self._shares.add(share.party, share)
            self._scheduled = bool(self._shares or self._fresh)
            if self._scheduled and not turn_is_due:
                asyncio.get_running_loop().call_soon(self._turn)

    def _run_slice(self, share: Share) -> None:
        global _slice_end
        home, ready, idle, marks = getcurrent(), share.ready, self._idle, blame.marks
        _slice_end = end = perf_counter() + SLICE_SECONDS
        while ready:
            task = ready.popleft()
            task.queued = False
            if not task.done:
                worker = task.worker = task.worker or (idle.pop() if idle else _Worker(_work))
                worker.task, worker.parent = task, home
                marks[0], marks[1] = task.execution.caller
                worker.switch()
                if task.done:
                    del worker.task
                    task.worker = None
                    if len(idle) < _IDLE_WORKERS:
                        idle.append(worker)
            if perf_counter() >= end:
                break

    def _watch_growth(self, share: Share, ran: Execution, before: int, stored: int) -> None:
        now = resident_bytes()
        share.floor = min(share.floor, now) if share.grown else before
        if (growth := now - before) > 0:
            # Files that were removed took nothing, if they had holes or were shared, so they earn nothing.
            growth = max(0, self._own_growth(growth) - max(0, share.stored() - stored))
        # What it made may be freed outside its slices, as an answer is.
        share.grown = max(0, min(share.grown + growth, now - share.floor))
        if growth <= 0 or share.grown <= min(_GROWTH_AT_THE_TOTAL, share.limits.memory_bytes - share.kept):
            return
        if share.grown + share.kept > share.limits.memory_bytes:
            reason = share.out_of_memory()
        elif ran.is_script and not total.can_hold(0) and share.grown > _room_at_the_total(share.limits):
            reason = total.exceeded()
        else:
            return
        share.grown = 0
        for execution in {ran, *(task.execution for task in share.ready)}:
            execution.abort(reason)


def _room_at_the_total(limits: Limits) -> int:
    """Well past the limit, there is no more room for large outputs either."""
    return _GROWTH_AT_THE_TOTAL + (limits.output_bytes if total.can_hold(-total.limit // 10) else 0)


_schedulers: WeakKeyDictionary[asyncio.AbstractEventLoop, Scheduler] = WeakKeyDictionary()


def _scheduler() -> Scheduler:
    loop = asyncio.get_running_loop()
    return _schedulers.get(loop) or _schedulers.setdefault(loop, Scheduler())


def current() -> Task:
    """The running task. Only code that a task runs may ask."""
    task: Task = getcurrent().task  # type: ignore[attr-defined]
    return task


def running() -> Task | None:
    """The running task, for code that is also used outside of one."""
    return getattr(getcurrent(), "task", None)


def spawn(function: Callable[[], Any]) -> Task:
    """Starts a task beside the current one, in the same execution."""
    parent = current()
    task = parent.execution.spawn(function)
    task.groups = parent.groups
    return task


def park() -> None:
    """Suspends the current task until something wakes it."""
    task = current()
    if task.pending is None and not task.execution.aborted:
        _switch_to_loop()
    if task.execution.aborted:
        raise Aborted
    if task.pending is not None:
        error, task.pending = task.pending, None
        raise error


def tick() -> None:
    """Gives up the loop if the slice is used up. Every loop whose length a script controls calls it."""
    if perf_counter() >= _slice_end and (task := running()):
        if task.head_start and not task.queued:
            task.head_start -= 1
            task.queued = True
            task.share.ready.appendleft(task)
        pause()


def pause() -> None:
    """Lets the tasks that are ready go first."""
    current().wake()
    park()


def notice(message: str) -> None:
    """Tells the caller of the exec about a missing feature or a limit, past any redirection."""
    if task := running():
        task.execution.notice(message)
