"""The sandboxes of tasks. Hooks run in one sandbox, and the tasks get forks that keep what it installed."""

from __future__ import annotations

import re
import secrets
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from msgspec.structs import replace

from codework_protocol.errors import GitFailed, LimitExceeded, SandboxNotFound, Unsupported
from codework_protocol.merges import BranchRef
from codework_protocol.sandboxes import CreateSandbox

from ..git.command import name_some
from ..merges.branches import Branch, Branches
from ..sandboxes.driver import Origin
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.execs import Execs
from ..sandboxes.service.handle import SandboxHandle
from ..sandboxes.service.registry import Registry
from ..sandboxes.service.snapshots import SnapshotService
from ..store.backlogs import StoredTask
from . import commits
from .backlog import Backlog

BACKLOG_LABEL, TASK_LABEL = "codework.backlog", "codework.task"
_SET_UP = "set-up"


def labels(backlog: Backlog, task: StoredTask) -> dict[str, str]:
    return {BACKLOG_LABEL: backlog.id, TASK_LABEL: task.info.name}


def branch_name(backlog: Backlog, task: StoredTask) -> str:
    readable = "-".join(re.findall(r"[a-z0-9]+", task.info.name.lower()))[:40].rstrip("-")
    return f"{backlog.stored.branch_prefix}{task.number}{'-' * bool(readable)}{readable}"


def tell(task: StoredTask, *notices: str) -> None:
    task.info.notices = list(dict.fromkeys([*task.info.notices, *notices]))


class Workplaces:
    def __init__(
        self, registry: Registry, execs: Execs, snapshots: SnapshotService, branches: Branches
    ) -> None:
        self._registry, self._execs, self._snapshots, self._branches = registry, execs, snapshots, branches

    async def find(self, backlog: Backlog, sandbox_id: str | None) -> Entry | None:
        """None if it has closed, even if another sandbox has taken its id."""
        with suppress(SandboxNotFound):
            entry = await self._registry.get(sandbox_id or "")
            if (entry.user, entry.params.labels.get(BACKLOG_LABEL)) == (backlog.info.user, backlog.id):
                return entry
        return None

    async def branch(self, backlog: Backlog, name: str | None) -> Branch:
        return await self._branches.find(BranchRef(branch=name, cwd=backlog.info.repository))

    async def open(self, backlog: Backlog, task: StoredTask) -> Entry:
        """The task's sandbox. One that has closed is made again, on the same branch."""
        if entry := await self.find(backlog, task.info.sandbox_id):
            return entry
        branch = task.info.branch or branch_name(backlog, task)
        create = _params(backlog, branch, labels(backlog, task))
        repository = await self._branches.repository(backlog.info.repository)
        is_new = await repository.resolve(f"refs/heads/{branch}") is None
        task.info.branch, task.info.sandbox_id = branch, create.sandbox_id
        if is_new and task.start is not None:
            tell(task, "Its branch had been deleted, so it began again.")
            task.start = None
            task.progress.begin_again()
        await backlog.save(task)
        if is_new and backlog.stored.shares_set_up:
            entry = await self._fork(backlog, task, create)
        entry = entry or await self._registry.create(create)
        tell(task, *entry.notices)
        return entry

    @asynccontextmanager
    async def use(self, entry: Entry) -> AsyncIterator[SandboxHandle]:
        async with self._registry.use(entry.id):
            yield SandboxHandle(entry, self._execs)

    async def _fork(self, backlog: Backlog, task: StoredTask, create: CreateSandbox) -> Entry | None:
        """None if the task has to run the hooks itself."""
        async with backlog.setting_up:
            if not backlog.stored.shares_set_up:
                return None
            source = await self._set_up(backlog)
            try:
                async with self.use(source) as handle:
                    copied = tuple(f"{path.rstrip('/')}/" for path in create.copy_to_worktree)
                    paths = await commits.uncommitted(handle)
                    if changed := [path for path in paths if not f"{path}/".startswith(copied)]:
                        raise Unsupported(f"it changes files that git does not ignore ({name_some(changed)})")
                    origin = Origin(source.sandbox, source.find_snapshot(_SET_UP).key, keep_installed=True)
                    return await self._registry.create(replace(create, hooks=None), origin)
            except Unsupported as error:
                reason = error.message
            except LimitExceeded:
                if self._has_others(backlog, task):
                    raise  # One of theirs will close.
                reason = "there is no room for another sandbox"
            tell(task, f"Each task runs the set-up itself: {reason.rstrip('.')}.")
            backlog.stored.shares_set_up = False
            await backlog.save()
            await self.close_set_up(backlog)
            return None

    def _has_others(self, backlog: Backlog, task: StoredTask) -> bool:
        others = (each.info.sandbox_id for each in backlog.tasks.values() if each is not task)
        return any(each in self._registry.entries for each in others)

    async def _set_up(self, backlog: Backlog) -> Entry:
        source = await self.find(backlog, backlog.stored.set_up_sandbox_id)
        if source is None or await self._is_outdated(backlog, source):
            await self.close_set_up(backlog)
            create = _params(backlog, backlog.stored.branch_prefix + _SET_UP, {BACKLOG_LABEL: backlog.id})
            backlog.stored.set_up_sandbox_id = create.sandbox_id
            await backlog.save()
            source = await self._registry.create(create)
        if not any(each.info.snapshot_id == _SET_UP for each in source.snapshots):
            async with self.use(source):
                await self._snapshots.take(source, _SET_UP)
        return source

    async def _is_outdated(self, backlog: Backlog, source: Entry) -> bool:
        """Whether a file that the set-up depends on, such as a lock file, has changed in the target."""
        cache = backlog.params.sandbox.setup_cache
        if not (cache and cache.files):
            return False
        branch = await self._branches.of(source)
        commits = (await branch.tip(), f"refs/heads/{backlog.info.into}")
        git = branch.repository.git.with_env(GIT_LITERAL_PATHSPECS="0", GIT_GLOB_PATHSPECS="1")
        return bool(await git.run("diff-tree", "-r", "--name-only", *commits, "--", *cache.files))

    async def close_set_up(self, backlog: Backlog) -> None:
        if backlog.stored.set_up_sandbox_id is None:
            return
        if source := await self.find(backlog, backlog.stored.set_up_sandbox_id):
            async with self.use(source) as handle:
                await handle.exec("git reset -q --hard; git clean -qfd")  # Else the close would keep them.
            await self._registry.close(source.id, "its backlog has no more use for it")
        await self.delete_if_merged(backlog, backlog.stored.branch_prefix + _SET_UP)

    async def delete_if_merged(self, backlog: Backlog, name: str) -> None:
        with suppress(GitFailed):  # It is gone already, or else it does no harm.
            await self._branches.delete_if_merged(await self.branch(backlog, name), backlog.info.into)

    async def close(self, backlog: Backlog, task: StoredTask) -> None:
        if entry := await self.find(backlog, task.info.sandbox_id):
            closed = await self._registry.close(entry.id, "its task ended")
            if closed.preserved_worktree_path:
                tell(task, f"Uncommitted work is kept at {closed.preserved_worktree_path}.")
            tell(task, *(f"Commits off the branch are kept at {ref}." for ref in closed.saved_refs))
            tell(task, *closed.notices)


def _params(backlog: Backlog, branch: str, own_labels: dict[str, str]) -> CreateSandbox:
    create = backlog.params.sandbox
    return replace(
        create,
        sandbox_id=f"sb-{secrets.token_hex(6)}",
        branch=branch,
        base_branch=backlog.info.into,
        labels=create.labels | own_labels,
    )
