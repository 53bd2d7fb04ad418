"""The daemon's runs: starting, watching and stopping them, and taking over those of ended processes."""

from __future__ import annotations

import asyncio
import contextlib
import logging
import os
from collections import Counter
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from codework_protocol.errors import Overloaded, RunNotFound, StorageFailed
from codework_protocol.events import Event
from codework_protocol.runs import ListRuns, RunInfo, RunPage, StartRun
from codework_protocol.steering import MessageInfo, SendMessage

from ..agents.conversations import decode_stored
from ..principal import Owned, acting_as, current
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.registry import Registry
from ..store.events import RunEvents
from ..store.holders import Holders
from ..store.messages import MOST_MESSAGES
from ..store.runs import RunTable
from ..tasks import Tasks
from .lifecycle import Lifecycle
from .preparing import Preparer
from .progress import Progress
from .run import Run, interrupted, new_run_id
from .sending import store_message

POLL_SECONDS = 0.25
"""How soon processes that share a home see each other's runs end, and each other's cancels and messages."""
WIND_UP_SECONDS = 30
"""How long a close or a shutdown waits for a stopped run to save its work."""
SUMMARY_CHARACTERS = 4000
STDOUT_CHARACTERS = 4 * 1024 * 1024

_OVERLAP = "Another run is working in this sandbox, so this run's patch and undo cover its changes too."
_RECLAIMED = (
    "The folder that kept its uncommitted work is gone. "
    "If `codework prune` removed it, the work is in a ref under refs/codework/kept/."
)

log = logging.getLogger(__name__)


class Supervisor:
    def __init__(
        self,
        preparer: Preparer,
        lifecycle: Lifecycle,
        registry: Registry,
        table: RunTable,
        events: RunEvents,
        holders: Holders,
        output_bytes: int,
    ) -> None:
        self._preparer, self._lifecycle, self._table, self._holders = preparer, lifecycle, table, holders
        self._events, self.accounts, self._messages = events, preparer.accounts, preparer.messages
        self._embedded, self._most_stdout = registry.embedded, min(STDOUT_CHARACTERS, output_bytes)
        self.live: dict[str, Run] = {}
        self.on_starting: list[Callable[[], Awaitable[None]]] = []
        """Each may refuse the caller a run."""
        self._starting: Counter[str] = Counter()
        self._principal_of = registry.principal_of
        self._tasks = Tasks()
        self._watcher: asyncio.Task[None] | None = None
        self._adopting = asyncio.Lock()
        self._stopping = False
        registry.on_closing.append(self._sandbox_closing)

    async def start(self, params: StartRun, run_id: str | None = None) -> RunInfo:
        """A caller that stores a `run_id` first can tell after a crash whether the run was started."""
        if self._stopping:
            raise Overloaded("The daemon is shutting down. Retry when it is back.")
        if params.session_id or params.resume:
            await self._end_interrupted()
        run = await self._admit(params, run_id or new_run_id())
        self._lifecycle.broadcast(run, Event(type="run.started"))
        self._warn_of_overlap(run)
        self._launch(run)
        return run.info

    async def _admit(self, params: StartRun, run_id: str) -> Run:
        """A run counts towards the quota while it is being prepared, which can take minutes."""
        user = current().user
        running = sum(run.info.user == user and not run.ended.is_set() for run in self.live.values())
        current().account.check("runs", running + self._starting[user] + 1)
        self._starting[user] += 1
        try:
            for hook in self.on_starting:
                await hook()
            return await self._preparer.prepare(params, run_id)
        finally:
            self._starting[user] -= 1

    def _warn_of_overlap(self, run: Run) -> None:
        key = run.progress.sandbox_key
        others = [each for each in self._in_sandbox(key) if each.progress.stage == "working"]
        if others and run.progress.repository_root is None:
            for each in (run, *others):
                if _OVERLAP not in each.info.notices:
                    each.journal.warn(_OVERLAP)

    async def announce_restore(self, entry: Entry, snapshot: str, replaced_id: str) -> list[str]:
        """Tells the runs whose files were just replaced. Returns the notices for whoever restored."""
        runs = [
            run for run in self._in_sandbox(entry.key) if run.progress.begun and not run.left_sandbox.is_set()
        ]
        for run in runs:
            run.journal.warn(
                f"The snapshot {snapshot} was restored while the agent worked, and the agent was not "
                f"told. Its files until then are in the snapshot {replaced_id}."
            )
            with contextlib.suppress(StorageFailed):  # It goes with the run's next batch.
                await run.journal.record()
        return [
            f"The run {run.info.run_id} was working in the sandbox, and goes on with the restored files."
            for run in runs
        ]

    def _in_sandbox(self, key: str | None) -> list[Run]:
        return [run for run in self.live.values() if run.progress.sandbox_key == key]

    def _launch(self, run: Run) -> None:
        self.live[run.info.run_id] = run
        self._tasks.start(self._lifecycle.carry_out(run)).add_done_callback(
            lambda _: self.live.pop(run.info.run_id)
        )
        if self._watcher is None or self._watcher.done():
            self._watcher = self._tasks.start(self._watch_other_processes())

    async def _watch_other_processes(self) -> None:
        """They leave cancels and messages in the database."""
        while self.live:
            with contextlib.suppress(StorageFailed):  # The runs themselves report it.
                for run_id in await self._table.asked_to_cancel():
                    if run := self.live.get(run_id):
                        run.stop("cancelled")
                for run_id, count in await self._messages.counts():
                    await self._fetch_messages(run_id, count)
            await asyncio.sleep(POLL_SECONDS)

    # Steering

    async def send(self, params: SendMessage) -> MessageInfo:
        message = await store_message(self._messages, await self.describe(params.run_id), params)
        with contextlib.suppress(StorageFailed):  # It is stored, and the watcher tries again.
            await self._fetch_messages(params.run_id, MOST_MESSAGES)
        return message

    async def _fetch_messages(self, run_id: str, at_most: int) -> None:
        """A message may quote a secret, so it is not shown before those are known."""
        if (run := self.live.get(run_id)) and run.knows_secrets and len(run.inbox.rows) < at_most:
            await asyncio.shield(self._tasks.start(run.inbox.fetch(), awaited=True))

    # Watching

    async def get(self, run_id: str, with_stdout: bool = True) -> RunInfo:
        info = await self.describe(run_id)
        if (kept := info.preserved_worktree_path) and not await asyncio.to_thread(os.path.isdir, kept):
            info = replace(info, preserved_worktree_path=None, notices=[*info.notices, _RECLAIMED])
        if not with_stdout:
            return info
        stdout, truncated = await self._events.said(run_id, 0, self._most_stdout)
        return replace(info, stdout=stdout, truncated=truncated or await self._was_capped(run_id))

    async def owner(self, run_id: str) -> Owned:
        info = self.live[run_id].info if run_id in self.live else (await self._table.get(run_id)).info
        return Owned(info.user, info.sandbox_id)

    async def summary(self, run_id: str) -> str:
        """The end of what the agent said, without its signal. Empty if the run is no longer kept."""
        try:
            signal = (await self.describe(run_id)).completion_signal
        except RunNotFound:
            return ""
        said, cut = await self._events.said(run_id, 0, SUMMARY_CHARACTERS)
        return (said.split("\n", 1)[-1] if cut else said).replace(signal or "", "").strip()

    async def _was_capped(self, run_id: str) -> bool:
        if run := self.live.get(run_id):
            return run.progress.capped_at is not None
        with contextlib.suppress(StorageFailed):  # A run whose progress is unreadable still has a result.
            return (
                decode_stored((await self._table.get(run_id)).progress, Progress, "run").capped_at is not None
            )
        return False

    async def describe(self, run_id: str) -> RunInfo:
        """Without `stdout`. A run whose process has ended is taken over first."""
        if run_id not in self.live:
            row = await self._table.get(run_id)
            if row.info.status != "running" or self._holders.alive(row.holder):
                return row.info
            await self._adopt(run_id, row.holder)
        return self.live[run_id].info if run_id in self.live else (await self._table.get(run_id)).info

    async def wait(self, run_id: str, seconds: float | None) -> RunInfo:
        await self.describe(run_id)
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                while run_id not in self.live and (await self.describe(run_id)).status == "running":
                    await asyncio.sleep(POLL_SECONDS)
                if run := self.live.get(run_id):
                    await run.ended.wait()
        return await self.get(run_id)

    async def page(self, params: ListRuns) -> RunPage:
        await self._end_interrupted()
        return await self._table.page(params)

    # Stopping

    async def cancel(self, run_id: str) -> RunInfo:
        if run := self.live.get(run_id):
            run.stop("cancelled")
        else:
            await self._table.ask_to_cancel(run_id)
        return await self.wait(run_id, None)

    async def _sandbox_closing(self, entry: Entry) -> None:
        runs = self._in_sandbox(entry.key)
        for run in runs:
            if run.progress.stage == "working":
                run.journal.warn("The sandbox was closed while the agent worked.")
                run.stop("cancelled")
        await _wait_for([run.left_sandbox for run in runs])

    async def shut_down(self) -> None:
        """A run whose agent goes on without the daemon is left for the next one. The rest end now."""
        self._stopping = True
        ending = [run for run in self.live.values() if not self._outlives_process(run)]
        for run in ending:
            run.stop("failed", interrupted(run.info))
        await _wait_for([run.ended for run in ending])
        await self._tasks.cancel()

    def _outlives_process(self, run: Run) -> bool:
        entry = run.entry
        stays = not self._embedded or entry is None or entry.adopted or entry.sandbox.persistent
        return run.progress.durable and stays

    # Upkeep

    async def recover(self) -> None:
        """Takes over the runs of processes that have ended."""
        for run_id, holder in await self._orphans():
            await self._adopt(run_id, holder, patient=False)

    async def _end_interrupted(self) -> None:
        """Ends the runs that died with their process, so they neither show as running nor block a session."""
        for run_id, holder in await self._orphans():
            with contextlib.suppress(StorageFailed):
                if not decode_stored((await self._table.get(run_id)).progress, Progress, "run").durable:
                    await self._adopt(run_id, holder)

    async def _orphans(self) -> list[tuple[str, str]]:
        return [
            (run, holder)
            for run, holder in await self._table.running_elsewhere()
            if not self._holders.alive(holder)
        ]

    async def _adopt(self, run_id: str, holder: str, patient: bool = True) -> None:
        # Shielded: a run that is taken over must also be launched.
        await asyncio.shield(self._tasks.start(self._take_over(run_id, holder), awaited=True))
        if patient and (run := self.live.get(run_id)) and not run.progress.durable:
            await _wait_for([run.ended])

    async def _take_over(self, run_id: str, holder: str) -> None:
        async with self._adopting:
            if self._stopping or not await self._table.take_over(run_id, holder):
                return
            with acting_as(self._principal_of((await self._table.get(run_id)).info.user)):
                self._launch(await self._preparer.revive(run_id))


async def _wait_for(events: list[asyncio.Event]) -> None:
    try:
        async with asyncio.timeout(WIND_UP_SECONDS):
            for event in events:
                await event.wait()
    except TimeoutError:
        log.warning("a stopped run did not wind up within %s s", WIND_UP_SECONDS)
