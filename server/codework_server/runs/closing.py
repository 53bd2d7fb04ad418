"""Closing the sandbox of a one shot."""

from __future__ import annotations

from codework_protocol.errors import DriverUnavailable, SandboxNotFound, StorageFailed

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


async def _count_salvaged_commits(run: Run) -> None:
    """A sandbox that was lost in mid-iteration gives up its commits only when it closes."""
    from ..git.repository import HostRepository

    info, progress = run.info, run.progress
    if progress.repository_root and info.branch and progress.first_commit is not None:
        host, tip = await HostRepository.find(progress.repository_root), f"refs/heads/{info.branch}"
        info.commits = await host.commits(progress.first_commit, tip)
        info.iterations[-1].commits = await host.commits(progress.last_commit, tip)
