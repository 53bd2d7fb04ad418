"""The steps of a task. Each can be repeated after a crash, and leaves `progress` saying what comes next."""

from __future__ import annotations

from dataclasses import dataclass

from msgspec.structs import replace

from codework_protocol.merges import (
    CheckResult,
    MergeBranch,
    PullRequestSpec,
    PushBranch,
    UpdateSandbox,
)
from codework_protocol.runs import RunInfo, StartRun

from ..agents.failures import RunFailure
from ..git.command import name_some
from ..merges.branches import Branch, Branches
from ..merges.checks import check_commit
from ..merges.pushes import Pushes
from ..merges.queue import MergeQueue
from ..merges.updates import Updates
from ..sandboxes.service.entry import Entry
from ..store.backlogs import Step, StoredTask
from . import briefs, commits
from .backlog import Backlog
from .task_runs import TaskRuns
from .workplaces import Workplaces, tell

SHOWN_OUTPUT_CHARACTERS = 2000
SPARE_UPDATES = 10
"""A task may have to catch up once for each task beside it, and this often besides."""


@dataclass(frozen=True, slots=True)
class Merging:
    """The parts of the daemon that move commits."""

    branches: Branches
    queue: MergeQueue
    updates: Updates
    pushes: Pushes


class Steps:
    """One step of one task, in its open sandbox. A step that ends the task badly raises `RunFailure`."""

    def __init__(
        self,
        backlog: Backlog,
        task: StoredTask,
        entry: Entry,
        branch: Branch,
        places: Workplaces,
        runs: TaskRuns,
        merging: Merging,
    ) -> None:
        self._backlog, self._task, self._entry, self._branch = backlog, task, entry, branch
        self._places, self._runs, self._merging = places, runs, merging
        self._params, self._into, self._progress = backlog.params, backlog.info.into, task.progress

    async def take(self) -> None:
        if self._progress.feedback is not None:
            await self._fix(self._progress.feedback)
            return
        steps = {
            "preparing": self._prepare,
            "implementing": self._implement,
            "checking": self._check,
            "reviewing": self._review,
            "updating": self._update,
            "merging": self._merge,
            "pushing": self._push,
        }
        await steps[self._progress.step]()

    def _go(self, step: Step, feedback: str | None = None) -> None:
        progress = self._progress
        progress.step, progress.feedback, progress.run_id, progress.interrupted = step, feedback, None, None
        self._task.info.fixes += feedback is not None

    def _may_try_again(self, setback: str, most: int) -> bool:
        tries = self._progress.tries[setback] = self._progress.tries.get(setback, 0) + 1
        return tries <= most

    # The agents' work

    async def _prepare(self) -> None:
        task, earlier = self._task, (self._backlog.tasks[name].info for name in self._task.info.after)
        if task.start is None and not self._progress.conflicts:
            async with self._places.use(self._entry) as handle:
                task.set_up_paths = await commits.uncommitted(handle)
        for source in [self._into, *(each.commit for each in earlier if each.status == "ready")]:
            if not await self._take_in(source or self._into):
                return
        task.start = task.start or await self._branch.tip()
        self._go(self._progress.after_preparing)

    async def _implement(self) -> None:
        info, prompt = self._task.info, await self._backlog.prompt(self._task)
        if not (result := await self._author(briefs.to_implement(self._params, info.name, prompt))):
            return
        beyond = (f"^{self._task.start}", f"^refs/heads/{self._into}")
        git = self._branch.repository.git
        if not await git.run("rev-list", "-1", "--no-merges", await self._branch.tip(), *beyond):
            raise RunFailure(
                "no_commits", f"The agent changed nothing. The run {result.run_id} has its answer."
            )
        if self._params.run.max_iterations > 1 and not result.completion_signal:
            tell(self._task, "The agent used up its iterations, and said no completion signal.")
        self._progress.author_run_id = result.run_id
        self._go("checking")

    async def _fix(self, feedback: str) -> None:
        if not (self._progress.session_id and self._runs.remembers(self._params.agent)):
            feedback = f"{await self._backlog.prompt(self._task)}\n\n{feedback}"
        if await self._author(briefs.to_fix(self._params, feedback)):
            self._go(self._progress.step)

    async def _author(self, params: StartRun) -> RunInfo | None:
        """A run in the conversation of the task's own agent. If it commits nothing, its changes are."""
        progress = self._progress
        result = await self._runs.run(
            self._backlog, self._task, replace(params, session_id=progress.session_id)
        )
        if result is None:
            return None
        progress.session_id = result.session_id
        if not progress.conflicts:
            async with self._places.use(self._entry) as handle:
                paths = await commits.uncommitted(handle, self._task.set_up_paths)
                if paths and result.commits:
                    tell(self._task, f"The agent left {name_some(paths)} out of its commits.")
                elif paths:
                    await commits.commit(handle, paths, self._task.info.name)
        return result

    async def _review(self) -> None:
        base = self._task.start or ""
        target = await self._branch.repository.starting_commit(self._into)
        base = target if await self._branch.repository.is_ancestor(base, target) else base
        params = briefs.to_review(self._params, await self._backlog.prompt(self._task), base)
        if not (result := await self._runs.run(self._backlog, self._task, params)):
            return
        if (reason := briefs.rejection(result.stdout, params)) is None:
            self._progress.reviewed = True
            self._go("checking")
        elif self._may_try_again("review", self._params.max_fixes):
            self._go("checking", briefs.rejected(reason))
        else:
            raise RunFailure(
                "rejected", f"The reviewer rejected the work: {reason[:SHOWN_OUTPUT_CHARACTERS]}"
            )

    # The check

    async def _check(self) -> None:
        """On the branch's tip, since only what is committed can land."""
        params, progress, tip = self._params, self._progress, await self._branch.tip()
        if params.check is not None and tip != progress.checked:
            async with self._places.use(self._entry) as handle, self._entry.branch_turn:
                check = await check_commit(handle, tip, params.check, params.run.check_timeout_ms)
            await self._merging.branches.note_work(self._branch, progress.author_run_id, check)
            self._show(check)
            if not check.passed:
                if not self._may_try_again("check", params.max_fixes):
                    failure = f"The check `{check.command}` failed with status {check.exit_code}"
                    raise RunFailure("check_failed", f"{failure}, and `maxFixes` is {params.max_fixes}.")
                self._go("checking", briefs.failed_check(check))
                return
            progress.checked = tip
        if params.review and not progress.reviewed:
            self._go("reviewing")
        elif params.finish == "ready":
            self._task.info.commit, progress.outcome = tip, "ready"
        else:
            self._go("merging" if params.finish == "merge" else "pushing")

    def _show(self, check: CheckResult) -> None:
        self._task.info.check = replace(check, output=check.output[-SHOWN_OUTPUT_CHARACTERS:])

    # Landing

    async def _merge(self) -> None:
        params = self._params
        request = MergeBranch(
            sandbox_id=self._entry.id,
            into=self._into,
            strategy=params.strategy,
            check=params.check,
            check_timeout_ms=params.run.check_timeout_ms,
            merge_anyway=params.run.merge_anyway,
        )
        merge = await self._merging.queue.merge(request, self._progress.checked)
        tell(self._task, *merge.notices)
        if merge.check:
            self._show(merge.check)
        if merge.status in ("merged", "nothing"):
            self._task.info.commit, self._progress.outcome = merge.commit or merge.merged_before, "merged"
        elif merge.status != "blocked" and self._may_try_again("update", params.parallel + SPARE_UPDATES):
            self._go("updating")
        else:
            why = f"The check passes on the branch, but fails on its merge into {self._into}."
            raise RunFailure(merge.status, why if merge.status == "check_failed" else merge.output)

    async def _update(self) -> None:
        if await self._take_in(self._into):
            check = self._task.info.check
            self._go("checking" if check and not check.passed else "merging")

    async def _take_in(self, source: str) -> bool:
        """False if the agent must first resolve a conflict."""
        progress, rebases = self._progress, self._params.strategy == "rebase" and source == self._into
        request = UpdateSandbox(
            sandbox_id=self._entry.id, source=source, strategy="rebase" if rebases else "merge"
        )
        update = await self._merging.updates.update(request)
        if update.status == "blocked":
            raise RunFailure("blocked", f"The branch could not take in {source}. {update.output}")
        if update.status == "conflict":
            progress.conflicts = sorted({*progress.conflicts, *update.paths})
            problem = f"Your branch conflicts with {source}. Keep what both sides mean. {update.output}"
        elif marked := await self._branch.with_conflict_markers(source, progress.conflicts):
            problem = f"Conflict markers are left in {name_some(marked)}. Resolve them, and commit."
        else:
            if progress.conflicts:
                progress.conflicts, progress.tries["conflict"] = [], 0
            return True
        if not self._may_try_again("conflict", max(self._params.max_fixes, 1)):
            paths = name_some(progress.conflicts)
            raise RunFailure("conflict", f"The agent did not resolve the conflict with {source}, in {paths}.")
        self._go(progress.step, problem)
        return False

    async def _push(self) -> None:
        params, info = self._params, self._task.info
        await self._merging.branches.note_work(self._branch, self._progress.author_run_id)
        request = PushBranch(
            sandbox_id=self._entry.id,
            remote=params.remote,
            pull_request=params.finish == "pull-request" and PullRequestSpec(base=self._into),
        )
        pushed = await self._merging.pushes.push(request)
        info.commit, info.pull_request_url, self._progress.outcome = (
            pushed.commit,
            pushed.pull_request_url,
            "ready",
        )
