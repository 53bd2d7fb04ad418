"""Gives a new sandbox its branch and its worktree."""

from __future__ import annotations

import asyncio
import time

from codework_protocol.errors import GitFailed

from ....git.disk import remove_trees
from ....git.worktrees import Owner, Worktree
from ..orphans import save
from ..runtimes.interface import Site


async def claim_worktree(site: Site, worktree: Worktree, snapshot: str | None) -> None:
    """Makes the branch and the worktree, still without files, or takes a preserved one. Hold the lock."""
    spec, saved, repository = site.spec, site.saved, worktree.repository
    worktree.check_free()
    (tip, head), _ = await asyncio.gather(
        repository.resolve_each(worktree.ref, "HEAD"), repository.settings()
    )
    if tip and snapshot:
        raise GitFailed(f"The branch {worktree.branch!r} exists, and a fork needs a new one.")
    if tip is None:
        base = f"{snapshot}^" if snapshot else spec.params.base_branch
        if base is None and (base := await repository.remote_branch(worktree.branch)):
            spec.tell(f"The branch {worktree.branch} starts from {base}.")
        saved.new_branch_at = head if head and not base else await repository.starting_commit(base)
    saved.new_worktree = not _is_preserved(worktree)
    if spec.origin and not saved.new_worktree:
        raise GitFailed(
            f"The branch {worktree.branch!r} has uncommitted work at {worktree.path}, which a fork would "
            "overwrite. Choose another branch."
        )
    await save(site)
    if saved.new_worktree:
        await _clear_remains(site, worktree)
    worktree.set_owner(Owner(spec.key, spec.sandbox_id, str(site.folder)))
    if saved.new_branch_at:
        await repository.update_refs(f"create {worktree.ref} {saved.new_branch_at}", why="new branch")
    if saved.new_worktree:
        await worktree.register()
    saved.git_folder = str(worktree.admin)


def _is_preserved(worktree: Worktree) -> bool:
    if not worktree.is_checked_out():
        return False
    if worktree.find_admin() is None:
        raise GitFailed(
            f"{worktree.path} is in the way, and git does not know it as a worktree. If the repository "
            "was moved, run `git worktree repair` on that path. Else move it away."
        )
    return True


async def _clear_remains(site: Site, worktree: Worktree) -> None:
    """Of a preserved worktree that its user deleted. Commits that were never collected are set aside."""
    if worktree.path.is_dir():
        (worktree.path / ".git").unlink(missing_ok=True)
    if worktree.private_git.exists() and not worktree.note().collected:
        aside = worktree.state.with_name(f"{worktree.state.name}-uncollected-{time.time_ns()}")
        worktree.private_git.rename(aside)
        site.spec.tell(f"An earlier sandbox's git folder, which may hold commits, was moved to {aside}.")
    await remove_trees(worktree.state)
