"""A sandbox whose every part works through a transport. What is left to a driver is its life cycle."""

from __future__ import annotations

from collections.abc import Awaitable

from codework_protocol.errors import GitFailed, TimedOut

from ..driver import Spec
from ..interface import ExecOutcome, ExecRequest, Sandbox
from .history.branches import HostBranch
from .history.checkout import Checkout
from .history.snapshots import GitSnapshots
from .shell.commands import Commands, Context
from .shell.files import ShellFiles
from .shell.processes import SpooledProcesses


class Notices:
    """Remarks that go to the sandbox's events at once, and into the result of its next call."""

    def __init__(self, spec: Spec) -> None:
        self._tell = spec.tell
        self._pending: list[str] = []

    def add(self, text: str) -> None:
        if text not in self._pending:
            self._tell(text)
            self._pending.append(text)

    def take(self) -> list[str]:
        pending, self._pending = self._pending, []
        return pending


class RealSandbox(Sandbox):
    durable = True
    snapshots: GitSnapshots
    repository: HostBranch | None

    def __init__(
        self, spec: Spec, context: Context, checkout: Checkout, branch: HostBranch | None, notices: Notices
    ) -> None:
        self.context = context
        self.checkout = checkout
        self.notices = notices
        self.commands = Commands(context, spec.limits.output_bytes)
        self.files = ShellFiles(context)
        self.processes = SpooledProcesses(context)
        self.snapshots = GitSnapshots(context, checkout, spec.key, branch)
        self.repository = branch
        self.workdir = context.workdir
        self.branch = branch.branch if branch else None

    async def exec(self, request: ExecRequest) -> ExecOutcome:
        if self.repository:
            await self._syncing(self.repository.before_exec())
        outcome, report = await self.commands.run(request)
        if self.repository:
            await self._syncing(self.repository.after_exec(report))
        outcome.notices += self.notices.take()
        return outcome

    async def _syncing(self, step: Awaitable[None]) -> None:
        """A repository that a command has broken must not cost the caller the shell to mend it with."""
        try:
            await step
        except (GitFailed, TimedOut) as error:
            self.notices.add(
                f"The branch is not in step with the host, and the next call tries again. {error}"
            )

    async def end_session(self, session_id: str) -> None:
        await self.commands.end_session(session_id)

    async def release(self) -> None:
        await self.context.shells.close()
