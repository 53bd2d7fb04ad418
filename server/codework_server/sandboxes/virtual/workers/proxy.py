"""The daemon's stand-in for a sandbox that lives in a worker.

A new one costs no message: the first call places it, and tells the worker what it is. After a worker
has been replaced, the next call tells the new one in the same way.
"""

from __future__ import annotations

import asyncio
import itertools
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import IO, Any, Literal

from codework_protocol.errors import CallInterrupted, LimitExceeded, Overloaded, SandboxNotFound
from codework_protocol.sandboxes import Closed

from ....store.trees import delete_tree_file
from ...driver import Origin, Spec
from ...interface import Allotment, ChangeHints, ExecOutcome, ExecRequest, Sandbox, Status
from ..hints import TreeHints
from .calls import Call, Lost, OnOutput
from .families import Family
from .link import Message
from .messages import Opening
from .parts import WorkerFiles, WorkerSnapshots
from .worker import SILENT_TICKS, TICK_SECONDS, Worker

Effect = Literal["none", "files", "command"]
"""What a second run of a call could do again. `none` is also for one that is safe to repeat."""

MOST_RUNS = 3
"""Of a call that workers die under, through no fault of its own that is known."""
TIMED_OUT = 124
CANCELLED = 130
_SILENT_SECONDS = round(SILENT_TICKS * TICK_SECONDS)
_LAST_OUTPUT_SECONDS = 0.25
_LARGE_BYTES = 1024 * 1024
_REPLACED = "the sandbox's worker was replaced"

_numbers = itertools.count(1)


class WorkerSandbox(Sandbox):
    takes_feeds = True

    # Defaults of the class, so that an idle sandbox holds only what it has used.
    saved_after = 0
    """The last call that had begun when a change of its files was last saved."""
    faults: tuple[float, ...] = ()
    """When it ended a worker."""
    _family: Family | None = None
    _life = 0
    """Of the worker's process that has been told of it."""
    _size = 0
    _closed = _was_large = False
    _origin: tuple[WorkerSandbox, str] | None = None
    _new = False
    _sessions: dict[str, tuple[int, str]] | None = None
    """The life of the process that has each one's variables, and its folder."""
    _allotment: Allotment | None = None
    _told: Allotment | None = None
    """The one that its worker has."""
    _jobs = 0
    """The life of the process that runs its background jobs."""

    def __init__(self, place: Callable[[int], Worker], spec: Spec, sqldb: bool, path: Path | None) -> None:
        self._place, self._sqldb, self._path = place, sqldb, path
        self.id, self._limits, self._env = spec.sandbox_id, spec.limits, spec.params.env
        self.number, self._created = next(_numbers), time.time_ns()
        self.durable = self.persistent = path is not None
        self.files = WorkerFiles(self)
        self.snapshots = WorkerSnapshots(self)

    async def begin(self, origin: Origin | None, new: bool) -> None:
        """A fork or a persistent database is opened now, so that a failure is the create's."""
        if origin and isinstance(origin.sandbox, WorkerSandbox):
            self._origin = origin.sandbox, origin.snapshot_key
        elif self._path is None:
            return
        self._new = new
        try:
            await self.call("open", (), "none")
        except BaseException:
            await asyncio.shield(self._let_go("close" if new else "release"))
            raise
        finally:
            self._origin, self._new = None, False

    # Calls

    async def call(
        self,
        operation: str,
        arguments: Message,
        effect: Effect,
        on_output: OnOutput | None = None,
        archive: IO[bytes] | None = None,
    ) -> Any:
        run = 0
        while True:
            run += 1
            call = Call(on_output, archive)
            self._send(await self._running_family(), call, operation, arguments)
            try:
                result = await self._answer(call)
                if call.delivery is not None:
                    await call.delivery
                return result
            except Lost as lost:
                if lost.fault:
                    raise _fault_error(lost) from None
                self._require_repeatable(call, lost, effect, run)
            finally:
                call.stop_delivery()

    async def _running_family(self) -> Family:
        while True:
            if self._closed:
                raise SandboxNotFound(f"The sandbox {self.id!r} was closed.")
            if self._origin is not None:
                await self._follow(self._origin[0])
            family = self._family or self._join(Family(self._place(self.number), self._created))
            if family.worker.running.is_set():
                return family
            await family.worker.running.wait()

    async def _follow(self, source: WorkerSandbox) -> None:
        """Joins the source's worker, and its family too if the two can share their content."""
        theirs = await source._running_family()
        if self._family is not None and self._family.worker is not theirs.worker:
            self._leave()
        if self._family is None:
            shares = not (self._sqldb or source._sqldb)
            self._join(theirs if shares else Family(theirs.worker, self._created))
        if source._life != theirs.worker.life:
            call = Call()
            call.answer.cancel()
            source._send(theirs, call, "open", ())

    def _join(self, family: Family) -> Family:
        self._family = family
        family.members[self.number] = None
        family.worker.sandboxes[self.number] = self
        return family

    def _leave(self) -> None:
        if (family := self._family) is not None:
            self._family = None
            del family.worker.sandboxes[self.number]
            family.worker.newcomers.discard(self.number)
            family.leave(self.number)

    def _send(self, family: Family, call: Call, operation: str, arguments: Message) -> None:
        worker, opening = family.worker, None
        if self._life != worker.life:
            state = None if family.life == worker.life else family.state()
            origin = self._origin and (self._origin[0].number, self._origin[1])
            opening = Opening(self._limits, self._env, self._sqldb, self._path, self._new, state, origin)
        if self._allotment is not None and (opening is not None or self._told != self._allotment):
            telling = Call()
            telling.answer.cancel()
            worker.send(telling, self.number, family.number, opening, "allot", (self._allotment,))
            self._told, opening = self._allotment, None
        worker.send(call, self.number, family.number, opening, operation, arguments)
        self._life = family.life = worker.life

    async def _answer(self, call: Call) -> Any:
        try:
            return await call.answer
        except asyncio.CancelledError:
            call.abandon()
            raise
        finally:
            if call.size is not None:
                self._size = call.size
                if call.size > _LARGE_BYTES:
                    self._was_large = True

    def _require_repeatable(self, call: Call, lost: Lost, effect: Effect, run: int) -> None:
        """Raises unless a call that lost its worker can be sent again without the caller's knowing."""
        if lost.no_worker:
            raise Overloaded("No worker could be started, so the call had no effect. See the daemon's log.")
        if not lost.begun:
            return
        saved = self.durable or call.number <= self.saved_after
        if effect != "none" and (saved or (effect == "command" and lost.plugins)):
            raise CallInterrupted(
                "The sandbox's worker ended during the call, which may have had part or all of its effect. "
                "All that was answered before is kept. Look before you repeat it."
            )
        if call.delivery is not None or run >= MOST_RUNS:
            raise Overloaded("The sandbox's worker ended during the call, which had no effect. Retry it.")

    async def hint_changes(self, folder: str) -> ChangeHints:
        return await TreeHints.open(lambda *arguments: self.call("ask_marks", arguments, "none"), folder)

    # Commands

    async def exec(self, request: ExecRequest) -> ExecOutcome:
        cancel, timeout, notices = request.cancel, request.timeout, list[str]()
        run = 0
        while True:
            run += 1
            family = await self._running_family()
            if cancel is not None and cancel.done():
                return ExecOutcome(exit_code=CANCELLED, stdout=b"", stderr=b"", cancelled=True)
            life, call = family.worker.life, Call(request.on_output, feed=request.feed)
            resume_in = self._take_stock(request.session_id, life, notices)
            arguments = (request.command, timeout, request.session_id, request.cwd, request.env)
            stdin = None if request.feed else request.stdin
            self._send(family, call, "exec", (*arguments, stdin, request.on_output is not None, resume_in))
            call.deadline = time.monotonic() + timeout
            if cancel is not None:
                cancel.add_done_callback(call.cancel)
            try:
                outcome = self._outcome(request.session_id, life, *await self._answer(call))
                if call.delivery is not None:
                    await _finish_delivery(call, outcome, cancel)
                outcome.notices[:0] = notices
                return outcome
            except Lost as lost:
                if lost.fault:
                    return _fault_outcome(lost, notices)
                if request.feed and lost.begun:
                    raise CallInterrupted(
                        "The process ended with the sandbox's worker, and its last changes may be missing."
                    ) from None
                if cancel is None or not cancel.done():
                    self._require_repeatable(call, lost, "command", run)
                if lost.begun:
                    # The time that the worker was silent for was not the command's.
                    timeout = min(timeout, max(0, call.deadline - time.monotonic()) + _SILENT_SECONDS)
            finally:
                call.stop_delivery()
                if cancel is not None:
                    cancel.remove_done_callback(call.cancel)

    def _take_stock(self, session_id: str | None, life: int, notices: list[str]) -> str | None:
        """Adds notices of what went with an earlier process. Returns the folder of a session that did."""
        if self._jobs not in (0, life):
            self._jobs = 0
            notices.append(f"{_REPLACED}: background jobs ended, and their last changes may be missing")
        known = self._sessions.get(session_id) if self._sessions and session_id else None
        if known is None or known[0] == life:
            return None
        notice = f"{_REPLACED}: the session lost its variables, functions and options, and kept its folder"
        if notice not in notices:
            notices.append(notice)
        return known[1]

    def _outcome(self, session_id: str | None, life: int, *answer: Any) -> ExecOutcome:
        exit_code, stdout, stderr, timed_out, cancelled, truncated, notices, directory, busy = answer
        if session_id is not None and directory is not None:
            self._sessions = self._sessions or {}
            self._sessions[session_id] = life, directory
        if busy or self._jobs:
            self._jobs = life if busy else 0
        return ExecOutcome(
            exit_code=exit_code,
            stdout=stdout,
            stderr=stderr,
            timed_out=timed_out,
            cancelled=cancelled,
            truncated=truncated,
            notices=notices,
        )

    def jobs_ended(self, size: int) -> None:
        self._jobs, self._size = 0, size

    async def end_session(self, session_id: str) -> None:
        if self._sessions:
            self._sessions.pop(session_id, None)
        if self._family is not None and self._life == self._family.worker.life:
            await self.call("end_session", (session_id,), "none")

    # Its life

    def allot(self, allotment: Allotment) -> None:
        self._allotment = allotment

    def status(self) -> Status:
        apart = self._family is not None and self._family.worker.apart
        return Status(reason="It is set apart on another worker." if apart else None, size_bytes=self._size)

    def set_apart(self, worker: Worker) -> None:
        assert self._family is not None
        old = self._family
        del old.worker.sandboxes[self.number]
        old.worker.newcomers.discard(self.number)
        self._join(old.split(self.number, worker))

    async def close(self) -> Closed:
        if self._path is None and not self._was_large:
            self._start_letting_go("close")  # Nobody is waiting for its file or its memory.
            return Closed()
        await self._let_go("close")
        if self._path is not None:
            await asyncio.to_thread(delete_tree_file, self._path)
        return Closed()

    async def release(self) -> None:
        await self._let_go("release")

    async def _let_go(self, operation: str) -> None:
        if (answer := self._start_letting_go(operation)) is not None:
            with suppress(Lost):
                await asyncio.shield(answer)

    def _start_letting_go(self, operation: str) -> asyncio.Future[None] | None:
        """Its log is freed only once the worker has stopped writing to it."""
        was_closed, self._closed, family = self._closed, True, self._family
        if was_closed or family is None:
            return None
        family.worker.newcomers.discard(self.number)
        if family.life != family.worker.life:
            self._leave()
            return None

        def leave(answer: asyncio.Future[None]) -> None:
            answer.exception()
            self._leave()

        call = Call()
        family.worker.send(call, self.number, family.number, None, operation, ())
        call.answer.add_done_callback(leave)
        return call.answer


async def _finish_delivery(call: Call, outcome: ExecOutcome, cancel: asyncio.Future[None] | None) -> None:
    """Waits for a slow reader to take the last of the output, as long as the command could have."""
    delivery = call.delivery
    assert delivery is not None
    if not (delivery.done() or outcome.timed_out or outcome.cancelled):
        waits: list[asyncio.Future[Any]] = [delivery] if cancel is None else [delivery, cancel]
        await asyncio.wait(
            waits, timeout=call.deadline - time.monotonic(), return_when=asyncio.FIRST_COMPLETED
        )
    if not delivery.done():
        await asyncio.wait([delivery], timeout=_LAST_OUTPUT_SECONDS)
    if delivery.done():
        delivery.result()
    else:
        outcome.notices.append("the last of the output was not streamed, because nobody read it in time")


def _fault_error(lost: Lost) -> LimitExceeded:
    if lost.fault == "stuck":
        what, limit = f"held its worker for {_SILENT_SECONDS} s without a pause", "workerSilence"
    else:
        what, limit = "crashed its worker, or took all its memory", "workerCrash"
    return LimitExceeded(
        f"The call {what}, so the worker was replaced. What the call itself changed may be missing.",
        limit=limit,
    )


def _fault_outcome(lost: Lost, notices: list[str]) -> ExecOutcome:
    if lost.fault != "stuck":
        raise _fault_error(lost) from None
    notices.append(
        f"worker time limit exceeded (workerSilence: {_SILENT_SECONDS} s): the command held its worker, "
        "which was replaced; its output is lost, and what it changed may be"
    )
    return ExecOutcome(exit_code=TIMED_OUT, stdout=b"", stderr=b"", timed_out=True, notices=notices)
