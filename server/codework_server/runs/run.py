"""A run that this process is carrying out: its state, and how it is stopped or fails."""

from __future__ import annotations

import asyncio
import logging
import secrets
from collections.abc import Awaitable, Coroutine
from typing import Any, Literal

from codework_protocol.errors import CodeworkError
from codework_protocol.runs import RunError, RunInfo

from ..agents.failures import RunFailure
from ..agents.interface import Agent
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.handle import SandboxHandle
from ..store.messages import MessageTable
from .budget import Accounts, Meter
from .inbox import Inbox
from .journal import Journal
from .progress import Request

RUN_LABEL = "codework.run"
"""On a one shot's sandbox: the id of its run."""

log = logging.getLogger(__name__)


class Run:
    def __init__(
        self, journal: Journal, request: Request, agent: Agent, accounts: Accounts, messages: MessageTable
    ) -> None:
        self.inbox = Inbox(journal, messages)
        self.request, self.params, self.agent = request, request.params, agent
        self.journal, self.info, self.progress = journal, journal.info, journal.progress
        self.meter = Meter(accounts, self.params, self.info, self.progress)
        self.entry: Entry | None = None
        self.knows_secrets = False
        """The redactor has all the sandbox's too. A run that was taken over must ask for them again."""
        self.left_sandbox, self.ended = asyncio.Event(), asyncio.Event()
        self._working: asyncio.Task[None] | None = None

    async def learn_secrets(self, handle: SandboxHandle | None = None) -> None:
        """Tells the redactor the agent's secrets, and those of the sandbox if it is given."""
        redactor = self.journal.redactor
        redactor.learn(self.params.agent.env, secrets=await self.agent.secrets())
        if handle is not None:
            gate = handle.entry.sandbox.gate
            redactor.learn(handle.entry.params.env, secrets=gate.keys.all_values() if gate else ())
            redactor.learn(await handle.variables())
            self.knows_secrets = True

    def stop(self, outcome: Literal["failed", "cancelled"], error: RunError | None = None) -> None:
        """Cancels the agent's work. It does nothing once that work is over."""
        if self.progress.stage in ("preparing", "working"):
            self.progress.stage, self.progress.outcome = "collecting", outcome
            self.journal.set_error(error)
            if self._working is not None:
                self._working.cancel()

    def fail(self, error: CodeworkError) -> None:
        self.stop("failed", RunError(kind=error.kind, message=error.message))

    async def step(self, step: Awaitable[None]) -> None:
        """Awaits a step and raises nothing, so later steps save the work. The first failure is the run's."""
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
            self.progress.outcome = "failed"
            self.journal.set_error(error)
        elif error != self.info.error:
            self.journal.warn(error.message)

    async def until_stopped(self, work: Coroutine[Any, Any, None]) -> None:
        """Does the work in a task of its own, so that `stop` cancels the work and not the saving of it."""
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

    def is_in(self, entry: Entry) -> bool:
        """Whether that is its sandbox. The id does not tell, since another sandbox may have it by now."""
        made_for = entry.user, entry.params.labels.get(RUN_LABEL)
        return entry.key == self.progress.sandbox_key or made_for == (self.info.user, self.info.run_id)


def new_run_id() -> str:
    return f"run-{secrets.token_hex(6)}"


def interrupted(info: RunInfo) -> RunError:
    return RunError(
        kind="interrupted",
        message=f"The daemon ended while the agent worked. Continue the session {info.session_id} to go on.",
    )
