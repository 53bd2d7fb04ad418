"""The way out of a copied workspace: at close, all work on its branch comes to the host's worktree."""

from __future__ import annotations

import asyncio
from dataclasses import replace
from pathlib import Path

from codework_protocol.errors import GitFailed
from codework_protocol.sandboxes import Closed

from ....git.command import time_limit
from ....git.disk import is_plainly_below, remove_trees
from ....git.private import object_folders
from ....git.salvage import salvage
from ....git.worktrees import Holder, Worktree
from ....writing import write_whole
from ..history.branches import HostBranch
from ..history.survey import Survey, holds_work, take_survey
from ..layout import BORROWED_OBJECTS, PRIVATE_GIT, WORKDIR
from ..records import HostSide
from . import folders, sent_copies
from .host_files import HostFiles


class Fetcher:
    def __init__(self, host: HostSide, worktree: Worktree, branch: HostBranch, host_files: HostFiles) -> None:
        self._host = host
        self._worktree = worktree
        self._branch = branch
        self._shells = branch.checkout.shells
        self._host_files = host_files

    async def fetch(self, closed: Closed) -> None:
        worktree, limit = self._worktree, self._host.timeouts.commit_collection_ms
        await self._hold(worktree)
        in_step = await self._sync(worktree)
        async with time_limit(limit, "commitCollectionMs", "Looking for changes"):
            survey = await take_survey(self._branch.checkout)
            closed.saved_refs = await self._branch.keep_strays(survey)
        if await self._holds_work(worktree, survey):
            await self._bring_back(worktree, survey, in_step, closed)

    async def _holds_work(self, worktree: Worktree, survey: Survey) -> bool:
        noted = worktree.note().copies
        return (
            not all(sent_copies.explains(noted, *change) for change in survey.changes)
            or await sent_copies.any_edited(noted, self._branch.checkout)
            or await holds_work(worktree, replace(survey, changes=[]))
        )

    async def _hold(self, worktree: Worktree) -> None:
        """Claims the worktree again if `git clean` on the host has deleted the claim."""
        spec = self._host.spec
        if not worktree.is_claimed_by(spec.key):
            async with worktree.repository.lock("worktrees"):
                worktree.check_free()
                worktree.set_holder(Holder(spec.key, spec.sandbox_id, str(self._host.folder)))

    async def _sync(self, worktree: Worktree) -> bool:
        """False if the host has all commits, but files in the sandbox keep it from taking the host's."""
        try:
            await self._branch.sync()
        except GitFailed:
            inside = await self._branch.checkout.resolve(worktree.ref)
            if inside is None or not await worktree.repository.is_ancestor(inside, worktree.ref):
                raise
            return False
        return True

    async def _bring_back(self, worktree: Worktree, survey: Survey, in_step: bool, closed: Closed) -> None:
        arrived = worktree.state / "files"
        await folders.fetch(self._shells, WORKDIR, arrived)
        await self._make_room(worktree, arrived, closed)
        await asyncio.to_thread(_move_contents, arrived, worktree.path)
        git = await worktree.git()
        if in_step:
            await git.run("read-tree", "HEAD")
            await self._host_files.hand_over(worktree, self._branch, survey, closed)
        else:
            await self._leave_behind_branch(worktree, survey, closed)
        await worktree.leave_out(survey.left_out)
        await git.attempt("update-index", "-q", "--ignore-submodules", "--refresh")
        if not self._host_files.private_git_is_spent:
            await folders.fetch(self._shells, PRIVATE_GIT, worktree.private_git)
            _borrow_objects(worktree)
        else:
            await remove_trees(worktree.private_git)

    async def _make_room(self, worktree: Worktree, arrived: Path, closed: Closed) -> None:
        if not (worktree.path.is_dir() and worktree.find_admin()):
            async with worktree.repository.lock("worktrees"):
                await worktree.register()
        # Mostly it is empty, or has the same files from a close that was cut short.
        if not await asyncio.to_thread(folders.adds_nothing, worktree.path, arrived):
            closed.saved_refs.append(await salvage(worktree))
            closed.notices.append(f"What {worktree.path} held before is kept at {closed.saved_refs[-1]}.")
        await remove_trees(*folders.contents(worktree.path))

    async def _leave_behind_branch(self, worktree: Worktree, survey: Survey, closed: Closed) -> None:
        """Detaches the worktree: on the branch, its files would look like a revert of the newer commits."""
        git, base = await worktree.git(), survey.tips[worktree.ref]
        if staged := await self._branch.checkout.commit_index():
            await self._branch.to_host([staged])
        await git.run("update-ref", "--no-deref", "HEAD", base)
        await git.run("read-tree", staged or base)
        note = worktree.note()
        note.collected = not survey.linked_work
        self._host_files.private_git_is_spent = not survey.needs_git_folder
        worktree.write_note(note)
        closed.notices.append(
            f"The uncommitted work conflicts with the host's newer commits, so its worktree is at "
            f"{base[:12]}. To combine them, run `git checkout --merge {worktree.branch}` there."
        )


def _move_contents(source: Path, target: Path) -> None:
    for path in folders.contents(source):
        path.rename(target / path.name)
    source.rmdir()


def _borrow_objects(worktree: Worktree) -> None:
    """So that a container on this machine, too, can go on from the private git folder."""
    relative = "objects/info/alternates"
    path = worktree.private_git / relative
    if is_plainly_below(worktree.private_git, relative):
        path.parent.mkdir(parents=True, exist_ok=True)
        count = len(object_folders(worktree.repository))
        listed = "".join(f"{BORROWED_OBJECTS}/{number}\n" for number in range(count))
        write_whole(path, listed.encode(), follow_links=False)
