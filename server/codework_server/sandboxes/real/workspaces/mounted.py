"""A sandbox whose files are in a folder on the host, and its end: closed, or undone if half made."""

from __future__ import annotations

import asyncio
import os
from collections.abc import Mapping
from pathlib import Path

from codework_protocol.errors import GitFailed, ImageUnavailable, SandboxFailed, TimedOut
from codework_protocol.sandboxes import Closed, Timeouts

from ....git import copies
from ....git.command import time_limit
from ....git.disk import is_plainly_below, remove_trees
from ....git.salvage import keep_staged
from ....git.worktrees import Worktree
from ...interface import Status
from ..history.branches import HostBranch, LinkedBranch
from ..history.checkout import Checkout
from ..history.snapshots import snapshot_refs
from ..history.survey import Survey, holds_work, take_survey
from ..hooks import host_hook_shells
from ..orphans import save
from ..runtimes.interface import Place, Site
from ..sandbox import RealSandbox
from ..shell.commands import Context
from ..shell.shells import Shells

INSPECTION_FAILURES = (GitFailed, TimedOut, SandboxFailed, ImageUnavailable, OSError)


class HostedSandbox(RealSandbox):
    def __init__(self, site: Site, place: Place, env: Mapping[str, str]) -> None:
        self.site = site
        self.place = place
        self._private_git_is_spent = False
        self.timeouts = site.spec.params.timeouts or Timeouts()
        shells = Shells(place.transport, site.spec.key, place.shell_setup)
        context = Context(shells, place.workdir, env, place.state_folder)
        super().__init__(site.spec, context, *self._connect(shells), site.notices)
        self.worktree_path = None if site.saved.kind == "folder" else site.saved.path

    def _connect(self, shells: Shells) -> tuple[Checkout, HostBranch | None]:
        saved, worktree, place = self.site.saved, self.site.worktree, self.place
        if worktree and place.private_git:
            checkout = Checkout(shells, place.workdir, place.private_git)
            limit = self.timeouts.commit_collection_ms
            return checkout, LinkedBranch(worktree, checkout, True, limit, self.site.notices.add)
        if repository := saved.repository():
            checkout = Checkout(shells, place.workdir if worktree else str(repository.root), saved.git_folder)
            return checkout, HostBranch(repository, checkout, saved.branch)
        return Checkout(shells, place.workdir, f"{place.state_folder}/snapshots"), None

    def status(self) -> Status:
        return self.place.status()

    async def check(self) -> None:
        await self.place.check()
        if self.status().state != "running":
            await self.context.shells.drop_idle()

    async def close(self) -> Closed:
        closed, saved, worktree = Closed(), self.site.saved, self.site.worktree
        keep = False
        if worktree and worktree.is_claimed_by(self.site.spec.key):
            # The files are judged afresh unless they are gone: someone may have edited them since a crash.
            half_removed = saved.phase == "removing" and not worktree.path.exists()
            keep = not half_removed and await self._must_keep(worktree, closed)
            saved.phase = "ready" if keep else "removing"
            await save(self.site)
        elif worktree and saved.phase == "ready" and worktree.path.exists() and not worktree.live_owner():
            closed.preserved_worktree_path = str(worktree.path)  # By a close that a crash then cut short.
        # The engine takes a while, and nothing runs any more that could mind its files going.
        for failure in await asyncio.gather(self._stop(), self._clear_git(not keep), return_exceptions=True):
            if failure:
                raise failure
        if worktree and keep:
            await self._preserve(worktree, closed)
        elif saved.kind == "scratch":
            await self._keep_scratch(closed)
        await self._finish(closed)
        return closed

    async def undo(self) -> Closed:
        """Takes back what a create made. A worktree that it reused stays."""
        closed, saved, worktree = Closed(), self.site.saved, self.site.worktree
        if saved.phase != "creating" and worktree and not saved.new_worktree:
            return await self.close()  # The work that was in it may have moved into the sandbox by now.
        if self.site.spec.params.hooks:
            hook_shells = host_hook_shells(self.site.spec.key)
            await hook_shells.kill_all()
            await hook_shells.close()
        await self._stop()
        if saved.kind == "scratch":
            await remove_trees(Path(saved.path))
        if worktree and not saved.new_worktree and worktree.is_claimed_by(self.site.spec.key):
            await self._undo_reuse(worktree)
            await self._preserve(worktree, closed)
        await self._clear_git(worktree_too=True)
        await self._finish(closed)
        if worktree and saved.new_branch_at:
            async with worktree.repository.lock("worktrees"):
                if worktree.live_owner() is None and not worktree.path.exists():
                    await worktree.repository.git.attempt(
                        "update-ref", "-d", worktree.ref, saved.new_branch_at
                    )
        return closed

    async def _undo_reuse(self, worktree: Worktree) -> None:
        saved, note = self.site.saved, worktree.note()
        for path in saved.new_copies:
            copy = note.copies.get(path)
            if copy and not await asyncio.to_thread(copies.edited, worktree.path, {path: copy}):
                if is_plainly_below(worktree.path, path):
                    await remove_trees(worktree.path / path)
                del note.copies[path]
        if saved.new_private_git:
            await worktree.drop_private_git()
            note.collected = True
        worktree.write_note(note)

    async def _stop(self) -> None:
        """Ends all that runs in it."""
        if not self.place.transport.isolated:
            await self.context.shells.kill_all()
        await self.context.shells.close()
        await self.place.remove()

    async def _must_keep(self, worktree: Worktree, closed: Closed) -> bool:
        """Brings every commit to the host, and says whether the worktree holds work. In doubt it does."""
        if self.place.private_git and not worktree.private_git.exists() and worktree.note().collected:
            self._private_git_is_spent = True  # A close had handed all over, and a crash then cut it short.
            return True
        try:
            await self.place.revive()
            await self.context.shells.kill_all()
            assert self.repository is not None
            await self.repository.sync()
            async with time_limit(
                self.timeouts.commit_collection_ms, "commitCollectionMs", "Looking for changes"
            ):
                survey = await take_survey(self.checkout, files=worktree.path.exists())
                closed.saved_refs = await self.repository.keep_strays(survey)
                if not worktree.path.exists():
                    closed.notices.append(f"The worktree {worktree.path} had been deleted.")
                    return False
                if not self.place.private_git:
                    return await holds_work(worktree, survey)
                # Someone may have used the host's git in the worktree, which has its own HEAD and index.
                at_rest, staged = await asyncio.gather(worktree.is_at_rest(), worktree.has_staged_changes())
                if at_rest and staged:
                    await self._keep_hosts_index(worktree, closed)
                if at_rest and not await holds_work(worktree, survey):
                    return False
                await self._hand_over(worktree, survey, closed)
        except INSPECTION_FAILURES as error:
            closed.notices.append(
                f"The sandbox could not be inspected, so all of it was kept: {error} To collect what it "
                f"holds, create a sandbox on the branch {worktree.branch} again, and close it."
            )
        return True

    async def _keep_hosts_index(self, worktree: Worktree, closed: Closed) -> None:
        """Unless it is the sandbox's own, which a close that was cut short has handed over."""
        tree = await (await worktree.git()).run("write-tree")
        if tree != await self.checkout.staged_tree():
            closed.saved_refs.append(await keep_staged(worktree, tree))

    async def _hand_over(self, worktree: Worktree, survey: Survey, closed: Closed) -> None:
        """Gives the host's git what is staged. The private git folder stays only if it holds more."""
        assert self.repository is not None
        staged = await self.checkout.commit_index()
        at_rest = survey.head_ref == worktree.ref and not survey.unfinished and await worktree.is_at_rest()
        if staged:
            await self.repository.to_host([staged])
        if staged and at_rest:
            await (await worktree.git()).run("read-tree", staged)
        elif staged and any(status[0] not in " ?" for status, _ in survey.changes):
            closed.saved_refs.append(await worktree.repository.keep(staged, worktree.branch, "staged"))
        note = worktree.note()
        note.collected = not survey.linked_work
        worktree.write_note(note)
        self._private_git_is_spent = bool(staged) and at_rest and not survey.needs_git_folder
        if not self._private_git_is_spent:
            closed.notices.append(
                "Git in the sandbox was in a state that the host's cannot take over, such as half a rebase. "
                f"The next container on the branch {worktree.branch} goes on from there."
            )

    async def _preserve(self, worktree: Worktree, closed: Closed) -> None:
        await self.place.hand_back()
        if self._private_git_is_spent:
            await worktree.drop_private_git()
        worktree.set_owner(None)
        closed.preserved_worktree_path = str(worktree.path) if worktree.path.exists() else None

    async def _keep_scratch(self, closed: Closed) -> None:
        if not _remove_if_empty(self.site.saved.path):
            await self.place.hand_back()
            closed.preserved_worktree_path = self.site.saved.path

    async def _finish(self, closed: Closed) -> None:
        site = self.site
        trash = [site.worktree.trash(site.spec.key)] if site.worktree else []
        if complaint := await remove_trees(*trash, site.folder):
            closed.notices.append(f"Some files could not be removed: {complaint}")
        closed.notices += self.notices.take()

    async def _clear_git(self, worktree_too: bool) -> None:
        """A worktree goes only if this sandbox still has the claim."""
        worktree, key = self.site.worktree, self.site.spec.key
        if worktree_too and worktree and worktree.is_claimed_by(key):
            async with worktree.repository.lock("worktrees"):
                await worktree.discard(key)
        if self.repository and self.repository.host.root.exists():
            refs = await self.repository.host.refs(snapshot_refs(self.site.spec.key))
            await self.repository.host.update_refs(*(f"delete {ref}" for ref in refs))


def _remove_if_empty(path: str) -> bool:
    try:
        os.rmdir(path)
    except FileNotFoundError:
        pass
    except OSError:
        return False
    return True
