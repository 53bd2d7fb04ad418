"""The daemon's workers: where a new sandbox goes, and which sandboxes must be kept from the rest."""

from __future__ import annotations

import asyncio
import logging
import os
import tempfile
import time
from collections import Counter, deque
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path

from codework_protocol.server import WorkerInfo

from ....config import Config
from ....tasks import Tasks
from ...driver import Spec
from ...interface import Sandbox
from .process import Process, count_cores, environment
from .proxy import WorkerSandbox
from .worker import TICK_SECONDS, Worker

MOST_APART = 4
"""Workers for sandboxes that are set apart. More such sandboxes than this share them."""
FAULTS_TO_SET_APART = 2
KILLS_TO_SET_APART = 3
"""In a row and from outside, each while the same sandbox's command ran. That may be chance."""
FORGIVEN_SECONDS = 3600
_NEWCOMERS_PER_WORKER = 8

log = logging.getLogger(__name__)


@asynccontextmanager
async def open_pool(home: Path, config: Config) -> AsyncIterator[Pool]:
    """It does not wait for the processes to start: the first calls do."""
    pool = Pool(home, config)
    try:
        pool.start(count_cores() if config.server.workers is None else config.server.workers)
        yield pool
    finally:
        await pool.stop()


class Pool:
    def __init__(self, home: Path, config: Config) -> None:
        self._home, self.config = home, config
        self._env = environment(config.plugins.env)
        self._usual: list[Worker] = []
        self._workers: dict[Worker, asyncio.Task[None]] = {}
        self._tasks = Tasks()
        self._newcomers: deque[tuple[Worker, int]] = deque()
        self._suspects: dict[Worker, tuple[int, int]] = {}
        """The sandbox that was running at a worker's last kills, and at how many."""
        self._replaced_before: Counter[str] = Counter()

    def start(self, count: int) -> None:
        self._usual = [self._add(apart=False) for _ in range(count)]
        self._tasks.start(self._keep_watching())

    async def stop(self) -> None:
        await self._tasks.cancel()

    def _add(self, apart: bool) -> Worker:
        journal = tempfile.TemporaryFile(dir=self._home, prefix="journal-", buffering=0)  # noqa: SIM115
        worker = Worker(self, journal, apart)
        self._workers[worker] = self._tasks.start(worker.keep_running())
        return worker

    def start_process(self, worker: Worker) -> Process:
        """A worker for sandboxes that are set apart must read the journals that they come from."""
        readable = [worker, *self._usual] if worker.apart else [worker]
        return Process([each.journal for each in readable], self._env)

    def discard(self, spare: Process) -> None:
        spare.socket.close()
        spare.kill()
        self._tasks.start(spare.end())

    async def _keep_watching(self) -> None:
        loop = asyncio.get_running_loop()
        due = loop.time()
        while True:
            due = max(due + TICK_SECONDS, loop.time() + TICK_SECONDS / 2)
            await asyncio.sleep(due - loop.time())
            for worker in [*self._workers]:
                if worker.apart and not (worker.families or worker.calls):
                    self._replaced_before += worker.replaced
                    self._suspects.pop(worker, None)
                    self._workers.pop(worker).cancel()
                else:
                    worker.tick()

    # Placing

    async def open(
        self, spec: Spec, *, sqldb: bool = False, path: Path | None = None, new: bool = True
    ) -> Sandbox:
        """With a `path`, it is a persistent database: a `new` one, or one to adopt."""
        sandbox = WorkerSandbox(self.place, spec, sqldb, path)
        await sandbox.begin(spec.origin, new)
        return sandbox

    def holds(self, sandbox: Sandbox) -> bool:
        return isinstance(sandbox, WorkerSandbox)

    def place(self, sandbox: int) -> Worker:
        """Idle sandboxes cost a worker nothing. The newest count though, since their work is yet to come."""
        worker = min(self._usual, key=_burden)
        worker.newcomers.add(sandbox)
        self._newcomers.append((worker, sandbox))
        if len(self._newcomers) > _NEWCOMERS_PER_WORKER * len(self._usual):
            older, number = self._newcomers.popleft()
            older.newcomers.discard(number)
        return worker

    def judge(self, worker: Worker, culprit: WorkerSandbox | None, certain: bool) -> None:
        """Called between a worker's end and its replacement, when no process holds its sandboxes."""
        suspect, kills = self._suspects.pop(worker, (0, 0))
        if culprit is None or worker.apart:
            return
        kills = kills + 1 if suspect == culprit.number else 1
        self._suspects[worker] = culprit.number, kills
        if certain:
            now = time.monotonic()
            culprit.faults = (*(each for each in culprit.faults if now - each < FORGIVEN_SECONDS), now)
        if len(culprit.faults) >= FAULTS_TO_SET_APART or kills >= KILLS_TO_SET_APART:
            try:
                culprit.set_apart(self._place_apart())
            except OSError as error:
                log.error("the sandbox %s could not be set apart: %s", culprit.id, error)
            else:
                log.warning("the sandbox %s keeps ending its worker, and is set apart", culprit.id)

    def _place_apart(self) -> Worker:
        apart = [each for each in self._workers if each.apart]
        if len(apart) < MOST_APART:
            return self._add(apart=True)
        return min(apart, key=lambda each: len(each.sandboxes))

    # Reporting

    def describe(self) -> list[WorkerInfo]:
        return [
            WorkerInfo(
                pid=each.process.pid,
                sandboxes=len(each.sandboxes),
                memory_bytes=each.memory_bytes,
                journal_bytes=each.journal_bytes,
                replaced=each.replaced.total(),
                apart=each.apart,
            )
            for each in self._workers
            if each.process is not None
        ]

    def replaced(self) -> Counter[str]:
        """How many processes have been replaced, by cause."""
        return sum((each.replaced for each in self._workers), self._replaced_before)

    def pids(self) -> list[int]:
        """Of the daemon and all its workers, whose memory has one limit."""
        return [os.getpid(), *(each.process.pid for each in self._workers if each.process is not None)]


def _burden(worker: Worker) -> tuple[bool, int, int]:
    work = 2 * len(worker.calls) + round(2 * worker.load) + len(worker.newcomers)
    return worker.seems_stuck, work, len(worker.sandboxes)
