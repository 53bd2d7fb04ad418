"""The end of a `merge-to-head` run: its temporary branch goes through the merge queue, and is deleted."""

from __future__ import annotations

import shlex
from contextlib import suppress

from codework_protocol.errors import MergeFailed, StorageFailed
from codework_protocol.events import Event
from codework_protocol.merges import BranchRef, MergeBranch

from ..merges.branches import Branches
from ..merges.queue import MergeQueue
from .run import Run


class HeadMerges:
    def __init__(self, queue: MergeQueue, branches: Branches) -> None:
        self._queue, self._branches = queue, branches

    async def before_close(self, run: Run) -> None:
        """A check needs the sandbox."""
        if run.params.check is not None:
            await run.step(run.journal.record())
            await self._merge(run)

    async def after_close(self, run: Run) -> None:
        info, branch = run.info, run.info.branch
        if run.params.branch_strategy != "merge-to-head" or branch is None:
            return
        await self._merge(run)
        if info.merge is None:
            cure = f" Its work is on the branch {branch}; take it with `git merge {branch}`."
            run.journal.warn("The run did not succeed, so nothing was merged." + cure * bool(info.commits))
        elif info.merge.status in ("merged", "nothing"):
            await self._delete_branch(run)
            if info.preserved_worktree_path:
                run.journal.warn(
                    f"Uncommitted work was not merged, and is at {info.preserved_worktree_path}."
                )

    async def _merge(self, run: Run) -> None:
        params, info, progress = run.params, run.info, run.progress
        if params.branch_strategy != "merge-to-head" or progress.outcome != "succeeded" or info.merge:
            return
        cure = f"The branch is kept. To merge it, run `git merge {shlex.quote(info.branch or '')}` in "
        cure += f"{progress.repository_root}."
        request = MergeBranch(
            branch=info.branch,
            cwd=progress.repository_root,
            into=progress.target_branch,
            check=params.check,
            check_timeout_ms=params.check_timeout_ms,
            merge_anyway=params.merge_anyway,
        )
        try:
            merge = info.merge = await self._queue.merge(request)
        except MergeFailed as error:
            raise MergeFailed(f"{error.message} {cure}", branch=info.branch) from None
        for text in merge.notices:
            run.journal.warn(text)
        if merge.status == "check_failed":
            run.journal.add(Event(type="check.ended", status="failed", text=merge.output))
            why = f"The check passed on {info.branch}, but failed on its merge into {merge.into}."
            raise MergeFailed(f"{why} {cure}", branch=info.branch)
        if merge.status not in ("merged", "nothing"):
            raise MergeFailed(f"{merge.output} {cure}", branch=info.branch)
        if merge.commit or merge.merged_before:
            info.merged_into = merge.into
            if params.completion_signal and not (info.completion_signal or params.check):
                run.journal.warn(
                    "The work was merged, though the agent said no completion signal and no check was run. "
                    "Set `requireSignal` or `check` to hold such work back."
                )
        else:
            run.journal.warn("The run made no commits, so nothing was merged.")

    async def _delete_branch(self, run: Run) -> None:
        """The merge is stored first, since it could not be repeated without the branch."""
        with suppress(StorageFailed):  # Then the branch stays.
            await run.journal.record()
            branch = await self._branches.find(
                BranchRef(branch=run.info.branch, cwd=run.progress.repository_root)
            )
            await self._branches.delete_if_merged(branch, run.progress.target_branch or "")
