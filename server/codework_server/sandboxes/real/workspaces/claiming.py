"""Gives a new sandbox its branch and its worktree."""

from __future__ import annotations

import asyncio
import time

from codework_protocol.errors import GitFailed

from ....git.disk import remove_trees
from ....git.repository import is_true
from ....git.worktrees import Holder, Worktree
from ...interface import TriesCommits
from ..records import HostSide


async def claim_worktree(host: HostSide, worktree: Worktree, snapshot: str | None) -> None:
    """Makes the branch and the worktree, still without files, or takes a preserved one. Hold the lock."""
    spec, record, repository = host.spec, host.record, worktree.repository
    worktree.check_free()
    (tip, head), current, _ = await asyncio.gather(
        repository.resolve_each(worktree.ref, "HEAD"), repository.default_branch(), repository.settings()
    )
    source = spec.origin and spec.origin.sandbox
    inherited = source.base_branch if snapshot and isinstance(source, TriesCommits) else None
    record.base = spec.params.base_branch or inherited or (None if tip else current)
    if tip and (snapshot or (source and source.branch and spec.params.base_branch)):
        raise GitFailed(f"The branch {worktree.branch!r} exists, and a fork needs a new one.")
    upstream = None
    if tip is None:
        base = f"{snapshot}^" if snapshot else spec.params.base_branch
        if base is None and (upstream := await repository.remote_branch(worktree.branch)):
            base = upstream
            spec.tell(f"The branch {worktree.branch} starts from {base}.")
        record.new_branch_at = head if head and not base else await repository.starting_commit(base)
    record.new_worktree = not _is_preserved(worktree)
    if spec.origin and not record.new_worktree:
        raise GitFailed(
            f"The branch {worktree.branch!r} has uncommitted work at {worktree.path}, which a fork would "
            "overwrite. Choose another branch."
        )
    await host.save()
    if record.new_worktree:
        await _clear_remains(host, worktree)
    worktree.set_holder(Holder(spec.key, spec.sandbox_id, str(host.folder)))
    if record.new_branch_at:
        await repository.update_refs(f"create {worktree.ref} {record.new_branch_at}", why="new branch")
    if upstream and is_true((await repository.settings()).get("branch.autosetupmerge", "true")):
        await repository.git.attempt("branch", f"--set-upstream-to={upstream}", "--", worktree.branch)
    if record.new_worktree:
        await worktree.register()
    record.git_folder = str(worktree.admin)


def _is_preserved(worktree: Worktree) -> bool:
    if not worktree.is_checked_out():
        return False
    if worktree.find_admin() is None:
        raise GitFailed(
            f"{worktree.path} is in the way, and git does not know it as a worktree. If the repository "
            "was moved, run `git worktree repair` on that path. Else move it away."
        )
    return True


async def _clear_remains(host: HostSide, worktree: Worktree) -> None:
    """Clears what is left of a worktree that its user deleted, and sets uncollected commits aside."""
    if worktree.path.is_dir():
        (worktree.path / ".git").unlink(missing_ok=True)
    if worktree.private_git.exists() and not worktree.note().collected:
        aside = worktree.state.with_name(f"{worktree.state.name}-uncollected-{time.time_ns()}")
        worktree.private_git.rename(aside)
        host.spec.tell(f"An earlier sandbox's git folder, which may hold commits, was moved to {aside}.")
    await remove_trees(worktree.state)
