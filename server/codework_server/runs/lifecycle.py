"""One run, from its snapshot to its last event. Each stage can be taken up by a new daemon."""

from __future__ import annotations

import asyncio
import logging
import os
import shlex
import time
from collections.abc import Awaitable, Coroutine
from contextlib import AsyncExitStack, suppress
from typing import Any, Literal

from codework_protocol.errors import (
    CodeworkError,
    DriverUnavailable,
    SandboxBusy,
    SandboxNotFound,
    StorageFailed,
)
from codework_protocol.events import Event
from codework_protocol.runs import RunError
from codework_protocol.sandboxes import Timeouts
from codework_protocol.snapshots import Diff, DiffSandbox
from codework_protocol.tools import without_saved_output

from ..agents.cli.adapters import notice
from ..agents.conversations import Conversation
from ..agents.failures import RunFailure
from ..agents.interface import Agent
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.handle import Workspace
from . import artifacts
from .facilities import Facilities
from .iterations import Iterations
from .journal import Journal
from .progress import Request
from .redaction import Redactor

RUN_LABEL = "codework.run"
"""On a one shot's sandbox: the id of its run."""
_RETRY_SECONDS = 2

log = logging.getLogger(__name__)


class Run:
    def __init__(self, facilities: Facilities, journal: Journal, request: Request, agent: Agent) -> None:
        self._facilities, self._request, self._agent = facilities, request, agent
        self.journal, self.info, self.progress = journal, journal.info, journal.progress
        self.entry: Entry | None = None
        self.left_sandbox, self.ended = asyncio.Event(), asyncio.Event()
        self._working: asyncio.Task[None] | None = None

    def stop(self, outcome: Literal["failed", "cancelled"], error: RunError | None = None) -> None:
        """Too late once the work is over."""
        if self.progress.stage in ("preparing", "working"):
            self.progress.stage, self.progress.outcome, self.info.error = "collecting", outcome, error
            if self._working is not None:
                self._working.cancel()

    async def carry_out(self) -> None:
        """If this is cancelled, the run is left as it stands for the next daemon."""
        try:
            if self.progress.stage != "closing":
                await self._step(self._in_sandbox())
            self.left_sandbox.set()
            self.progress.stage = "closing"
            if self._request.params.sandbox is not None or self._request.params.close_sandbox:
                await self._step(self._close_sandbox())
            await self._announce_end()
        finally:
            self.left_sandbox.set()
            await self.journal.settle()

    async def _step(self, step: Awaitable[None]) -> None:
        """The first failure is the run's, and it does not keep the later steps from saving the work."""
        try:
            await step
            return
        except RunFailure as failure:
            error = failure.error
        except CodeworkError as failure:
            error = RunError(kind=failure.kind, message=failure.message)
        except Exception as failure:
            log.exception("the run %s failed", self.info.run_id)
            error = RunError(
                kind="internal_error", message=f"{type(failure).__name__}; see the daemon's log."
            )
        if self.progress.outcome == "succeeded":
            error.message = self.journal.redactor.text(error.message)
            self.progress.outcome, self.info.error = "failed", error
        elif error != self.info.error:
            self.journal.add(self.journal.remark(error.message))

    async def _in_sandbox(self) -> None:
        facilities, params = self._facilities, self._request.params
        async with AsyncExitStack() as held:
            entry = self.entry = await self._hold_sandbox(held)
            workspace = Workspace(entry, facilities.execs, self.info.session_id)
            conversation = await Conversation.load(facilities.database, self.info.session_id or "")
            iterations = Iterations(
                facilities, self.journal, self._request, self._agent, workspace, conversation
            )
            self.journal.redactor = Redactor(params.agent.env, secrets=await self._agent.secrets())
            if self.progress.stage == "working":
                await self._step(self._until_stopped(self._work(workspace, iterations, held)))
                self.progress.stage = "collecting"
            await self._step(self.journal.record())
            await self._step(iterations.stop())
            await self._store_patch(entry)

    async def _until_stopped(self, work: Coroutine[Any, Any, None]) -> None:
        """In a task of its own, so that `stop` cancels the work and not the saving of it."""
        working = self._working = asyncio.create_task(work)
        try:
            await asyncio.wait([working])
        finally:
            working.cancel()
            await asyncio.wait([working])
        if not working.cancelled():
            working.result()
        elif self.progress.stage == "working":
            raise RunFailure(
                "agent_failed", "The agent's work was cut short, though nobody cancelled the run."
            )

    async def _hold_sandbox(self, held: AsyncExitStack) -> Entry:
        deadline = time.monotonic() + self._request.params.idle_timeout_seconds
        while True:
            try:
                entry = await held.enter_async_context(
                    self._facilities.registry.use(self.info.sandbox_id or "")
                )
                break
            except (DriverUnavailable, SandboxBusy):
                # After a reboot the engine may come up later than the daemon.
                if self.progress.stage != "working" or time.monotonic() > deadline:
                    raise
                await asyncio.sleep(_RETRY_SECONDS)
        if not self._is_own(entry):
            raise SandboxNotFound(f"The run's sandbox {entry.id!r} is gone, and another has its id.")
        return entry

    def _is_own(self, entry: Entry) -> bool:
        return (
            entry.key == self.progress.sandbox_key or entry.params.labels.get(RUN_LABEL) == self.info.run_id
        )

    async def _work(self, workspace: Workspace, iterations: Iterations, held: AsyncExitStack) -> None:
        entry, params = workspace.entry, self._request.params
        variables, secrets = await workspace.variables(), await self._agent.secrets()
        self.journal.redactor = Redactor(params.agent.env, variables, secrets=secrets)
        if entry.sandbox.repository is not None:
            turn = self._facilities.branch_turns.setdefault(entry.key, asyncio.Lock())
            if turn.locked():
                await self.journal.record(notice("Waiting for another run on this branch to end."))
            await held.enter_async_context(turn)
        if not self.progress.begun:
            await self._begin(entry)
        await iterations.run()
        if params.max_iterations > 1 and params.completion_signal and not self.info.completion_signal:
            count = params.max_iterations
            self.journal.add(
                self.journal.remark(f"The agent said no completion signal in {count} iterations.")
            )
        if branch := entry.sandbox.branch:
            with suppress(CodeworkError):  # The work is done, whatever becomes of the sandbox now.
                await self._note_departure(workspace, branch)

    async def _note_departure(self, workspace: Workspace, branch: str) -> None:
        """An agent that has switched branches would otherwise seem to have committed nothing."""
        head = await workspace.exec("git symbolic-ref -q HEAD")
        if head.exit_code in (0, 1) and os.fsdecode(head.stdout).rstrip("\n") != f"refs/heads/{branch}":
            text = (
                f"The sandbox is no longer on the branch {branch}, and commits elsewhere are not listed. "
                f"To take them onto it, run `git checkout {shlex.quote(branch)} && git merge -` there."
            )
            self.journal.add(self.journal.remark(text))

    async def _begin(self, entry: Entry) -> None:
        progress = self.progress
        if (repository := entry.sandbox.repository) is not None:
            progress.first_commit = progress.last_commit = await repository.sync()
            progress.target_branch = progress.target_branch or await repository.host_branch()
        if entry.sandbox.snapshots is not None:
            try:
                label = f"before {self.info.run_id}"
                snapshot = await self._facilities.snapshots.take(entry, label=label, automatic=True)
                self.info.snapshot_id = snapshot.snapshot_id
            except CodeworkError as error:
                self.journal.add(self.journal.remark(f"This run has no patch and cannot be undone: {error}"))
        progress.begun = True
        await self.journal.record()

    async def _store_patch(self, entry: Entry) -> None:
        if self.info.snapshot_id is None or self.info.files_changed is not None:
            return
        try:
            diff = await changes_since(self._facilities, entry, self.info.snapshot_id)
            await asyncio.to_thread(artifacts.save_patch, self._facilities.home, self.info.run_id, diff)
        except CodeworkError as error:
            # A sandbox that is not durable holds the only copy of the work.
            self.progress.keep_sandbox = not entry.sandbox.durable
            kept = f" Its work is in the sandbox {entry.id}, which stays open." * self.progress.keep_sandbox
            self.journal.add(self.journal.remark(f"The run's patch could not be stored: {error}{kept}"))
            return
        self.info.files_changed = len(diff.files)
        self.progress.stored_bytes += len(diff.patch)

    async def _close_sandbox(self) -> None:
        registry, info, journal = self._facilities.registry, self.info, self.journal
        await self._step(journal.record())
        try:
            entry = await registry.get(info.sandbox_id or "")
        except SandboxNotFound:
            entry = None
        if entry is not None and self._is_own(entry) and not self.progress.keep_sandbox:
            try:
                closed = await registry.close(entry.id, f"its run {info.run_id} ended")
            except (DriverUnavailable, StorageFailed):
                journal.add(journal.remark(f"The sandbox {entry.id} will be closed as soon as it can be."))
                await registry.idle.close_later(entry)
                raise
            info.preserved_worktree_path = closed.preserved_worktree_path
            remarks = [
                *closed.notices,
                *(f"Commits off the branch are kept at {ref}." for ref in closed.saved_refs),
            ]
            await journal.record(*map(journal.remark, remarks))
        else:  # The recovery from a crash may have finished the close.
            row = await registry.table.get(info.sandbox_id or "")
            if row and row.stored.closed and row.stored.key == self.progress.sandbox_key:
                info.preserved_worktree_path = row.stored.closed.preserved_worktree_path
        if self.progress.attempt is not None:
            await self._step(self._count_salvaged_commits())
        if self._request.params.branch_strategy == "merge-to-head" and info.branch:
            await self._merge(info.branch)

    async def _count_salvaged_commits(self) -> None:
        """A sandbox that was lost in mid-iteration gives up its commits only when it closes."""
        from ..git.repository import HostRepository

        info, progress = self.info, self.progress
        if progress.repository_root and info.branch and progress.first_commit is not None:
            host, tip = await HostRepository.find(progress.repository_root), f"refs/heads/{info.branch}"
            info.commits = await host.commits(progress.first_commit, tip)
            info.iterations[-1].commits = await host.commits(progress.last_commit, tip)

    async def _merge(self, branch: str) -> None:
        from ..git.merge import merge_to_head

        progress, create = self.progress, self._request.params.sandbox
        if progress.outcome != "succeeded":
            cure = f"Its work is on the branch {branch}; take it with `git merge {branch}`."
            self.journal.add(self.journal.remark(f"The run did not succeed, so nothing was merged. {cure}"))
            return
        assert create is not None and progress.repository_root is not None
        timeout_ms = (create.timeouts or Timeouts()).merge_to_host_ms
        await merge_to_head(
            progress.repository_root, branch, into=progress.target_branch, timeout_ms=timeout_ms, delete=True
        )
        self.info.merged_into = progress.target_branch

    async def _announce_end(self) -> None:
        info = self.info
        if self.progress.attempt is not None:  # Its sandbox was lost.
            self.journal.add(Event(type="iteration.ended"))
        info.status, info.ended_at, self.progress.attempt = self.progress.outcome, time.time(), None
        event = Event(type="run.ended", status=info.status, text=info.error.message if info.error else None)
        self.journal.add(event)
        while True:
            try:
                await self.journal.record()
                break
            except StorageFailed as error:
                log.warning("the end of the run %s is not stored yet: %s", info.run_id, error)
                self.ended.set()  # Those who wait are answered from memory.
                await asyncio.sleep(_RETRY_SECONDS)
        await asyncio.to_thread(artifacts.forget_request, self._facilities.home, info.run_id)
        self.broadcast(event)
        self.ended.set()

    def broadcast(self, event: Event) -> None:
        """Tells those who watch the sandbox or the whole daemon."""
        event = Event(type=event.type, status=event.status, name=self.info.name, run_id=self.info.run_id)
        event.sandbox_id = self.info.sandbox_id
        self._facilities.registry.events.add(event)
        entry = self._facilities.registry.entries.get(self.info.sandbox_id or "")
        if entry is not None and self._is_own(entry):
            entry.emit(event)


async def changes_since(facilities: Facilities, entry: Entry, snapshot_id: str) -> Diff:
    diff = await facilities.snapshots.diff(entry, DiffSandbox(sandbox_id=entry.id, snapshot_id=snapshot_id))
    return without_saved_output(diff)
