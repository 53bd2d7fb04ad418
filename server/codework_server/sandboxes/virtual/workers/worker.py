"""One place in the pool: a journal, and the process that works on it now. It replaces one that is lost."""

from __future__ import annotations

import asyncio
import itertools
import logging
import os
import signal
import time
from collections import Counter
from typing import IO, TYPE_CHECKING, Any

from codework_shell.runtime.total import total

from . import messages
from .calls import Call, Fault, Lost
from .families import Family, HeldLog
from .layout import gaps_between
from .link import Link, Message
from .messages import COLLECTING, LAST_BEGUN, RUNNING_CALL, RUNNING_SANDBOX, Opening, Setup
from .process import Activity, Process

if TYPE_CHECKING:
    from .pool import Pool
    from .proxy import WorkerSandbox

TICK_SECONDS = 0.1
"""Silence is counted in the daemon's ticks, so that a pause of the daemon's own is not the worker's."""
SILENT_TICKS = 20
SUSPECT_TICKS = 7
"""By now its replacement is started, to be ready in time."""
HELD_UP_TICKS = 150
"""For a process that waits for a core or a disk, or collects garbage, as a new one would have to."""
START_TICKS = 600
LATE_TICKS = 600
"""Past its timeout, for a command that will not stop though its worker still speaks."""
_STARVED_CPU_SECONDS = 0.1
_SENT_BY_OTHERS = {-each for each in (signal.SIGKILL, signal.SIGTERM, signal.SIGINT, signal.SIGHUP)}

_lives = itertools.count(1)
_calls = itertools.count(1)

log = logging.getLogger(__name__)


class Worker:
    def __init__(self, pool: Pool, journal: IO[bytes], apart: bool) -> None:
        self._pool, self._file, self.apart = pool, journal, apart
        self.journal = journal.fileno()
        self.sandboxes: dict[int, WorkerSandbox] = {}
        self.families: dict[int, Family] = {}
        self.logs: set[HeldLog] = set()
        self.calls: dict[int, Call] = {}
        self.newcomers: set[int] = set()
        """The live ones among the sandboxes that the pool placed last."""
        self.process: Process | None = None
        self.life = next(_lives)
        """Names the process. What was told to another must be told again."""
        self.running = asyncio.Event()
        """Set while calls may be sent."""
        self.replaced: Counter[str] = Counter()
        self.load = 0.0
        self.memory_bytes = 0
        self.silent_ticks = 0
        self._link = Link(self._receive, lambda: None)
        self._spare: Process | None = None
        self._ready = self._plugins = False
        self._when_suspected: Activity | None = None
        self._verdict: tuple[str, tuple[int, int] | None] | None = None
        """Why the daemon killed the process, and the sandbox and call to blame if the marks cannot say."""

    @property
    def journal_bytes(self) -> int:
        return os.fstat(self.journal).st_blocks * 512

    @property
    def seems_stuck(self) -> bool:
        """One that is starting is silent too. Passing it over would put the first sandboxes on one core."""
        return self.silent_ticks > (SUSPECT_TICKS // 2 if self._ready else SILENT_TICKS)

    # Calls

    def send(
        self,
        call: Call,
        sandbox: int,
        family: int,
        opening: Opening | None,
        operation: str,
        arguments: Message,
    ) -> None:
        number = next(_calls)
        self._link.send(messages.CALL, number, sandbox, family, opening, operation, arguments)
        call.sent(number, sandbox, self._link)
        self.calls[number] = call

    def free(self, held: HeldLog) -> None:
        self.logs.remove(held)
        self._link.send(messages.FREE, held.extents)

    def forget(self, family: Family) -> None:
        del self.families[family.number]
        if family.life == self.life:
            self._link.hold(messages.FORGET, family.number)

    def _receive(self, message: Message) -> None:
        kind, subject = message[:2]
        if kind in (messages.RESULT, messages.FAILURE):
            call = self.calls.pop(subject)
            call.size = message[3]
            if not call.answer.done():
                (call.answer.set_result if kind == messages.RESULT else call.answer.set_exception)(message[2])
        elif kind == messages.SAVED:
            self._saved(*message[1:])
        elif kind == messages.BEAT:
            self.load, self.memory_bytes = message[1:]
            total.watch(pids := self._pool.pids())
            self._link.send(messages.OTHERS, pids)
        elif kind == messages.READY:
            self._ready, self._plugins = True, subject
        elif kind == messages.JOBS_ENDED:
            if sandbox := self.sandboxes.get(subject):
                sandbox.jobs_ended(message[2])
        elif call_ := self.calls.get(subject):
            (call_.output if kind == messages.OUTPUT else call_.read)(*message[2:])

    def _saved(
        self, family: int, extents: list[int], length: int, anew: bool, members: Any, begun: int
    ) -> None:
        self.families[family].saved(extents, length, anew)
        for number in members:
            if sandbox := self.sandboxes.get(number):
                sandbox.saved_after = begun

    # The process's life

    async def keep_running(self) -> None:
        """Until it is cancelled."""
        failures = 0
        try:
            while True:
                failures = 0 if await self._live() else failures + 1
                await asyncio.sleep(min(5.0, 0.1 * (2**failures - 1)))
        finally:
            self.running.set()  # Whoever waits finds that their sandbox has closed.
            self.running.clear()
            self._link.abort()
            for process in filter(None, (self.process, self._spare)):
                await process.end()
            if self._spare is not None:
                self._spare.socket.close()
            self._fail_calls(0, None, None, no_worker=True)
            self._file.close()

    async def _live(self) -> bool:
        """One process, from its start to its end. False if it could not start."""
        ended = asyncio.Event()
        self._link = link = Link(self._receive, ended.set)
        self._ready, self._verdict, self.silent_ticks = False, None, 0
        gaps, end = gaps_between(held.extents for held in self.logs)
        link.hold(messages.SET_UP, Setup(self._pool.config, self.journal, gaps, end))
        self.running.set()
        try:
            process = self.process = self._spare or self._pool.start_process(self)
        except OSError as error:
            log.error("a worker could not be started: %s", error)
            await asyncio.sleep(TICK_SECONDS)
            self._retire()
            self._fail_calls(0, None, None, no_worker=True)
            return False
        self._spare = None
        await asyncio.get_running_loop().create_unix_connection(lambda: link, sock=process.socket)
        await ended.wait()
        self._retire()
        status = await process.end()
        self.process = None
        return self._mourn(process, status)

    def _retire(self) -> None:
        self.running.clear()
        self.life = next(_lives)
        self.load, self.memory_bytes = 0.0, 0

    def _mourn(self, process: Process, status: int) -> bool:
        """Finds who is to blame, and ends the calls that were in flight."""
        marks = process.marks
        cause, suspect = self._verdict or (_cause(process, status), None)
        sandbox, call = suspect or (marks[RUNNING_SANDBOX], marks[RUNNING_CALL])
        fault: Fault | None = "stuck" if cause == "stuck" else "crashed" if cause == "crashed" else None
        how = f"signal {-status}" if status < 0 else f"status {status}"
        culprit = self.sandboxes.get(sandbox)
        if fault and not self._ready:
            log.error("the worker %d ended with %s before it was ready", process.pid, how)
            self._fail_calls(0, None, None, no_worker=True)
            return False
        self.replaced[cause] += 1
        blamed = f" by the sandbox {culprit.id}" if fault and culprit else ""
        log.warning("replacing the worker %d (%s%s; %s)", process.pid, cause, blamed, how)
        self._pool.judge(self, culprit if fault or call in self.calls else None, certain=fault is not None)
        self._fail_calls(marks[LAST_BEGUN], call, fault)
        return True

    def _fail_calls(
        self, begun: int, blamed: int | None, fault: Fault | None, no_worker: bool = False
    ) -> None:
        calls, self.calls = self.calls, {}
        for number, call in calls.items():
            if not call.answer.done():
                lost = Lost(number <= begun, fault if number == blamed else None, self._plugins, no_worker)
                call.answer.set_exception(lost)

    # Watching

    def tick(self) -> None:
        process, link = self.process, self._link
        if process is None or not self.running.is_set():
            return
        self._check_deadlines(process)
        if link.heard:
            link.heard, self.silent_ticks = False, 0
            if self._spare is not None:
                self._pool.discard(self._spare)
                self._spare = None
            return
        self.silent_ticks += 1
        if self._verdict is not None:
            link.abort()  # A process that a plugin started may be holding the socket open.
        elif self.silent_ticks == SUSPECT_TICKS:
            self._when_suspected = process.activity()
            if self._ready and self._spare is None:
                try:
                    self._spare = self._pool.start_process(self)
                except OSError as error:
                    log.warning("a spare worker could not be started: %s", error)
        elif self.silent_ticks >= SILENT_TICKS:
            activity = process.activity()
            if activity and activity.state == "T":
                self._kill(process, "stopped")
            elif self.silent_ticks >= self._patience(process, activity):
                self._kill(process, "stuck")

    def _patience(self, process: Process, now: Activity | None) -> int:
        if not self._ready:
            return START_TICKS
        if process.marks[COLLECTING]:
            return HELD_UP_TICKS
        before = self._when_suspected
        if (
            now
            and before
            and now.state in "RD"
            and now.cpu_seconds - before.cpu_seconds < _STARVED_CPU_SECONDS
        ):
            return HELD_UP_TICKS
        return SILENT_TICKS

    def _check_deadlines(self, process: Process) -> None:
        now = time.monotonic()
        for call in self.calls.values():
            if now > call.deadline:
                call.late_ticks += 1
                if call.late_ticks >= LATE_TICKS:
                    self._kill(process, "stuck", (call.sandbox, call.number))

    def _kill(self, process: Process, cause: str, suspect: tuple[int, int] | None = None) -> None:
        self._verdict = cause, suspect
        process.kill()


def _cause(process: Process, status: int) -> str:
    out_of_memory = status == -signal.SIGKILL and process.may_have_run_out_of_memory()
    return "killed" if status in _SENT_BY_OTHERS and not out_of_memory else "crashed"
