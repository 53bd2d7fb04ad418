"""The steps of a create, in order. The record is saved before each thing that it makes."""

from __future__ import annotations

import asyncio
import os
from contextlib import AbstractAsyncContextManager, AsyncExitStack
from pathlib import Path

from codework_protocol.errors import GitFailed, TimedOut
from codework_protocol.sandboxes import Hook

from ...git import copies, filtered, submodules
from ...git.carried import differences
from ...git.command import Git, name_some, stall_limit, time_limit
from ...git.disk import is_plainly_below
from ...git.submodule_store import SubmoduleStore
from ...git.worktrees import Worktree
from ...tasks import all_of
from ..driver import Origin
from ..interface import ExecOutcome, ExecRequest
from .forks import carry_files, carry_ignored, fork_point
from .gating import put_behind_gateway
from .history.snapshots import BASE
from .hooks import HookPlan
from .records import FilesKind, Phase
from .sandbox import RealSandbox
from .setups.cache import CachedSetup, plan_cache
from .setups.store import SetupStore
from .shell.commands import Commands, Context
from .workspaces.claiming import claim_worktree


class Creation:
    def __init__(self, sandbox: RealSandbox, hooks: HookPlan, setups: SetupStore) -> None:
        self._sandbox = sandbox
        self._host = sandbox.host
        self._workspace = sandbox.workspace
        self._hooks = hooks
        self._setups = setups
        self._cached: CachedSetup | None = None
        self._snapshot: str | None = None
        self._on_new_base = False
        """It is a fork that takes none of its source's work."""
        disturbed = hooks.on_host or hooks.inside or self._host.spec.origin
        self._pristine = self._host.worktree is not None and not disturbed
        """Whether the files are exactly those of the branch's tip."""

    async def claim(self) -> None:
        """The first step, for which the caller holds the repository's lock."""
        host = self._host
        await host.save()
        (host.folder / "state").mkdir()
        if host.worktree:
            self._snapshot = await fork_point(host, host.worktree)
            if self._snapshot and host.spec.params.base_branch:
                self._snapshot, self._on_new_base = None, True
            async with self._git_setup():
                await claim_worktree(host, host.worktree, self._snapshot)
            self._workspace.claimed()

    async def run(self) -> None:
        sandbox, host = self._sandbox, self._host
        if host.spec.params.idle_stop_seconds and not sandbox.runtime.can_stop:
            host.spec.tell(
                "`idleStopSeconds` has no effect: only a container can be stopped and started again."
            )
        if sandbox.gate:
            sandbox.gate.watch()  # A gateway that has to start does so meanwhile.
        self._cached = plan_cache(sandbox, self._hooks.inside, self._setups)
        await self._make_files()
        async with AsyncExitStack() as stack:
            if self._cached:
                await self._cached.look_up(stack)
            await self._start()
            caching = self._cached.run if self._cached else None
            await self._hooks.sandbox_ready(host.path, self._run_hook, caching)
        if self._hooks.on_host:
            await self._workspace.take_host_changes()
        if not self._pristine:
            await self._record_base()
        host.record.phase = Phase.READY
        await host.save()
        await self._workspace.finish_create()

    async def _make_files(self) -> None:
        host, path = self._host, self._host.path
        if host.worktree:
            await self._fill_worktree(host.worktree)
        elif host.record.kind is FilesKind.SCRATCH:
            path.parent.mkdir(mode=0o700, exist_ok=True)
            path.mkdir()
        await self._hooks.worktree_ready(path)
        if (
            host.worktree
            and host.record.new_worktree
            and self._workspace.has_private_git
            and self._hooks.on_host
        ):
            await submodules.embed(await host.worktree.git(), host.worktree.admin)

    async def _start(self) -> None:
        sandbox, host = self._sandbox, self._host
        if host.worktree and self._pristine:
            await all_of(
                self._workspace.start(self._snapshot), sandbox.snapshots.name(BASE, host.worktree.ref)
            )
        else:
            await self._workspace.start(self._snapshot)
        if sandbox.gate:
            await put_behind_gateway(sandbox.gate, sandbox.context)
            for notice in sandbox.gate.unreachable_secrets():
                host.spec.tell(notice)
        if host.spec.origin:
            await self._inherit(host.spec.origin)

    def _git_setup(self) -> AbstractAsyncContextManager[object]:
        return stall_limit(self._host.timeouts.git_setup_ms, "gitSetupMs", "Setting up git")

    async def _fill_worktree(self, worktree: Worktree) -> None:
        private, fresh = self._workspace.has_private_git, self._host.record.new_worktree
        if private:
            for notice in await differences(worktree.repository, await worktree.settings(), worktree.ref):
                self._host.spec.tell(notice)
        if (
            fresh
            and not (self._hooks.on_host or self._cached)
            and not await self._workspace.needs_host_files()
        ):
            return
        async with self._git_setup():
            if fresh:
                git = await (filtered.with_lfs_only(worktree) if private else worktree.git(filters=True))
                await git.run("read-tree", "--reset", "-u", "HEAD")
                self._pristine &= not await self._fill_submodules(worktree, git)
            else:
                self._pristine = False
                await self._check_reusable(worktree, private)
        if private:
            for notice in await filtered.complete(worktree, fresh, self._host.timeouts.copy_to_worktree_ms):
                self._host.spec.tell(notice)
        async with time_limit(self._host.timeouts.copy_to_worktree_ms, "copyToWorktreeMs", "copyToWorktree"):
            root = copies.source_folder(worktree.repository, self._host.spec.params.copy_from)
            for given in self._host.spec.params.copy_to_worktree:
                await self._copy(root, worktree, copies.checked_path(root, given))

    async def _fill_submodules(self, worktree: Worktree, git: Git) -> list[str]:
        if not await worktree.repository.is_mirror():
            return await submodules.populate(worktree.repository.root, git)
        filled, empty = await SubmoduleStore(worktree.repository).populate(git)
        if empty:
            self._host.spec.tell(
                f"These submodules are empty: {name_some(empty)}. The daemon takes one that you have checked "
                "out, or one of a URL's repository whose own URL you are granted and it can fetch."
            )
        return filled

    async def _check_reusable(self, worktree: Worktree, private: bool) -> None:
        unfinished = worktree.has_unfinished_operation()
        if (unfinished and private) or not (unfinished or await worktree.is_on_branch()):
            raise GitFailed(
                f"The preserved worktree {worktree.path} is in the middle of a rebase or a merge, or has "
                f"left the branch {worktree.branch!r}. Put that right there, or run `codework prune`."
            )
        if not private and worktree.private_git.exists():
            raise GitFailed(
                f"The preserved worktree {worktree.path} has git state that only a container can go on "
                "from. Use the jail, docker or podman driver, or run `codework prune`."
            )
        self._host.spec.tell(f"Reusing the preserved worktree {worktree.path}.")

    async def _copy(self, root: Path, worktree: Worktree, path: str) -> None:
        record = self._host.record
        if not (root / path).exists():
            self._host.spec.tell(
                f"{path!r} in `copyToWorktree` does not exist in {root}, and was not copied."
            )
            return
        if not record.new_worktree:
            if os.path.lexists(worktree.path / path):
                return  # It may have been edited.
            record.new_copies.append(path)
            await self._host.save()
        self._pristine = False
        await copies.copy_in(root, worktree.path, path)
        await _note_copy(worktree, path)

    async def _inherit(self, origin: Origin) -> None:
        source, sandbox = origin.sandbox, self._sandbox
        if self._snapshot:
            await sandbox.snapshots.restore_commit(self._snapshot)
        elif not self._on_new_base:
            await carry_files(origin, sandbox, self._host.spec.tell)
        if origin.keep_installed and isinstance(source, RealSandbox):
            await carry_ignored(source, sandbox, spare_tracked=self._on_new_base)
            if source.host.worktree and (own := self._host.worktree):
                for path in source.host.worktree.note().copies:
                    if is_plainly_below(own.path, path) and os.path.lexists(own.path / path):
                        await _note_copy(own, path)

    async def _run_hook(self, hook: Hook, request: ExecRequest) -> ExecOutcome:
        sandbox, context = self._sandbox, self._sandbox.context
        if not hook.sudo:
            return (await sandbox.commands.run(request))[0]
        async with sandbox.runtime.as_root(context.shells) as shells:
            as_root = Commands(
                Context(shells, context.workdir, context.env, context.state_folder), output_bytes=0
            )
            return (await as_root.run(request))[0]

    async def _record_base(self) -> None:
        """What a diff compares with while there is no snapshot."""
        sandbox, worktree = self._sandbox, self._host.worktree
        if worktree and sandbox.repository:
            await sandbox.repository.sync()
        try:
            async with self._git_setup():
                is_scratch = self._host.record.kind is FilesKind.SCRATCH
                await (sandbox.snapshots.take_empty if is_scratch else sandbox.snapshots.take)(BASE)
        except (GitFailed, TimedOut) as error:
            self._host.spec.tell(
                f"The files as created were not recorded, so a diff needs a snapshot. {error}"
            )


async def _note_copy(worktree: Worktree, path: str) -> None:
    """So that closing can tell whether it was edited."""
    note = worktree.note()
    note.copies[path] = await asyncio.to_thread(copies.describe, worktree.path / path)
    worktree.write_note(note)
