"""A sandbox's worktree or scratch folder on the host at its end: handed over, preserved or removed."""

from __future__ import annotations

import asyncio
import os
import re

from codework_protocol.sandboxes import Closed

from ....git import copies
from ....git.disk import empty_trash, is_plainly_below, remove_trees
from ....git.worktrees import Worktree
from ..history.branches import HostBranch
from ..history.snapshots import snapshot_refs
from ..history.survey import Survey
from ..records import FilesKind, HostSide
from ..runtimes.interface import Runtime

TEMPORARY_BRANCH = re.compile(r"codework[/-]tmp-[0-9a-f]{8}")
"""Made up for a sandbox that was given no branch."""


class HostFiles:
    def __init__(self, host: HostSide, runtime: Runtime) -> None:
        self._host = host
        self._runtime = runtime
        self.private_git_is_spent = False
        """The host's git has all that the private git folder held, so a preserved worktree can do without."""

    async def hand_over(self, worktree: Worktree, branch: HostBranch, survey: Survey, closed: Closed) -> None:
        """Gives the host's git what is staged. The private git folder stays only if it holds more."""
        staged = await branch.checkout.commit_index()
        at_rest = survey.head_ref == worktree.ref and not survey.unfinished and await worktree.is_at_rest()
        if staged:
            await branch.to_host([staged])
        if staged and at_rest:
            await (await worktree.git()).run("read-tree", staged)
            await worktree.leave_out(survey.left_out)
        elif staged and any(status[0] not in " ?" for status, _ in survey.changes):
            closed.saved_refs.append(await worktree.repository.keep(staged, worktree.branch, "staged"))
        note = worktree.note()
        note.collected = not survey.linked_work
        worktree.write_note(note)
        self.private_git_is_spent = bool(staged) and at_rest and not survey.needs_git_folder
        if not self.private_git_is_spent:
            closed.notices.append(
                "Git in the sandbox had state that the host's cannot take over, such as half a rebase or a "
                f"store of objects. The next container on the branch {worktree.branch} goes on from there."
            )

    async def clear_git(self, worktree_too: bool) -> None:
        """Deletes the sandbox's snapshots. A worktree goes only if this sandbox still has the claim."""
        worktree, key = self._host.worktree, self._host.spec.key
        if worktree_too and worktree and worktree.is_claimed_by(key):
            async with worktree.repository.lock("worktrees"):
                await worktree.discard(key)
        repository = self._host.record.repository()
        if repository and repository.root.exists():
            refs = await repository.refs(snapshot_refs(key))
            await repository.update_refs(*(f"delete {ref}" for ref in refs))

    async def finish_close(self, keep_worktree: bool, closed: Closed) -> None:
        """The last step, once the runtime is removed."""
        host = self._host
        if host.worktree and keep_worktree:
            await self._preserve(host.worktree, closed)
        elif host.record.kind is FilesKind.SCRATCH and not _remove_if_empty(host.record.path):
            await self._runtime.hand_back()
            closed.preserved_worktree_path = host.record.path
        await self._remove_own_folder(closed)
        if not keep_worktree and TEMPORARY_BRANCH.fullmatch(host.record.branch or ""):
            await self._drop_unused_branch()

    async def undo(self) -> Closed:
        """Takes back what a create made, once the runtime is removed. A worktree that it reused stays."""
        closed, record, worktree = Closed(), self._host.record, self._host.worktree
        if record.kind is FilesKind.SCRATCH:
            await remove_trees(self._host.path)
        if worktree and not record.new_worktree and worktree.is_claimed_by(self._host.spec.key):
            await self._undo_reuse(worktree)
            await self._preserve(worktree, closed)
        await self.clear_git(worktree_too=True)
        await self._remove_own_folder(closed)
        await self._drop_unused_branch()
        return closed

    async def _drop_unused_branch(self) -> None:
        """If this sandbox made it, and it has not moved."""
        record, worktree = self._host.record, self._host.worktree
        if worktree and record.new_branch_at:
            async with worktree.repository.lock("worktrees"):
                if worktree.live_holder() is None and not worktree.path.exists():
                    await worktree.repository.git.attempt(
                        "update-ref", "-d", worktree.ref, record.new_branch_at
                    )
                    if await worktree.repository.resolve(worktree.ref) is None:
                        await worktree.repository.git.attempt(
                            "config", "--remove-section", f"branch.{worktree.branch}"
                        )

    async def _undo_reuse(self, worktree: Worktree) -> None:
        record, note = self._host.record, worktree.note()
        for path in record.new_copies:
            copy = note.copies.get(path)
            if copy and not await asyncio.to_thread(copies.edited, worktree.path, {path: copy}):
                if is_plainly_below(worktree.path, path):
                    await remove_trees(worktree.path / path)
                del note.copies[path]
        if record.new_private_git:
            await worktree.drop_private_git()
            note.collected = True
        worktree.write_note(note)

    async def _preserve(self, worktree: Worktree, closed: Closed) -> None:
        await self._runtime.hand_back()
        if self.private_git_is_spent:
            await worktree.drop_private_git()
        worktree.set_holder(None)
        closed.preserved_worktree_path = str(worktree.path) if worktree.path.exists() else None

    async def _remove_own_folder(self, closed: Closed) -> None:
        host = self._host
        in_trash = await empty_trash(host.worktree.trash(host.spec.key)) if host.worktree else None
        for complaint in filter(None, (in_trash, await remove_trees(host.folder))):
            closed.notices.append(f"Some files could not be removed: {complaint}")
        closed.notices += host.notices.take()


def _remove_if_empty(path: str) -> bool:
    try:
        os.rmdir(path)
    except FileNotFoundError:
        pass
    except OSError:
        return False
    return True
