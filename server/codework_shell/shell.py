"""The way in: runs scripts, and plain functions on the tree, for one virtual sandbox."""

from __future__ import annotations

import asyncio
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import TypeVar

from .errors import Aborted, LimitExceeded, report_bug
from .fs import Files, Tree
from .interp import State, new_state, run_script
from .process.keeping import Keeping
from .process_table import ProcessTable
from .runtime import Execution, Share, Task
from .streams import Capture, Fed, Source, Stream
from .text import encode

T = TypeVar("T")
Listener = Callable[[bytes], None]
"""Called in the task that writes, so it may `runtime.wait` for a slow reader."""

TIMED_OUT = 124
CANCELLED = 130
GRACE_SECONDS = 0.05
"""How long a script that has ended waits for its background jobs, such as `>(...)`."""
BUSY_GRACES = 20
"""How many times it does, if they are at work rather than asleep."""


@dataclass(frozen=True, slots=True)
class Outcome:
    exit_code: int
    stdout: bytes
    stderr: bytes
    timed_out: bool
    cancelled: bool
    truncated: bool
    notices: list[str]


class Shell:
    __slots__ = (
        *("_env", "_executions", "_keeping", "_processes", "_share", "_unfinished"),
        *("on_late_change", "tree"),
    )

    def __init__(self, tree: Tree, env: Mapping[str, str]) -> None:
        self.tree = tree
        self.on_late_change: Callable[[], None] | None = None
        """Called when background jobs end after their script has been answered."""
        self._env = env
        self._processes = ProcessTable()
        self._share = Share(tree.limits, tree.footprint)
        self._executions: set[Execution] = set()
        self._keeping = Keeping(self._share)
        self._unfinished: dict[State, Task] = {}
        """The script that each session is in. One whose caller was cancelled has yet to unwind."""

    @property
    def busy(self) -> bool:
        """Whether anything is running, background jobs included."""
        return self._share.tasks > 0

    def take_turns_as(self, party: str) -> None:
        """The shells of one party together get as much time as those of any other."""
        self._share.party = party

    def new_session(self) -> State:
        """A directory, variables and functions that last from one `run` to the next, one at a time."""
        return new_state(self.tree, self._env, self._processes)

    def end_session(self, session: State) -> None:
        self._keeping.end(session)

    async def run(
        self,
        script: str,
        *,
        timeout: float,
        session: State | None = None,
        cwd: str | None = None,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        feed: Callable[[], Awaitable[bytes]] | None = None,
        on_stdout: Listener | None = None,
        on_stderr: Listener | None = None,
        cancel: asyncio.Future[None] | None = None,
    ) -> Outcome:
        """Runs a script. Once `cancel` is done it stops, and the output so far is returned.

        Background jobs go on after the answer, unheard, until the timeout. With a `feed`, which gives
        stdin piece by piece, the answer waits for them instead, and only the listeners get the output.
        """
        while session is not None and session in self._unfinished:
            await _done(self._unfinished[session])
        if cancel is not None and cancel.done():
            return Outcome(CANCELLED, b"", b"", False, True, False, [])
        limit = self.tree.limits.output_bytes
        stdout, stderr = (Capture(0 if feed else limit, each) for each in (on_stdout, on_stderr))
        fds: dict[int, Stream] = {0: Fed(feed) if feed else Source(stdin), 1: stdout, 2: stderr}
        state = session or self.new_session()
        execution = self._begin()
        execution.is_script = True

        def work() -> int:
            if session is None:
                return run_script(state, script, fds, cwd, env or {})
            before = self._keeping.lift(session)
            try:
                return run_script(state, script, fds, cwd, env or {})
            finally:
                self._keeping.settle(session, before, execution)

        try:
            task = execution.scheduler.start(execution, work)
        except LimitExceeded as error:
            self._executions.discard(execution)
            return Outcome(1, b"", encode(f"bash: {error}\n"), False, False, False, [str(error)])
        if session is not None and not task.done:
            self._unfinished[session] = task
            task.on_done.append(lambda: self._unfinished.__delitem__(session))
        if execution.tasks:
            timed_out = await self._supervise(task, timeout, cancel, feed is not None)
        else:
            timed_out = False
            self._executions.discard(execution)

        failure = _failure(execution.reason or task.failure, self._share)
        status = 1 if failure else task.result
        cancelled = execution.aborted and not (timed_out or failure)
        errors = stderr.take()
        if timed_out:
            status = TIMED_OUT
            execution.notice(f"exec time limit exceeded (timeoutMs: {round(timeout * 1000)})")
        elif failure:
            execution.notice(str(failure))
            errors += encode(f"bash: {failure}\n")
        elif cancelled:
            status = CANCELLED
        truncated = not feed and (stdout.truncated or stderr.truncated)
        if truncated:
            execution.notice(f"captured output limit exceeded (outputBytes: {limit})")
        if execution.tasks and not execution.aborted:
            execution.notice("background jobs go on until the timeout, and their output is dropped")
        return Outcome(status, stdout.take(), errors, timed_out, cancelled, truncated, execution.notices[:])

    async def call(self, function: Callable[[Files], T]) -> T:
        """Runs a function as a task of this sandbox, where it can tick and wait for stored content."""
        execution = self._begin()
        try:
            task = execution.scheduler.start(execution, lambda: function(Files(self.tree)))
            await _finish(task)
        finally:
            self._executions.discard(execution)
        if isinstance(task.failure, Aborted):
            raise execution.reason or InterruptedError("the sandbox was closed")
        if task.failure is not None:
            raise task.failure
        result: T = task.result
        return result

    async def stop(self) -> None:
        """Ends all that is running."""
        for execution in self._executions:
            execution.abort()
        while self._share.tasks:
            await asyncio.sleep(0)

    def _begin(self) -> Execution:
        execution = Execution(self._share)
        self._executions.add(execution)
        return execution

    async def _supervise(
        self, task: Task, timeout: float, cancel: asyncio.Future[None] | None, with_jobs: bool
    ) -> bool:
        """Waits for a script that outlived its first slice. True if it timed out."""
        execution, timed_out = task.execution, False

        def expire() -> None:
            nonlocal timed_out
            timed_out = not execution.aborted
            execution.abort()

        def stop(_: object) -> None:
            execution.abort()

        timer = asyncio.get_running_loop().call_later(timeout, expire)
        if cancel is not None:
            cancel.add_done_callback(stop)
        try:
            await _finish(task)
            if execution.tasks and not execution.aborted:
                await (_idle(execution) if with_jobs else _settle(execution))
        finally:
            if cancel is not None:
                cancel.remove_done_callback(stop)
            self._end(execution, timer)
        return timed_out

    def _end(self, execution: Execution, timer: asyncio.TimerHandle) -> None:
        def forget() -> None:
            timer.cancel()
            execution.on_idle = None
            self._executions.discard(execution)

        def forget_late() -> None:
            forget()
            if self.on_late_change:
                self.on_late_change()

        if execution.tasks:
            execution.on_idle = forget_late
        else:
            forget()


async def _finish(task: Task) -> None:
    """Waits for the first task of an execution. If it fails, or the caller is cancelled, the rest stop."""
    if not task.done:
        try:
            await _done(task)
        except asyncio.CancelledError:
            task.execution.abort()
            raise
    if task.failure is not None:
        task.execution.abort()


def _done(task: Task) -> asyncio.Future[None]:
    done = asyncio.get_running_loop().create_future()
    task.on_done.append(lambda: None if done.done() else done.set_result(None))
    return done


def _idle(execution: Execution) -> asyncio.Future[None]:
    idle = asyncio.get_running_loop().create_future()
    execution.on_idle = lambda: idle.set_result(None)
    return idle


async def _settle(execution: Execution) -> None:
    idle = _idle(execution)
    for _ in range(BUSY_GRACES):
        await asyncio.wait([idle], timeout=GRACE_SECONDS)
        if not any(task.queued or task.on_thread for task in execution.tasks):
            return


def _failure(error: BaseException | None, share: Share) -> Exception | None:
    """Why a script ended without a status, unless it was told to stop."""
    if error is None or isinstance(error, Aborted):
        return None
    if isinstance(error, LimitExceeded):
        return error
    if isinstance(error, RecursionError):
        return LimitExceeded("nesting depth limit exceeded")
    if isinstance(error, MemoryError):
        return share.out_of_memory()
    return RuntimeError(report_bug(error))
