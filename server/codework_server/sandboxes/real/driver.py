"""The one driver of real sandboxes. It is given a provider of runtimes, and chooses each one's workspace."""

from __future__ import annotations

from collections.abc import Awaitable, Callable, Collection, Sequence
from contextlib import AsyncExitStack
from pathlib import Path

import msgspec

from codework_protocol.errors import StorageFailed
from codework_protocol.sandboxes import BuildImage, Closed, Prune, Pruned

from ...config import Config
from ...gateway.client import GatewayClient
from ...git.disk import remove_trees
from ...git.relocation import relocate
from ...git.repository import NotARepository
from ...git.worktrees import Worktree
from ...tasks import Tasks
from ..driver import Driver, Record, Spec
from ..gate.gate import Gate
from ..interface import Sandbox, Status
from .creation import Creation
from .disk_guard import DiskWatch
from .environment import Environment
from .hooks import HookPlan
from .orphans import find_orphans
from .planning import allowed_repository, plan
from .records import FilesKind, HostSide, Notices, Phase, RealRecord, sandbox_folders, scratch_folder
from .runtimes.interface import RuntimeProvider, Sharing
from .sandbox import RealSandbox
from .setups.store import SetupStore
from .shell.transport import Channel
from .undoing import Undoing
from .workspaces.copied import CopiedWorkspace
from .workspaces.mounted import MountedWorkspace
from .workspaces.pruning import prune_worktrees


class RealDriver(Driver):
    def __init__(self, home: Path, config: Config, name: str, provider: RuntimeProvider) -> None:
        super().__init__(home, config)
        self.name = name
        self._provider = provider
        self._folders = sandbox_folders(home)
        self._setups = SetupStore(home, name)
        self._tasks = Tasks()
        self._disks = DiskWatch(self._tasks)
        self._undoing = Undoing(self._tasks)
        self._gateway = GatewayClient(self._folders.parent)

    async def unavailable(self) -> str | None:
        return await self._provider.unavailable()

    async def build_image(self, params: BuildImage, progress: Callable[[str], Awaitable[None]]) -> str:
        return await self._provider.build_image(params, progress)

    async def shut_down(self) -> None:
        await self._tasks.cancel()
        await self._provider.shut_down()

    def options_type(self) -> type[msgspec.Struct]:
        return self._provider.options

    def forks(self, source: Sandbox) -> bool:
        """From any source, so that the files are there when the hooks run."""
        return True

    async def create(self, spec: Spec) -> Sandbox:
        policy = self.config.policy
        hooks = HookPlan(spec, policy)
        scratch = spec.options(self._provider.options).scratch
        record = await plan(spec, scratch, self._provider.works_in_place, self.home, policy)
        await self._provider.prepare(spec, record, needs_root=any(hook.sudo for hook in hooks.inside))
        await self._undoing.free_branch(record)
        sandbox = None
        try:
            async with AsyncExitStack() as stack:
                if record.branch and (repository := record.repository()):
                    await stack.enter_async_context(repository.lock("worktrees"))
                    await relocate(repository)
                    record.path = str((await Worktree.locate(repository, record.branch)).path)
                made = self._assemble(spec, record)
                if made.gate:
                    made.gate.check_params(is_shared=made.runtime.sharing is Sharing.MOUNTS)
                made.environment.load()
                sandbox = made
                creation = Creation(sandbox, hooks, self._setups)
                await creation.claim()
            await creation.run()
            sandbox.guard_disk()
        except BaseException as error:
            if sandbox is not None:
                await self._undoing.undo(sandbox)
            if isinstance(error, OSError):
                raise StorageFailed(f"The sandbox's files could not be made on the host: {error}") from None
            raise
        return sandbox

    async def adopt(self, spec: Spec, record: Record) -> Sandbox:
        sandbox = self._restore(spec, record)
        if sandbox.gate:
            sandbox.gate.restore()
        sandbox.environment.refresh()
        await sandbox.check()
        if sandbox.gate:
            sandbox.gate.watch()
        sandbox.guard_disk()
        return sandbox

    async def status(self, spec: Spec, record: Record) -> Status:
        sandbox = self._restore(spec, record)
        await sandbox.check()
        return sandbox.status()

    async def reach(self, spec: Spec, record: Record, argv: Sequence[str]) -> Channel:
        """For the gateway, which runs in another process and holds no sandbox."""
        return await self._restore(spec, record).runtime.open_if_running(argv)

    async def discard(self, spec: Spec, record: Record) -> Closed:
        sandbox = self._restore(spec, record)
        unused = spec.half_made or sandbox.host.record.phase is Phase.CREATING
        return await (sandbox.undo() if unused else sandbox.close())

    async def prune(self, params: Prune, live_keys: Collection[str]) -> Pruned:
        """Orphans are closed first, so that their commits are collected and their files are at rest."""
        pruned = Pruned()
        for spec, record in find_orphans(self._folders, self.name, live_keys, self.config.limits):
            pruned.reclaimed += self._provider.remains(spec)
            if not params.dry_run:
                closed = await self.discard(spec, record)
                pruned.notices += [
                    *closed.notices,
                    *(f"Commits are kept at {ref}." for ref in closed.saved_refs),
                ]
                if closed.preserved_worktree_path and record["kind"] == FilesKind.SCRATCH:
                    pruned.notices.append(f"Files are kept at {closed.preserved_worktree_path}.")
        if params.cwd is not None:
            try:
                repository = await allowed_repository(params.cwd, self.config.policy)
            except NotARepository:
                pruned.notices.append(f"{params.cwd} is not in a git repository, so it has no worktrees.")
            else:
                await prune_worktrees(repository, params.dry_run, pruned)
        pruned.reclaimed += await self._provider.prune(live_keys, params.dry_run)
        in_use = await self._provider.prune_layers(params.dry_run)
        pruned.reclaimed += self._setups.prune(in_use, params.dry_run)
        return pruned

    async def drop_kept(self, key: str, closed: Closed) -> Closed:
        if closed.preserved_worktree_path != str(folder := scratch_folder(self.home, key)):
            return await super().drop_kept(key, closed)
        if complaint := await remove_trees(folder):
            raise StorageFailed(f"Some files could not be removed: {complaint}")
        return Closed()

    def _restore(self, spec: Spec, stored: Record) -> RealSandbox:
        try:
            record = msgspec.convert(stored, RealRecord)
        except msgspec.ValidationError as error:
            raise StorageFailed(
                f"The record of {spec.sandbox_id!r} is from a newer codework: {error}"
            ) from None
        return self._assemble(spec, record)

    def _assemble(self, spec: Spec, record: RealRecord) -> RealSandbox:
        repository = record.repository()
        worktree = (
            Worktree(repository, Path(record.path), record.branch) if repository and record.branch else None
        )
        host = HostSide(spec, record, self._folders / spec.key, worktree, Notices(spec))
        own = {**spec.options(self._provider.options).env, **spec.params.env}
        runtime = self._provider.runtime(host)
        # With `egress`, the gateway is its proxy.
        env = Environment(
            record.root, own, host.notices.add, runtime.variables() if spec.params.egress is None else {}
        )
        workspace = CopiedWorkspace if runtime.sharing is Sharing.NONE else MountedWorkspace
        sandbox = RealSandbox(host, runtime, workspace(host, runtime), env, self._disks)
        if spec.params.egress is not None:
            sandbox.gate = Gate(spec, self._gateway, host.folder, sandbox.context.state_folder, env.publish)
            env.disguise = sandbox.gate.variables
        return sandbox
