"""Finds the branch that a call means, in a live sandbox or left by one, and remembers what became of it."""

from __future__ import annotations

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from msgspec.structs import replace

from codework_protocol.base import ADMIN
from codework_protocol.errors import CodeworkError, GitFailed, InvalidParams, SandboxNotFound, Unsupported
from codework_protocol.files import path_from_wire
from codework_protocol.merges import BranchRef, CheckResult, MergeResult
from codework_protocol.runs import RunInfo
from codework_protocol.sandboxes import CreateSandbox

from ..config import Policy
from ..git.command import split_names
from ..git.merge import Landings, Merge
from ..git.repository import HostRepository, check_branch_name
from ..principal import Owned, current
from ..sandboxes.interface import TriesCommits
from ..sandboxes.real.planning import allowed_repository
from ..sandboxes.service.entry import Entry
from ..sandboxes.service.registry import Registry
from ..store.branches import BranchTable, StoredBranch

CHECK_LABEL = "codework.check"
"""On a sandbox that was made for one check, and so has not left its branch."""

log = logging.getLogger(__name__)


@dataclass(frozen=True, slots=True)
class Branch:
    stored: StoredBranch
    repository: HostRepository
    entry: Entry | None = None
    """The live sandbox that has it."""

    @property
    def name(self) -> str:
        return self.stored.branch

    async def tip(self) -> str:
        """With the commits that its sandbox has just made."""
        entry = self.entry
        if entry and entry.sandbox.repository and entry.phase == "running" and entry.reserved is None:
            await entry.sandbox.repository.sync()
        if tip := await self.repository.resolve(f"refs/heads/{self.name}"):
            return tip
        raise GitFailed(f"There is no branch {self.name!r} in {self.repository.root}.")

    async def base(self) -> str:
        """The branch that it started from while that exists, else the one that is checked out."""
        if base := self.stored.base:
            local = base.partition("/")[2]  # For one such as origin/main.
            names = (f"refs/heads/{base}", f"refs/remotes/{base}", f"refs/heads/{local}")
            is_local, is_remote, has_local = await self.repository.resolve_each(*names)
            if is_local or (is_remote and has_local):
                return base if is_local else local
        if checked_out := await self.repository.default_branch():
            return checked_out
        raise InvalidParams(f"{self.repository.root} is on no branch, so name the branch that you mean.")

    async def against(self, target: str, tip: str) -> Merge:
        landed = await Landings(self.repository, self.name).within(target)
        return Merge(self.repository, target, tip, list(landed.values()))

    async def with_conflict_markers(self, source: str, paths: list[str]) -> list[str]:
        """Those of the paths that have markers on the branch which they lack in `source`."""
        if not paths:
            return []
        commits = (await self.repository.starting_commit(source), await self.tip())
        marked = await self.repository.git.with_env(GIT_LITERAL_PATHSPECS="1").run(
            *("diff-tree", "-r", "-z", "--name-only", "-G^(<{7}|>{7}) ", *commits),
            *("--", *map(path_from_wire, paths)),
        )
        return split_names(marked)


class Branches:
    def __init__(self, registry: Registry, table: BranchTable, policy: Policy) -> None:
        self._registry, self._table, self._policy = registry, table, policy
        registry.on_closing.append(self.note)

    async def find(self, ref: BranchRef) -> Branch:
        if (ref.sandbox_id is None) == (ref.branch is None):
            raise InvalidParams("Give `sandboxId`, or `branch` with `cwd`.")
        if ref.branch is not None:
            branch = await self._named(await self.repository(ref.cwd), ref.branch)
            is_own = current().user == branch.stored.user or current().has_mirror(ref.cwd)
            if not current().admin and (current().held_to or not is_own):
                raise GitFailed(f"No sandbox of yours has had a branch {ref.branch!r} in {ref.cwd}.")
            return branch
        try:
            return await self.of(await self._registry.get(ref.sandbox_id or ""))
        except SandboxNotFound:
            left = await self._table.left_by(ref.sandbox_id or "")
            # Another user's sandbox may have had the id before.
            if left is None or current().user not in (left.user, ADMIN):
                raise
        return await self._named(await self.repository(left.root), left.branch)

    async def owner(self, sandbox_id: str) -> Owned | None:
        """Of a sandbox, also of one that is known only by the branch that it left."""
        if owned := await self._registry.owner(sandbox_id):
            return owned
        left = await self._table.left_by(sandbox_id)
        return Owned(left.user, sandbox_id) if left else None

    async def repository(self, cwd: str | None) -> HostRepository:
        return await allowed_repository(cwd, self._policy)

    async def of(self, entry: Entry) -> Branch:
        sandbox = entry.sandbox
        if sandbox.repository is None or sandbox.branch is None:
            raise Unsupported(f"The sandbox {entry.id!r} has no branch. Take its work with `sandbox.diff`.")
        repository = await HostRepository.find(sandbox.repository.root)
        stored = await self._stored(repository, sandbox.branch)
        base = sandbox.base_branch if isinstance(sandbox, TriesCommits) else None
        if CHECK_LABEL not in entry.params.labels:
            if stored.user != entry.user:  # What another's run said, or their check printed, is private.
                stored.run_id = stored.check = None
            stored.sandbox_id, stored.sandbox = entry.id, _to_store(entry.params)
            stored.base, stored.user = base or stored.base, entry.user
        return Branch(stored, repository, entry)

    async def _stored(self, repository: HostRepository, name: str) -> StoredBranch:
        root, common = str(repository.root), str(repository.common)
        return await self._table.get(common, name) or StoredBranch(root=root, common=common, branch=name)

    async def _named(self, repository: HostRepository, name: str) -> Branch:
        check_branch_name(name)
        for branch in await self._live(name):
            if branch.repository.common == repository.common:
                return branch
        return Branch(await self._stored(repository, name), repository)

    async def _live(self, name: str | None = None) -> list[Branch]:
        found = []
        for info in await self._registry.matching({}):
            if info.branch and name in (None, info.branch) and info.state not in ("creating", "closing"):
                try:
                    found.append(await self.of(await self._registry.get(info.sandbox_id)))
                except CodeworkError:
                    continue  # It has closed meanwhile, or its repository or engine is away.
        return found

    async def known(self) -> list[Branch]:
        """Those of live sandboxes, and those that were left."""
        left = [
            Branch(each, HostRepository(Path(each.root), Path(each.common)))
            for each in await self._table.all()
        ]
        return list({(each.stored.common, each.name): each for each in [*left, *await self._live()]}.values())

    async def note(self, entry: Entry, run: RunInfo | None = None) -> None:
        """Remembers a sandbox's branch, if it has one, and a run that has worked on it."""
        if entry.sandbox.branch and entry.sandbox.repository:
            with _logging_failure(entry.sandbox.branch):
                stored = (await self.of(entry)).stored
                if run:
                    stored.run_id, stored.check = run.run_id, run.check or stored.check
                await self._table.put(stored)

    async def note_merge(self, branch: Branch, result: MergeResult) -> None:
        with _logging_failure(branch.name):
            stored = await self._table.get(branch.stored.common, branch.name) or branch.stored
            stored.check, stored.merge_status = result.check or stored.check, result.status
            await self._table.put(stored)

    async def note_work(self, branch: Branch, run_id: str | None, check: CheckResult | None = None) -> None:
        """Which run describes the branch, and a check that was no part of a run or a merge."""
        with _logging_failure(branch.name):
            stored = await self._table.get(branch.stored.common, branch.name) or branch.stored
            stored.run_id, stored.check = run_id or stored.run_id, check or stored.check
            await self._table.put(stored)

    async def delete_if_merged(self, branch: Branch, into: str) -> None:
        repository = branch.repository
        tip, target = await repository.resolve_each(f"refs/heads/{branch.name}", f"refs/heads/{into}")
        if tip and target and not await (await branch.against(target, tip)).new_commits():
            async with repository.lock("worktrees"):  # Git refuses if a preserved worktree has it.
                await repository.git.attempt("branch", "-D", "--", branch.name)
        if await repository.resolve(f"refs/heads/{branch.name}") is None:
            await self.forget(branch)

    async def forget(self, branch: Branch) -> None:
        """For one that has been deleted."""
        await Landings(branch.repository, branch.name).clear()
        await self._table.delete(branch.stored)


@contextmanager
def _logging_failure(branch: str) -> Iterator[None]:
    """It costs only a line in a list, and must not fail a close, a run or a merge that has happened."""
    try:
        yield
    except CodeworkError as error:
        log.warning("the branch %s was not noted: %s", branch, error)


def _to_store(params: CreateSandbox) -> CreateSandbox:
    options = {name: value for name, value in params.options.items() if name != "env"}
    return replace(params, sandbox_id=None, options=options, env={}, secrets={}, labels={}, base_branch=None)
