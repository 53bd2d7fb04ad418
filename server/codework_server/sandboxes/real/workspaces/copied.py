"""Programs work on a copy, since they cannot see the host's files: in a pod, or on another machine.

The branch goes in at create, commits come back as they are made, and uncommitted work comes back at close.
Meanwhile the host's worktree is empty. It only holds the branch, so that nothing else checks that out.
"""

from __future__ import annotations

import asyncio
import os

from codework_protocol.errors import CodeworkError, SandboxFailed
from codework_protocol.sandboxes import Closed

from ....git import filtered
from ....git.carried import is_partial
from ....git.disk import remove_trees
from ..history.branches import LinkedBranch
from ..history.checkout import Checkout
from ..history.snapshots import snapshot_refs
from ..layout import (
    GIT_CONFIG,
    HOME_SETUP,
    LFS_FILTER,
    LFS_FILTER_TEXT,
    PRIVATE_GIT,
    SPARE_HOME,
    STATE,
    WORKDIR,
    git_config,
)
from ..records import HostSide, Phase
from ..runtimes.interface import CLOSE_IT, Runtime
from ..shell.scripts import quote
from ..shell.shells import Shells
from ..shell.transport import is_gone
from . import folders
from .fetching import Fetcher
from .host_files import HostFiles
from .interface import Workspace
from .sending import Sender, vacate
from .sent_copies import note_as_sent


class CopiedWorkspace(Workspace):
    is_on_host = False
    workdir = WORKDIR
    state_folder = STATE

    def __init__(self, host: HostSide, runtime: Runtime) -> None:
        self._host = host
        self._runtime = runtime
        self.host_files = HostFiles(host, runtime)
        self.shells = Shells(runtime.transport, host.spec.key, HOME_SETUP)
        self.has_private_git = host.worktree is not None
        self.checkout = Checkout(self.shells, WORKDIR, PRIVATE_GIT if host.worktree else f"{STATE}/snapshots")
        self.branch = None
        if host.worktree:
            limit = host.timeouts.commit_collection_ms
            self.branch = LinkedBranch(host.worktree, self.checkout, False, limit, host.notices.add)
        self._sender = Sender(host, self.checkout)

    async def needs_host_files(self) -> bool:
        """Copies, submodules, LFS files and the files that a partial clone lacks are filled on the host."""
        worktree = self._host.worktree
        assert worktree is not None
        return (
            bool(self._host.spec.params.copy_to_worktree)
            or is_partial(await worktree.settings())
            or await worktree.repository.git.ask("cat-file", "-e", f"{worktree.ref}:.gitmodules") is not None
            or await filtered.may_have_any(worktree)
        )

    async def start(self, fork_point: str | None) -> None:
        worktree = self._host.worktree
        if worktree is None:
            await self._start_runtime()
            await self._sender.send_files()
            return
        # Both take a while, and neither needs the other.
        packing = asyncio.create_task(self._sender.pack_history(worktree))
        try:
            await self._start_runtime()
            history = await packing
        finally:
            packing.cancel()
            await asyncio.gather(packing, return_exceptions=True)
        await self._sender.send_branch(worktree, history)
        if fork_point and self.branch:
            await self.branch.to_sandbox(fork_point)

    async def _start_runtime(self) -> None:
        await self._runtime.start(self.shells)
        script = f"""mkdir -p {SPARE_HOME} && cat >{GIT_CONFIG} &&
            printf %s {quote(LFS_FILTER_TEXT.decode())} >{LFS_FILTER}"""
        await self.shells.require("write to the sandbox", script, os.fsencode(await git_config(self._host)))

    async def take_host_changes(self) -> None:
        await self._sender.send_files()

    async def finish_create(self) -> None:
        if self._host.worktree:
            await note_as_sent(self._host.worktree, self.checkout)
            await vacate(self._host.worktree)
        else:
            await remove_trees(*folders.contents(self._host.path))

    async def collect(self, closed: Closed) -> bool:
        host, worktree = self._host, self._host.worktree
        try:
            await self._fetch_work(closed)
        except (CodeworkError, OSError) as error:
            if not is_gone(error):
                raise self._kept(error) from None
            if host.record.phase is not Phase.REMOVING:
                await self._report_loss(str(error), closed)
        host.record.phase = Phase.REMOVING
        await host.save()
        if worktree is None:
            return False
        self.host_files.private_git_is_spent = not worktree.private_git.exists()
        return worktree.is_claimed_by(host.spec.key) and worktree.is_checked_out()

    async def _fetch_work(self, closed: Closed) -> None:
        host = self._host
        await self._runtime.revive()
        await self._runtime.end_programs(self.shells)
        if host.worktree and self.branch:
            await Fetcher(host, host.worktree, self.branch, self.host_files).fetch(closed)
        else:
            await folders.fetch(self.shells, WORKDIR, host.path, with_git=True)

    def _kept(self, error: Exception) -> SandboxFailed:
        rescue = self._runtime.rescue()
        message = (
            f"The work in {rescue.where if rescue else 'the sandbox'} could not be brought back, so it was "
            f"kept and the sandbox is still open. {str(error).rstrip('.')}. Put that right and close again."
        )
        if rescue:
            message += (
                f" Or copy the files out with `{rescue.copy_command}`, run `{rescue.remove_command}`, "
                "and close again."
            )
        return SandboxFailed(message, kept=True)

    async def _report_loss(self, reason: str, closed: Closed) -> None:
        closed.notices.append(reason.removesuffix(CLOSE_IT))
        if self.branch is None or not self.branch.host.root.exists():
            return
        repository, prefix = self.branch.host, snapshot_refs(self._host.spec.key)
        listed = await repository.git.run(
            "for-each-ref", "--format=%(committerdate:unix) %(objectname)", prefix
        )
        snapshots = [line.split() for line in listed.splitlines()]
        latest = max((int(second) for second, _ in snapshots), default=0)
        for second, commit in snapshots:
            if int(second) == latest and not await repository.is_reachable(commit):
                closed.saved_refs.append(
                    await repository.keep(commit, self.branch.branch or "HEAD", "snapshot")
                )
                closed.notices.append(f"The files of its last snapshot are kept at {closed.saved_refs[-1]}.")
