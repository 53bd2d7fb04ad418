"""Reclaims preserved worktrees, after saving each under `refs/codework/`."""

from __future__ import annotations

import asyncio
import secrets

from codework_protocol.errors import GitFailed, StorageFailed
from codework_protocol.sandboxes import Pruned, Reclaimed

from ....git.disk import remove_trees
from ....git.relocation import relocate
from ....git.repository import HostRepository
from ....git.salvage import salvage
from ....git.worktrees import TRASH, Worktree, state_folders, worktrees_folder

SALVAGE_SECONDS = 600


async def prune_worktrees(repository: HostRepository, dry_run: bool, pruned: Pruned) -> None:
    if not dry_run:
        async with repository.lock("worktrees"):
            await relocate(repository)
    for state in state_folders(repository):
        # Held throughout, so that no create takes up a worktree that is about to go.
        async with repository.lock("worktrees"):
            try:
                worktree = Worktree.noted_in(repository, state)
                if worktree and not worktree.live_holder():
                    reclaimed = await _save(worktree, dry_run)
                    if not dry_run:
                        await worktree.discard(secrets.token_hex(8))
                    pruned.reclaimed.append(reclaimed)
            except (GitFailed, StorageFailed, OSError) as error:
                why = str(error) or "saving it took too long"
                pruned.notices.append(f"{worktrees_folder(repository) / state.name} was left alone: {why}")
    if not dry_run and state_folders(repository):
        async with repository.lock("worktrees"):
            # With what a crash has left.
            trash = [each for each in state_folders(repository) if each.name.startswith(TRASH)]
        if complaint := await remove_trees(*trash):
            pruned.notices.append(f"Some files could not be removed: {complaint}")


async def _save(worktree: Worktree, dry_run: bool) -> Reclaimed:
    if worktree.private_git.exists() and not worktree.note().collected:
        raise GitFailed(
            f"{worktree.private_git} may hold work that the host lacks. To collect it, create a container "
            f"sandbox on the branch {worktree.branch}, commit what you need, and close it. If you need "
            "nothing but the worktree's files, delete that git folder and prune again."
        )
    if inner := worktree.find_inner():
        raise GitFailed(f"it holds the worktree {inner}. Close, prune or remove that one first.")
    reclaimed = Reclaimed(kind="worktree", name=str(worktree.path))
    if worktree.path.exists() and not dry_run:
        async with asyncio.timeout(SALVAGE_SECONDS):
            reclaimed.saved_ref = await salvage(worktree)
    return reclaimed
