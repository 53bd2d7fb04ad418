"""The last stage of a one shot: closing its sandbox, and merging its branch."""

from __future__ import annotations

from contextlib import suppress

from codework_protocol.errors import DriverUnavailable, SandboxNotFound, StorageFailed
from codework_protocol.sandboxes import Timeouts

from ..sandboxes.service.registry import Registry
from .run import Run


async def close_sandbox(run: Run, registry: Registry) -> None:
    info, journal = run.info, run.journal
    await run.step(journal.record())
    try:
        entry = await registry.get(info.sandbox_id or "")
    except SandboxNotFound:
        entry = None
    if entry is not None and run.is_in(entry) and not run.progress.keep_sandbox:
        try:
            closed = await registry.close(entry.id, f"its run {info.run_id} ended")
        except (DriverUnavailable, StorageFailed):
            journal.warn(f"The sandbox {entry.id} will be closed as soon as it can be.")
            await registry.idle.close_later(entry)
            raise
        info.preserved_worktree_path = closed.preserved_worktree_path
        remarks = [
            *(text for text in closed.notices if text not in info.notices),
            *(f"Commits off the branch are kept at {ref}." for ref in closed.saved_refs),
        ]
        for text in remarks:
            journal.warn(text)
        await journal.record()
    else:  # The recovery from a crash may have finished the close.
        row = await registry.table.get(info.sandbox_id or "")
        if row and row.stored.closed and row.stored.key == run.progress.sandbox_key:
            info.preserved_worktree_path = row.stored.closed.preserved_worktree_path
    if run.progress.attempt is not None:
        await run.step(_count_salvaged_commits(run))
    if run.params.branch_strategy == "merge-to-head" and info.branch:
        await _merge(run, info.branch)


async def _count_salvaged_commits(run: Run) -> None:
    """A sandbox that was lost in mid-iteration gives up its commits only when it closes."""
    from ..git.repository import HostRepository

    info, progress = run.info, run.progress
    if progress.repository_root and info.branch and progress.first_commit is not None:
        host, tip = await HostRepository.find(progress.repository_root), f"refs/heads/{info.branch}"
        info.commits = await host.commits(progress.first_commit, tip)
        info.iterations[-1].commits = await host.commits(progress.last_commit, tip)


async def _merge(run: Run, branch: str) -> None:
    from ..git.merge import merge_to_head
    from ..git.repository import HostRepository

    progress, create = run.progress, run.params.sandbox
    if progress.outcome != "succeeded":
        cure = f" Its work is on the branch {branch}; take it with `git merge {branch}`."
        run.journal.warn("The run did not succeed, so nothing was merged." + cure * bool(run.info.commits))
        return
    assert create is not None and progress.repository_root is not None
    host = await HostRepository.find(progress.repository_root)
    # A hook or `baseBranch` can give the branch commits that are not the run's. It is stored first, since
    # a merge that is repeated after a crash finds the branch gone.
    tip, head = await host.resolve(f"refs/heads/{branch}"), await host.resolve("HEAD")
    if tip and not (head and await host.is_ancestor(tip, head)):
        progress.merging_commits = True
        with suppress(StorageFailed):  # It goes with the next batch.
            await run.journal.record()
    timeout_ms = (create.timeouts or Timeouts()).merge_to_host_ms
    await merge_to_head(
        progress.repository_root,
        branch,
        into=progress.target_branch,
        timeout_ms=timeout_ms,
        delete=True,
        anyway=run.params.merge_anyway,
    )
    if progress.merging_commits or run.info.commits:
        run.info.merged_into = progress.target_branch
    else:
        run.journal.warn("The run made no commits, so nothing was merged.")
    if run.info.preserved_worktree_path:
        run.journal.warn(f"Uncommitted work was not merged, and is at {run.info.preserved_worktree_path}.")
