"""The way back: at close, all work comes to the host before the sandbox is removed."""

from __future__ import annotations

import asyncio
from pathlib import Path

from codework_protocol.errors import CodeworkError, GitFailed, SandboxFailed
from codework_protocol.sandboxes import Closed

from ....git.command import time_limit
from ....git.disk import is_plainly_below, remove_trees
from ....git.private import object_folders
from ....git.salvage import salvage
from ....git.worktrees import Owner, Worktree
from ..history.branches import HostBranch, LinkedBranch
from ..history.checkout import Checkout
from ..history.snapshots import snapshot_refs
from ..history.survey import Survey, holds_work, take_survey
from ..layout import BORROWED_OBJECTS, PRIVATE_GIT, WORKDIR
from ..orphans import save
from ..runtimes.interface import Site
from ..shell.shells import Shells
from . import folders
from .mounted import HostedSandbox
from .place import CLOSE_IT, RemotePlace


class RemoteSandbox(HostedSandbox):
    place: RemotePlace

    def __init__(self, site: Site, place: RemotePlace, env: dict[str, str]) -> None:
        super().__init__(site, place, env)
        self.worktree_path = None

    def _connect(self, shells: Shells) -> tuple[Checkout, HostBranch | None]:
        if self.site.worktree is None:
            return super()._connect(shells)
        checkout, limit = Checkout(shells, WORKDIR, PRIVATE_GIT), self.timeouts.commit_collection_ms
        return checkout, LinkedBranch(self.site.worktree, checkout, False, limit, self.site.notices.add)

    async def close(self) -> Closed:
        closed, saved, worktree = Closed(), self.site.saved, self.site.worktree
        try:
            await self._collect(closed)
        except (CodeworkError, OSError) as error:
            if not (isinstance(error, SandboxFailed) and error.details.get("gone")):
                raise self._kept(error) from None
            if saved.phase != "removing":
                await self._report_loss(error.message, closed)
        saved.phase = "removing"
        await save(self.site)
        await self._stop()
        keep = (
            worktree is not None and worktree.is_claimed_by(self.site.spec.key) and worktree.is_checked_out()
        )
        await self._clear_git(worktree_too=not keep)
        if worktree is None:
            await self._keep_scratch(closed)
        elif keep:
            self._private_git_is_spent = not worktree.private_git.exists()
            await self._preserve(worktree, closed)
        await self._finish(closed)
        return closed

    def _kept(self, error: Exception) -> SandboxFailed:
        copy, remove = self.place.rescue_commands()
        return SandboxFailed(
            f"The work in {self.place.describe()} could not be brought back, so it was kept and the sandbox "
            f"is still open. {str(error).rstrip('.')}. Put that right and close again. Or copy the files out "
            f"with `{copy}`, run `{remove}`, and close again.",
            kept=True,
        )

    async def _report_loss(self, reason: str, closed: Closed) -> None:
        closed.notices.append(reason.removesuffix(CLOSE_IT))
        if self.repository is None or not self.repository.host.root.exists():
            return
        host, prefix = self.repository.host, snapshot_refs(self.site.spec.key)
        listed = await host.git.run("for-each-ref", "--format=%(committerdate:unix) %(objectname)", prefix)
        snapshots = [line.split() for line in listed.splitlines()]
        latest = max((int(second) for second, _ in snapshots), default=0)
        for second, commit in snapshots:
            if int(second) == latest and not await host.is_reachable(commit):
                closed.saved_refs.append(await host.keep(commit, self.branch or "HEAD", "snapshot"))
                closed.notices.append(f"The files of its last snapshot are kept at {closed.saved_refs[-1]}.")

    async def _collect(self, closed: Closed) -> None:
        worktree, shells = self.site.worktree, self.context.shells
        limit = self.timeouts.commit_collection_ms
        await self.place.revive()
        async with time_limit(limit, "commitCollectionMs", "Ending its processes"):
            await shells.kill_all()
        if worktree is None:
            await folders.fetch(shells, WORKDIR, Path(self.site.saved.path), with_git=True)
            return
        await self._hold(worktree)
        assert self.repository is not None
        in_step = await self._sync(worktree)
        async with time_limit(limit, "commitCollectionMs", "Looking for changes"):
            survey = await take_survey(self.checkout)
            closed.saved_refs = await self.repository.keep_strays(survey)
        if worktree.note().copies or await holds_work(worktree, survey):
            await self._bring_back(worktree, survey, in_step, closed)

    async def _hold(self, worktree: Worktree) -> None:
        """The claim is in the host's checkout, from which `git clean` may have taken it."""
        spec = self.site.spec
        if not worktree.is_claimed_by(spec.key):
            async with worktree.repository.lock("worktrees"):
                worktree.check_free()
                worktree.set_owner(Owner(spec.key, spec.sandbox_id, str(self.site.folder)))

    async def _sync(self, worktree: Worktree) -> bool:
        """False if the host has all commits, but files in the sandbox keep it from taking the host's."""
        assert self.repository is not None
        try:
            await self.repository.sync()
        except GitFailed:
            inside = await self.checkout.resolve(worktree.ref)
            if inside is None or not await worktree.repository.is_ancestor(inside, worktree.ref):
                raise
            return False
        return True

    async def _bring_back(self, worktree: Worktree, survey: Survey, in_step: bool, closed: Closed) -> None:
        arrived = worktree.state / "files"
        await folders.fetch(self.context.shells, WORKDIR, arrived)
        await self._make_room(worktree, arrived, closed)
        await asyncio.to_thread(_move_contents, arrived, worktree.path)
        git = await worktree.git()
        if in_step:
            await git.run("read-tree", "HEAD")
            await self._hand_over(worktree, survey, closed)
        else:
            await self._leave_behind_branch(worktree, survey, closed)
        await git.attempt("update-index", "-q", "--ignore-submodules", "--refresh")
        if not self._private_git_is_spent:
            await folders.fetch(self.context.shells, PRIVATE_GIT, worktree.private_git)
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
        """On the branch, the files would seem to take back the commits that they never had."""
        assert self.repository is not None
        git, base = await worktree.git(), survey.tips[worktree.ref]
        if staged := await self.checkout.commit_index():
            await self.repository.to_host([staged])
        await git.run("update-ref", "--no-deref", "HEAD", base)
        await git.run("read-tree", staged or base)
        note = worktree.note()
        note.collected, self._private_git_is_spent = not survey.linked_work, not survey.needs_git_folder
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
        path.unlink(missing_ok=True)
        count = len(object_folders(worktree.repository))
        path.write_text("".join(f"{BORROWED_OBJECTS}/{number}\n" for number in range(count)))
