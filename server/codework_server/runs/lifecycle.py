"""Takes a run through its stages, from its snapshot to its last event. A new daemon can take up any."""

from __future__ import annotations

import asyncio
import logging
import os
import shlex
import time
from collections.abc import Callable
from contextlib import AsyncExitStack, suppress
from functools import partial

from codework_protocol.errors import (
    CodeworkError,
    DriverUnavailable,
    SandboxBusy,
    SandboxNotFound,
    StorageFailed,
)
from codework_protocol.events import Event
from codework_protocol.runs import RunInfo

from ..agents.conversations import Conversation
from ..agents.events import notice
from ..agents.failures import RunFailure
from ..agents.usage import tokens
from ..merges.branches import Branches
from ..prices import load_price_list
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.execs import Execs
from ..sandboxes.service.handle import SandboxHandle
from ..sandboxes.service.registry import Registry
from ..store.sessions import SessionTable
from .artifacts import Artifacts
from .closing import close_sandbox
from .dialogue import Dialogue
from .iterations import Iterations
from .merging import HeadMerges
from .metering import Metering
from .patches import Patches
from .run import Run

_RETRY_SECONDS = 2
_CATCH_UP_SECONDS = 10
"""For a new daemon to find out that an agent finished in time while no daemon ran."""

log = logging.getLogger(__name__)


class Lifecycle:
    def __init__(
        self,
        registry: Registry,
        execs: Execs,
        sessions: SessionTable,
        patches: Patches,
        artifacts: Artifacts,
        merges: HeadMerges,
        branches: Branches,
    ) -> None:
        self._registry, self._execs, self._sessions = registry, execs, sessions
        self._patches, self._artifacts = patches, artifacts
        self._merges, self._branches = merges, branches
        self.on_broadcast: list[Callable[[RunInfo, Event], None]] = []

    async def carry_out(self, run: Run) -> None:
        """If this is cancelled, the run is left as it stands for the next daemon."""
        dialogue = Dialogue(run.params, run.journal, run.inbox, partial(self.broadcast, run))
        try:
            await run.step(run.learn_secrets())
            if run.progress.stage != "closing":
                await run.step(self._in_sandbox(run, dialogue))
            dialogue.settle(heard=False)
            await run.step(run.inbox.close())
            run.left_sandbox.set()
            run.progress.stage = "closing"
            if run.params.sandbox is not None or run.params.close_sandbox:
                await run.step(self._merges.before_close(run))
                await run.step(self._close(run))
            await self._announce_end(run)
        finally:
            run.left_sandbox.set()
            await run.journal.settle()

    async def _close(self, run: Run) -> None:
        await close_sandbox(run, self._registry)
        await self._merges.after_close(run)

    async def _in_sandbox(self, run: Run, dialogue: Dialogue) -> None:
        async with AsyncExitStack() as held:
            entry = run.entry = await self._hold_sandbox(run, held)
            entry.run_stoppers.append(run.fail)
            held.callback(entry.run_stoppers.remove, run.fail)
            handle = SandboxHandle(entry, self._execs, run.info.session_id)
            conversation = await Conversation.load(self._sessions, run.info.session_id or "")
            metering = Metering(run, entry.sandbox.gate) if entry.sandbox.gate else None
            iterations = Iterations(run, handle, conversation, metering, dialogue)
            run.journal.redactor.learn(entry.params.env)
            self._patches.keep_snapshot(run, entry, held)
            if run.agent.counts_tokens or metering:
                await load_price_list()
            if run.progress.stage == "working":
                await run.step(run.until_stopped(self._work_in_time(run, handle, iterations, held)))
                run.progress.stage = "collecting"
            await run.step(run.journal.record())
            await run.step(iterations.stop())
            if metering:
                await run.step(metering.close())
            await run.step(self._keep_last_words(run, handle))
            await self._branches.note(entry, run.info)
            await self._patches.store(run, entry)

    async def _keep_last_words(self, run: Run, handle: SandboxHandle) -> None:
        if run.progress.capped_at is not None and not run.knows_secrets:
            await run.learn_secrets(handle)
        await run.journal.add_last_words()

    async def _hold_sandbox(self, run: Run, held: AsyncExitStack) -> Entry:
        deadline = time.monotonic() + run.params.idle_timeout_seconds
        while True:
            try:
                entry = await held.enter_async_context(self._registry.use(run.info.sandbox_id or ""))
                break
            except (DriverUnavailable, SandboxBusy):
                # After a reboot the engine may come up later than the daemon.
                if run.progress.stage != "working" or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(_RETRY_SECONDS)
        if not run.is_in(entry):
            raise SandboxNotFound(f"The run's sandbox {entry.id!r} is gone, and another has its id.")
        return entry

    async def _work_in_time(
        self, run: Run, handle: SandboxHandle, iterations: Iterations, held: AsyncExitStack
    ) -> None:
        left = seconds = run.params.timeout_seconds
        if seconds is not None:
            left = max(run.info.started_at + seconds - time.time(), _CATCH_UP_SECONDS * run.progress.begun)
        try:
            async with asyncio.timeout(left) as limit:
                await self._work(run, handle, iterations, held)
        except TimeoutError:
            if not limit.expired():
                raise
            text = f"The agent was not done in {seconds:g} s, and was stopped. `timeoutSeconds` sets that."
            raise RunFailure("time_limit", text) from None

    async def _work(
        self, run: Run, handle: SandboxHandle, iterations: Iterations, held: AsyncExitStack
    ) -> None:
        entry, params = handle.entry, run.params
        await run.learn_secrets(handle)
        await run.inbox.fetch()
        if entry.sandbox.repository is not None:
            await self._await_turn(run, entry.branch_turn, held)
        if not run.progress.begun:
            await self._begin(run, entry)
            self._patches.keep_snapshot(run, entry, held)
        await iterations.run()
        if params.max_iterations > 1 and params.completion_signal and not run.info.completion_signal:
            count = params.max_iterations
            run.journal.warn(f"The agent said no completion signal in {count} iterations.")
        if params.max_tokens is not None and run.agent.counts_tokens and not tokens(run.info.usage):
            run.journal.warn("The agent reported no tokens, so `maxTokens` could not stop it.")
        if branch := entry.sandbox.branch:
            with suppress(CodeworkError):  # The work is done, whatever becomes of the sandbox now.
                await self._note_departure(run, handle, branch)

    async def _await_turn(self, run: Run, turn: asyncio.Lock, held: AsyncExitStack) -> None:
        queued = run.info.queued = turn.locked()
        try:
            if queued:
                await run.journal.record(notice("Waiting for another run on this branch to end."))
            await held.enter_async_context(turn)
        finally:
            run.info.queued = False
        if queued:
            await run.journal.record()

    async def _note_departure(self, run: Run, handle: SandboxHandle, branch: str) -> None:
        """An agent that has switched branches would otherwise seem to have committed nothing."""
        head = await handle.exec("git symbolic-ref -q HEAD")
        if head.exit_code in (0, 1) and os.fsdecode(head.stdout).rstrip("\n") != f"refs/heads/{branch}":
            text = (
                f"The sandbox is no longer on the branch {branch}, and commits elsewhere are not listed. "
                f"To take them onto it, run `git checkout {shlex.quote(branch)} && git merge -` there."
            )
            run.journal.warn(text)

    async def _begin(self, run: Run, entry: Entry) -> None:
        progress = run.progress
        if (repository := entry.sandbox.repository) is not None:
            entry.sandbox.take_remarks()  # They are about earlier work.
            progress.first_commit = progress.last_commit = await repository.sync()
            progress.target_branch = progress.target_branch or await repository.host_branch()
        await self._patches.take_snapshot(run, entry)
        progress.begun = True
        await run.journal.record()

    async def _announce_end(self, run: Run) -> None:
        info = run.info
        if run.progress.attempt is not None:  # Its sandbox was lost.
            run.journal.add(Event(type="iteration.ended"))
        if (over := run.meter.overspent()) and not (info.error and info.error.kind == over.kind):
            run.journal.warn(f"{over.message} The agent reported its tokens too late to be stopped.")
        info.status, info.ended_at, run.progress.attempt = run.progress.outcome, time.time(), None
        event = Event(type="run.ended", status=info.status, text=info.error.message if info.error else None)
        run.journal.add(event)
        while True:
            try:
                await run.journal.record()
                break
            except StorageFailed as error:
                log.warning("the end of the run %s is not stored yet: %s", info.run_id, error)
                run.ended.set()  # Those who wait are answered from memory.
                await asyncio.sleep(_RETRY_SECONDS)
        await asyncio.to_thread(self._artifacts.forget_request, info.run_id)
        await asyncio.to_thread(run.journal.forget_speech)
        self.broadcast(run, event)
        run.ended.set()

    def broadcast(self, run: Run, event: Event) -> None:
        """Tells those who watch the sandbox or the whole daemon."""
        event = Event(type=event.type, status=event.status, question_id=event.question_id)
        event.name, event.run_id, event.sandbox_id = run.info.name, run.info.run_id, run.info.sandbox_id
        for listener in self.on_broadcast:
            listener(run.info, event)
        self._registry.events.add(event, run.info.user)
        entry = self._registry.entries.get(run.info.sandbox_id or "")
        if entry is not None and run.is_in(entry):
            entry.emit(event)
