"""The life cycle of every sandbox whose files are in a folder on the host."""

from __future__ import annotations

import asyncio
import logging
from abc import abstractmethod
from collections.abc import Collection
from contextlib import AsyncExitStack
from pathlib import Path
from typing import ClassVar

import msgspec

from codework_protocol.errors import InvalidParams, StorageFailed
from codework_protocol.sandboxes import Closed, Prune, Pruned, Reclaimed

from ...git.repository import NotARepository
from ...git.worktrees import Worktree
from ..driver import Driver, Record, Spec
from ..interface import Sandbox
from .creation import Creation
from .environment import repository_env
from .hooks import HookPlan
from .orphans import find_orphans
from .planning import allowed_repository, plan
from .runtimes.interface import BaseOptions, Place, Saved, Site
from .sandbox import Notices
from .workspaces.mounted import HostedSandbox
from .workspaces.pruning import prune_worktrees

log = logging.getLogger(__name__)


class HostedDriver(Driver):
    name: ClassVar[str]
    options: ClassVar[type[BaseOptions]] = BaseOptions
    in_place: ClassVar[bool] = False
    """Without a branch it works in `cwd` itself."""

    @abstractmethod
    def place(self, site: Site) -> Place:
        """Makes nothing yet."""

    async def prepare(self, spec: Spec, saved: Saved, hooks: HookPlan) -> None:
        """Refuses what cannot work, before anything is made, and fills in `saved.place`."""

    @property
    def folders(self) -> Path:
        return self.home.resolve() / "sandboxes"

    def forks(self, source: Sandbox) -> bool:
        """From any source, so that the files are there when the hooks run."""
        return True

    async def create(self, spec: Spec) -> Sandbox:
        policy = self.config.policy
        hooks = HookPlan(spec, policy)
        saved = await plan(spec, spec.options(self.options).scratch, self.in_place, self.home, policy)
        await self.prepare(spec, saved, hooks)
        env = repository_env(Path(saved.root)) if saved.root else {}
        sandbox = None
        try:
            async with AsyncExitStack() as stack:
                if saved.branch and (repository := saved.repository()):
                    await stack.enter_async_context(repository.lock("worktrees"))
                    saved.path = str((await Worktree.locate(repository, saved.branch)).path)
                sandbox = self._assemble(spec, saved, env)
                creation = self._creation(sandbox, hooks)
                await creation.claim()
            await creation.run()
        except BaseException as error:
            if sandbox is not None and (failure := await _undo(sandbox)):
                self._undo_failed(sandbox, failure)
            if isinstance(error, OSError):
                raise StorageFailed(f"The sandbox's files could not be made on the host: {error}") from None
            raise
        return sandbox

    async def adopt(self, spec: Spec, record: Record) -> Sandbox:
        sandbox = self._restore(spec, record)
        await sandbox.check()
        return sandbox

    async def discard(self, spec: Spec, record: Record) -> Closed:
        sandbox = self._restore(spec, record)
        unused = spec.half_made or sandbox.site.saved.phase == "creating"
        return await (sandbox.undo() if unused else sandbox.close())

    async def prune(self, params: Prune, live_keys: Collection[str]) -> Pruned:
        """Orphans are closed first, so that their commits are collected and their files are at rest."""
        pruned = Pruned()
        for spec, record in find_orphans(self.folders, self.name, live_keys, self.config.limits):
            pruned.reclaimed += self.remains(spec)
            if not params.dry_run:
                closed = await self.discard(spec, record)
                pruned.notices += [
                    *closed.notices,
                    *(f"Commits are kept at {ref}." for ref in closed.saved_refs),
                ]
                if closed.preserved_worktree_path and record["kind"] == "scratch":
                    pruned.notices.append(f"Files are kept at {closed.preserved_worktree_path}.")
        if params.cwd is not None:
            try:
                repository = await allowed_repository(params.cwd, self.config.policy)
            except NotARepository:
                pruned.notices.append(f"{params.cwd} is not in a git repository, so it has no worktrees.")
            else:
                await prune_worktrees(repository, params.dry_run, pruned)
        return pruned

    def remains(self, spec: Spec) -> list[Reclaimed]:
        """What closing an orphan frees, besides its files."""
        return []

    def _restore(self, spec: Spec, record: Record) -> HostedSandbox:
        try:
            saved = msgspec.convert(record, Saved)
        except msgspec.ValidationError as error:
            raise StorageFailed(
                f"The record of {spec.sandbox_id!r} is from a newer codework: {error}"
            ) from None
        try:
            return self._assemble(spec, saved, repository_env(Path(saved.root)) if saved.root else {})
        except InvalidParams as error:
            sandbox = self._assemble(spec, saved, {})
            sandbox.notices.add(f"The variables of .codework/.env are missing. {error}")
            return sandbox

    def _assemble(self, spec: Spec, saved: Saved, repository_variables: dict[str, str]) -> HostedSandbox:
        repository = saved.repository()
        worktree = (
            Worktree(repository, Path(saved.path), saved.branch) if repository and saved.branch else None
        )
        site = Site(spec, saved, self.folders / spec.key, worktree, Notices(spec))
        env = {**repository_variables, **spec.options(self.options).env, **spec.params.env}
        return self._sandbox(site, self.place(site), env)

    def _sandbox(self, site: Site, place: Place, env: dict[str, str]) -> HostedSandbox:
        return HostedSandbox(site, place, env)

    def _creation(self, sandbox: HostedSandbox, hooks: HookPlan) -> Creation:
        return Creation(sandbox, hooks)

    def _undo_failed(self, sandbox: HostedSandbox, error: BaseException) -> None:
        log.error("a failed create could not be undone; `codework prune` reclaims the rest: %s", error)


async def _undo(sandbox: HostedSandbox) -> BaseException | None:
    """Goes on to the end, however often the create is cancelled."""
    undoing = asyncio.create_task(sandbox.undo())
    while not undoing.done():
        try:
            await asyncio.wait([undoing])
        except asyncio.CancelledError:
            continue
    return undoing.exception()
