"""The one kind of real sandbox: a runtime where its programs run, and a workspace that has its files."""

from __future__ import annotations

import asyncio
import time
from collections.abc import AsyncIterator, Awaitable
from contextlib import asynccontextmanager, suppress
from dataclasses import replace
from functools import partial
from pathlib import PurePosixPath

from codework_protocol.errors import CodeworkError, GitFailed, SandboxBusy, TimedOut
from codework_protocol.sandboxes import Closed
from codework_protocol.server import ServerLimits

from ...git.disk import remove_trees
from ..interface import ChangeHints, ExecOutcome, ExecRequest, Sandbox, Status
from .disk_guard import DiskGuard, DiskWatch
from .environment import Environment
from .gating import reconnect
from .history.branches import HostBranch
from .history.snapshots import GitSnapshots
from .host_hooks import end_host_hooks
from .inotify import InotifyHints
from .records import FilesKind, HostSide, Phase
from .runtimes.interface import Runtime, Sharing
from .shell.background import DetachedProcesses
from .shell.commands import Commands, Context
from .shell.files import ShellFiles
from .shell.ports import PortStream
from .shell.processes import SpooledProcesses
from .trials import Trials
from .workspaces.interface import Workspace


class RealSandbox(Sandbox):
    durable = True
    snapshots: GitSnapshots
    repository: HostBranch | None

    def __init__(
        self,
        host: HostSide,
        runtime: Runtime,
        workspace: Workspace,
        environment: Environment,
        disks: DiskWatch,
    ) -> None:
        self.host = host
        self.runtime = runtime
        self.workspace = workspace
        self.environment = environment
        self._disks = disks
        self._is_guarded = runtime.sharing is Sharing.MOUNTS
        limit = host.spec.limits.workspace_bytes
        largest_file = limit if self._is_guarded and limit < ServerLimits().workspace_bytes else None
        self.context = context = Context(
            workspace.shells, workspace.workdir, environment.values, workspace.state_folder, largest_file
        )
        self.checkout = workspace.checkout
        self.commands = Commands(context, host.spec.limits.output_bytes)
        self.files = ShellFiles(context)
        self.connect_port = partial(PortStream.open, runtime.transport)
        self.processes = SpooledProcesses(context, self._catch_up, self._check_limit)
        self.background = DetachedProcesses(context, host.spec.limits.output_bytes, self._refresh)
        self.snapshots = GitSnapshots(
            context, workspace.checkout, host.spec.key, workspace.branch, host.notices.add
        )
        self.repository = workspace.branch
        self.workdir = workspace.workdir
        self.branch, self.base_branch = host.record.branch, host.record.base
        self._trials = Trials(host, workspace.branch, self.snapshots) if workspace.branch else None
        if workspace.is_on_host and host.record.kind is not FilesKind.FOLDER:
            self.worktree_path = host.record.path

    def guard_disk(self) -> None:
        """Keeps it within `workspaceBytes` and `freeDiskBytes` from now on."""
        spec = self.host.spec
        if self._is_guarded:
            end_programs = partial(self.runtime.end_programs, self.context.shells)
            self._disks.add(spec.key, DiskGuard(self.host, end_programs))
        elif spec.params.limits and spec.params.limits.workspace_bytes:
            spec.tell("`limits.workspaceBytes` is not enforced: it is only for a jail or a container.")

    async def exec(self, request: ExecRequest) -> ExecOutcome:
        return await self._exec(self.commands, request)

    async def exec_as(self, user: str, request: ExecRequest) -> ExecOutcome:
        async with self.runtime.as_user(user, self.context.shells) as shells:
            commands = Commands(replace(self.context, shells=shells), self.host.spec.limits.output_bytes)
            return await self._exec(commands, request)

    async def _exec(self, commands: Commands, request: ExecRequest) -> ExecOutcome:
        await self._catch_up()
        began = time.time()
        outcome, report = await commands.run(request)
        if self.gate:
            await self.gate.hear()
            outcome.notices += self.gate.refusals(began)
        await self._check_limit()
        if self.repository and report is not None and not self._is_trying():
            await self._syncing(self.repository.after_exec(report))
        outcome.notices += self.host.notices.take()
        return outcome

    async def _refresh(self) -> None:
        """Its variables, and its way out."""
        self.environment.refresh()
        if self.gate:
            await reconnect(self.gate, self.context, self.host.notices)

    async def _catch_up(self) -> None:
        """Before a program starts."""
        await self._refresh()
        if self.repository and not self._is_trying():
            await self._syncing(self._end_trial())
            await self._syncing(self.repository.before_exec())

    async def receive(self, commit: str) -> None:
        assert self.repository is not None
        await self._catch_up()
        await self.repository.to_sandbox(commit)

    @asynccontextmanager
    async def trying(self, commit: str) -> AsyncIterator[None]:
        assert self._trials is not None
        await self.receive(commit)
        async with self._trials.of(commit):
            yield

    def _is_trying(self) -> bool:
        return self._trials is not None and self._trials.under_way

    async def _end_trial(self) -> None:
        """One that a crash or a close has cut short."""
        if self._trials and self.host.record.on_trial:
            await self.runtime.revive()
            await self._trials.end()

    async def _check_limit(self) -> None:
        if self.context.largest_file:
            await self._disks.check_now(self.host.spec.key)

    async def _syncing(self, step: Awaitable[None]) -> None:
        """A repository that a command has broken must not cost the caller the shell to mend it with."""
        try:
            await step
        except (GitFailed, TimedOut) as error:
            self.host.notices.add(
                f"The branch is not in step with the host, and the next call tries again. {error}"
            )

    async def hint_changes(self, folder: str) -> ChangeHints | None:
        inside, top = PurePosixPath(folder), self.workdir
        # The host sees neither what is outside the workdir nor what is mounted into it.
        mounted = (
            PurePosixPath(each.sandbox_path).is_relative_to(top) for each in self.runtime.callers_mounts
        )
        if not self.workspace.is_on_host or not inside.is_relative_to(top) or any(mounted):
            return None
        return InotifyHints.open(str(self.host.path.resolve() / inside.relative_to(top)))

    async def end_session(self, session_id: str) -> None:
        await self.commands.end_session(session_id)

    async def release(self) -> None:
        self._disks.remove(self.host.spec.key)
        await self.context.shells.close()
        if self.gate:
            await self.gate.release()

    def take_remarks(self) -> list[str]:
        return self.host.notices.take_remarks()

    def status(self) -> Status:
        return self.runtime.status()

    async def check(self) -> None:
        await self.runtime.check()
        if not self._is_trying():
            with suppress(CodeworkError):  # The next exec tries again, and reports it.
                await self._end_trial()
        if self.status().state != "running":
            await self.context.shells.drop_idle()

    async def close(self) -> Closed:
        try:
            await self._end_trial()
        except CodeworkError as error:
            if not error.details.get("gone"):
                raise
        closed, files = Closed(), self.workspace.host_files
        self._disks.remove(self.host.spec.key)
        try:
            keep = await self.workspace.collect(closed)
        except BaseException:
            self.guard_disk()
            raise
        if self.workspace.is_on_host:
            # An engine takes a while, and nothing runs any more that could mind its files going.
            for failure in await asyncio.gather(
                self._stop(), files.clear_git(not keep), return_exceptions=True
            ):
                if failure:
                    raise failure
        else:
            # If the runtime cannot be removed, the sandbox stays open, and still needs its branch.
            await self._stop()
            await files.clear_git(not keep)
        await files.finish_close(keep, closed)
        return closed

    async def abandon(self) -> Closed:
        host, files = self.host, self.workspace.host_files
        if host.worktree and (inner := host.worktree.find_inner()):
            raise SandboxBusy(
                f"The worktree {inner} is inside this one, and would go with it. Close that first."
            )
        if self.repository and self.status().state == "running":
            with suppress(CodeworkError):  # This is also the way out for a sandbox that cannot be closed.
                await self.repository.sync()
        await self._stop()
        host.record.phase = Phase.REMOVING
        await host.save()
        await files.clear_git(worktree_too=True)
        if host.record.kind is FilesKind.SCRATCH:
            await remove_trees(host.path)
        await files.finish_close(False, closed := Closed())
        return closed

    async def rest(self) -> None:
        await self.runtime.stop(self.context.shells)

    async def undo(self) -> Closed:
        host = self.host
        if host.record.phase is not Phase.CREATING and host.worktree and not host.record.new_worktree:
            return await self.close()  # The work that was in it may have moved into the sandbox by now.
        if host.spec.params.hooks:
            await end_host_hooks(host.spec.key)
        await self._stop()
        return await self.workspace.host_files.undo()

    async def _stop(self) -> None:
        """Ends all that runs in it."""
        self._disks.remove(self.host.spec.key)
        await self.context.shells.close()
        await self.runtime.remove()
        if self.gate:
            await self.gate.close()
