"""Programs work on the host's own files: through mounts or, with no isolation, at the same paths."""

from __future__ import annotations

import asyncio

from codework_protocol.errors import GitFailed, ImageUnavailable, SandboxFailed, TimedOut
from codework_protocol.sandboxes import Closed

from ....git.command import time_limit
from ....git.salvage import keep_staged
from ....git.worktrees import Worktree
from ..history.branches import HostBranch, LinkedBranch
from ..history.checkout import Checkout
from ..history.survey import holds_work, take_survey
from ..layout import ENSURE_LFS_FILTER, HOME_SETUP, PRIVATE_GIT, STATE, WORKDIR
from ..mounts import object_mounts, write_mounted_files
from ..records import HostSide, Phase
from ..runtimes.interface import Runtime, Sharing
from ..shell.shells import Shells
from .host_files import HostFiles
from .interface import Workspace

INSPECTION_FAILURES = (GitFailed, TimedOut, SandboxFailed, ImageUnavailable, OSError)


class MountedWorkspace(Workspace):
    is_on_host = True

    def __init__(self, host: HostSide, runtime: Runtime) -> None:
        self._host = host
        self._runtime = runtime
        self._mounts = mounts = runtime.sharing is Sharing.MOUNTS
        self.host_files = HostFiles(host, runtime)
        self.shells = Shells(runtime.transport, host.spec.key, HOME_SETUP if mounts else "")
        self.workdir = WORKDIR if mounts else host.record.path
        self.state_folder = STATE if mounts else str(host.folder / "state")
        self.has_private_git = mounts and host.worktree is not None
        self.checkout, self.branch = self._connect_git()

    def _connect_git(self) -> tuple[Checkout, HostBranch | None]:
        host, record = self._host, self._host.record
        if host.worktree and self.has_private_git:
            checkout, limit = Checkout(self.shells, WORKDIR, PRIVATE_GIT), host.timeouts.commit_collection_ms
            return checkout, LinkedBranch(host.worktree, checkout, True, limit, host.notices.add)
        if repository := record.repository():
            top = self.workdir if host.worktree else str(repository.root)
            checkout = Checkout(self.shells, top, record.git_folder)
            return checkout, HostBranch(repository, checkout, record.branch, host.notices.add)
        return Checkout(self.shells, self.workdir, f"{self.state_folder}/snapshots"), None

    def claimed(self) -> None:
        if not self.has_private_git:
            self.checkout.git_folder = self._host.record.git_folder

    async def start(self, fork_point: str | None) -> None:
        if self._mounts:
            await write_mounted_files(self._host, self._runtime.callers_mounts)
            if self._host.worktree:
                await self._write_private_git(self._host.worktree)
        await self._runtime.start(self.shells)
        if self.has_private_git and self._host.record.lfs_objects:
            await self.checkout.run(ENSURE_LFS_FILTER)

    async def _write_private_git(self, worktree: Worktree) -> None:
        host = self._host
        host.record.new_private_git = not worktree.private_git.exists()
        if host.record.new_private_git and not host.record.new_worktree:
            await host.save()
        note = worktree.note()
        note.collected = False
        worktree.write_note(note)
        if host.record.new_private_git:
            targets = [each.sandbox_path for each in self._runtime.callers_mounts]
            mounted = [each.removeprefix(WORKDIR) for each in targets if each.startswith(f"{WORKDIR}/")]
            assert isinstance(self.branch, LinkedBranch)
            await self.branch.write_git_folder(
                [each.sandbox_path for each in object_mounts(worktree)], mounted
            )

    async def finish_create(self) -> None:
        record, worktree = self._host.record, self._host.worktree
        if worktree and record.new_private_git and not record.new_worktree:
            # What was staged is the sandbox's now. Whatever the host's index gains is then the user's.
            await (await worktree.git()).run("read-tree", "--reset", "-i", "HEAD")

    async def collect(self, closed: Closed) -> bool:
        record, worktree = self._host.record, self._host.worktree
        keep = False
        if worktree and worktree.is_claimed_by(self._host.spec.key):
            # The files are judged afresh unless they are gone: someone may have edited them since a crash.
            half_removed = record.phase is Phase.REMOVING and not worktree.path.exists()
            keep = not half_removed and await self._must_keep(worktree, closed)
            record.phase = Phase.READY if keep else Phase.REMOVING
            await self._host.save()
        elif (
            worktree and record.phase is Phase.READY and worktree.path.exists() and not worktree.live_holder()
        ):
            closed.preserved_worktree_path = str(worktree.path)  # By a close that a crash then cut short.
        return keep

    async def _must_keep(self, worktree: Worktree, closed: Closed) -> bool:
        """Brings every commit to the host, and says whether the worktree holds work. In doubt it does."""
        if self.has_private_git and not worktree.private_git.exists() and worktree.note().collected:
            # A close had handed all over, and a crash then cut it short.
            self.host_files.private_git_is_spent = True
            return True
        try:
            await self._runtime.revive()
            await self._runtime.end_programs(self.shells)
            assert self.branch is not None
            await self.branch.sync()
            async with time_limit(
                self._host.timeouts.commit_collection_ms, "commitCollectionMs", "Looking for changes"
            ):
                survey = await take_survey(self.checkout, files=worktree.path.exists())
                closed.saved_refs = await self.branch.keep_strays(survey)
                if not worktree.path.exists():
                    closed.notices.append(f"The worktree {worktree.path} had been deleted.")
                    return False
                if not self.has_private_git:
                    return await holds_work(worktree, survey)
                # Someone may have used the host's git in the worktree, which has its own HEAD and index.
                at_rest, staged = await asyncio.gather(worktree.is_at_rest(), worktree.has_staged_changes())
                if at_rest and staged:
                    await self._keep_hosts_index(worktree, closed)
                if at_rest and not await holds_work(worktree, survey):
                    return False
                await self.host_files.hand_over(worktree, self.branch, survey, closed)
        except INSPECTION_FAILURES as error:
            closed.notices.append(
                f"The sandbox could not be inspected, so all of it was kept: {error} To collect what it "
                f"holds, create a sandbox on the branch {worktree.branch} again, and close it."
            )
        return True

    async def _keep_hosts_index(self, worktree: Worktree, closed: Closed) -> None:
        """Keeps what is staged there, unless an interrupted close copied it from the sandbox's index."""
        tree = await (await worktree.git()).run("write-tree")
        if tree != await self.checkout.staged_tree():
            closed.saved_refs.append(await keep_staged(worktree, tree))
