"""Merges a branch into a target, one at a time, and moves the target only to a result that has passed."""

from __future__ import annotations

import secrets
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress

from msgspec.structs import replace

from codework_protocol.errors import GitFailed, InvalidParams, MergeFailed, TimedOut
from codework_protocol.events import Event
from codework_protocol.files import path_to_wire
from codework_protocol.merges import MergeBranch, MergeResult
from codework_protocol.sandboxes import CreateSandbox, Timeouts

from ..git import doubts
from ..git.command import stall_limit
from ..git.merge import Conflict, Landings, Merge, differences
from ..git.repository import safe_name
from ..git.target import Blocked, Target
from ..principal import current
from ..sandboxes.service.execs import Execs
from ..sandboxes.service.handle import SandboxHandle
from ..sandboxes.service.registry import Registry
from .branches import CHECK_LABEL, Branch, Branches
from .checks import check_commit

MOST_ROUNDS = 10
"""How often the result is made again because the target has moved."""
ABANDONED_SECONDS = 600
"""After a crash, a sandbox that was made for a check closes by itself."""


class MergeQueue:
    def __init__(self, registry: Registry, execs: Execs, branches: Branches) -> None:
        self._registry, self._execs, self._branches = registry, execs, branches

    async def merge(self, params: MergeBranch, passed: str | None = None) -> MergeResult:
        """Safe to repeat, also after a crash: what was merged gives `nothing`, with `mergedBefore`.

        `passed` is a commit that has passed this check. A result with the same files is not checked again.
        """
        branch = await self._branches.find(params)
        result = MergeResult(status="nothing", branch=branch.name, into=params.into or await branch.base())
        current().require_merge(str(branch.repository.root), result.into)
        if result.into == branch.name:
            raise InvalidParams(f"The branch {branch.name!r} cannot be merged into itself. Give `into`.")
        target = Target(branch.repository, result.into)
        await target.tip()
        try:
            async with self._sandbox_for(branch, params, result) as handle, target.turn():
                await _Merging(branch, target, params, handle, result, passed).run()
        except (GitFailed, TimedOut) as error:
            raise MergeFailed(
                f"The branch {branch.name!r} was not merged: {error.message}", branch=branch.name
            ) from None
        await self._branches.note_merge(branch, result)
        event = Event(type="merge.ended", status=result.status, name=branch.name, text=result.into)
        event.sandbox_id = branch.stored.sandbox_id
        self._registry.events.add(event, branch.stored.user)
        if branch.entry:
            branch.entry.emit(event)
        return result

    @asynccontextmanager
    async def _sandbox_for(
        self, branch: Branch, params: MergeBranch, result: MergeResult
    ) -> AsyncIterator[SandboxHandle | None]:
        """Where the check runs, if there is one. It waits for a run that is working there."""
        if params.check is None:
            yield None
            return
        async with AsyncExitStack() as held:
            # Another merge may have made a sandbox for this branch, and is about to close it.
            await held.enter_async_context(branch.repository.lock(f"check-{safe_name(branch.name)}"))
            entry = branch.entry
            if entry is None or (CHECK_LABEL in entry.params.labels and entry.phase == "closing"):
                entry = await self._registry.create(await _sandbox_to_make(branch, params))
            if CHECK_LABEL in entry.params.labels:
                held.push_async_callback(self._registry.close, entry.id)
            await held.enter_async_context(self._registry.use(entry.id))
            if entry.branch_turn.locked():
                entry.emit(Event(type="notice", text="The merge waits for the work on this branch to end."))
            await held.enter_async_context(entry.branch_turn)
            entry.sandbox.take_remarks()  # They are about earlier work.
            yield SandboxHandle(entry, self._execs)
            result.notices += entry.sandbox.take_remarks()


async def _sandbox_to_make(branch: Branch, params: MergeBranch) -> CreateSandbox:
    await branch.tip()  # A create would make a branch that is missing.
    if (create := params.sandbox or branch.stored.sandbox) is None:
        raise InvalidParams(
            f"No sandbox of this daemon has had {branch.name!r}, and a check runs only in one. "
            "Give `sandbox`, or at the command line --driver."
        )
    return replace(
        create,
        sandbox_id=f"check-{secrets.token_hex(6)}",
        branch=branch.name,
        cwd=str(branch.repository.root),
        labels={CHECK_LABEL: branch.name},
        idle_timeout_seconds=ABANDONED_SECONDS,
    )


class _Merging:
    """One merge, in the target's turn. It fills in `result`."""

    def __init__(
        self,
        branch: Branch,
        target: Target,
        params: MergeBranch,
        handle: SandboxHandle | None,
        result: MergeResult,
        passed: str | None,
    ) -> None:
        self._branch, self._target, self._params = branch, target, params
        self._handle, self._result, self._passed = handle, result, passed
        self._landings = Landings(branch.repository, branch.name)
        create = branch.stored.sandbox
        self._timeouts = (create and create.timeouts) or Timeouts()

    async def run(self) -> None:
        tip = await self._branch.tip()
        try:
            for _ in range(MOST_ROUNDS):
                if await self._round(await self._target.tip(), tip):
                    return
            raise Blocked(
                f"{self._result.into} moved {MOST_ROUNDS} times while the result was being checked."
            )
        except Blocked as blocked:
            self._refuse("blocked", blocked.reason, blocked.paths)

    async def _round(self, old: str, tip: str) -> bool:
        """False if the target has moved meanwhile."""
        params, result, repository = self._params, self._result, self._branch.repository
        result.check, result.output = None, ""
        async with stall_limit(self._timeouts.merge_to_host_ms, "mergeToHostMs", "The merge"):
            landed = await self._landings.within(old)
            merge = Merge(repository, old, tip, list(landed.values()))
            new = await merge.make(params.strategy, self._branch.name, params.message)
        if isinstance(new, Conflict):
            self._refuse("conflict", f"{new.reason}.", new.paths)
            return True
        if new == old:
            result.merged_before = next((each for each, source in landed.items() if source == tip), None)
            result.output = f"{result.into} has all the commits of {result.branch}."
            return True
        await self._target.refuse_own_files(old, new)
        if not params.merge_anyway and (found := await doubts.among(repository, old, new)):
            reason = f"some of its files are in doubt. {' '.join(doubts.explain(found))}"
            raise Blocked(f"{reason} To insist, set `mergeAnyway`.", sorted({each.path for each in found}))
        has_passed = self._passed and not await differences(repository, self._passed, new)
        if self._handle and params.check and not has_passed:
            await self._target.foresee(old, new)
            result.check = await check_commit(self._handle, new, params.check, params.check_timeout_ms)
            result.output = result.check.output
            if not result.check.passed:
                if await self._target.tip() != old:
                    return False
                result.status = "check_failed"
                return True
        return await self._land(old, new, tip, landed)

    async def _land(self, old: str, new: str, tip: str, landed: dict[str, str]) -> bool:
        await self._landings.add(new, tip)
        try:
            moved = await self._target.move(old, new)
        except (Blocked, GitFailed):
            await self._landings.drop(new)
            raise
        if moved:
            self._result.status, self._result.commit = "merged", new
        is_ancestor = self._branch.repository.is_ancestor
        outdated = [each for each in landed if await is_ancestor(landed[each], tip)] if moved else [new]
        with suppress(GitFailed):  # They do no harm.
            await self._landings.drop(*outdated)
        return moved

    def _refuse(self, status: str, reason: str, paths: list[str]) -> None:
        result = self._result
        result.status, result.paths = status, [path_to_wire(each) for each in paths]
        result.output = f"The branch {result.branch!r} was not merged into {result.into}: {reason}"
