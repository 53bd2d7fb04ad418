"""The way in: the branch's history, and whatever the host's worktree holds beyond that."""

from __future__ import annotations

import asyncio
from pathlib import Path

from ....git import copies
from ....git.disk import remove_trees
from ....git.private import MIRRORED, write_private_git
from ....git.worktrees import Worktree
from ..creation import Creation
from ..layout import PRIVATE_GIT, WORKDIR
from ..orphans import save
from . import folders


class RemoteCreation(Creation):
    _sent_at_ns = 0

    async def _take_over(self) -> None:
        if self._site.worktree:
            await _vacate(self._site.worktree)
        else:
            await remove_trees(*folders.contents(Path(self._site.saved.path)))

    async def _fill_worktree(self, worktree: Worktree) -> None:
        """Most creates need no files on the host."""
        is_reused = not self._site.saved.new_worktree
        if is_reused or self._hooks.on_host or await _has_submodules(worktree):
            await super()._fill_worktree(worktree)

    async def _start(self) -> None:
        sandbox, worktree = self._sandbox, self._site.worktree
        if worktree is None:
            await super()._start()
            await self._send_files()
            return
        # Both take a while, and neither needs the other.
        packing = asyncio.create_task(self._pack_history(worktree))
        try:
            await super()._start()
            history = await packing
        finally:
            packing.cancel()
            await asyncio.gather(packing, return_exceptions=True)
        await folders.send(sandbox.context.shells, worktree.private_git, PRIVATE_GIT)
        await self._send_files()
        fill = "update-index -q --refresh" if worktree.is_checked_out() else "read-tree --reset -u HEAD"
        script = f"""rm -f "$git_folder/objects/info/alternates"
            git index-pack --stdin && echo "gitdir: $git_folder" >.git && git {fill}"""
        with history.open("rb") as pack:
            await sandbox.checkout.run(script, pack)
        await remove_trees(history.parent)
        if self._snapshot and sandbox.repository:
            await sandbox.repository.to_sandbox(self._snapshot)

    async def _record_base(self) -> None:
        if self._hooks.on_host:
            await self._send_files()  # Those that host.onSandboxReady wrote.
        await super()._record_base()

    async def _send_files(self) -> None:
        """Those that have changed since the last time."""
        path, stamp = Path(self._site.saved.path), self._site.folder / "sent"
        if folders.contents(path):
            await folders.send(self._sandbox.context.shells, path, WORKDIR, self._sent_at_ns)
        # The filesystem's clock, which is not quite the system's.
        stamp.touch()
        self._sent_at_ns = stamp.stat().st_ctime_ns

    async def _pack_history(self, worktree: Worktree) -> Path:
        """Makes sure of a private git folder, and returns a pack of all that it refers to."""
        site, repository = self._site, worktree.repository
        if worktree.private_git.exists():
            # An earlier sandbox left it, as in the middle of a rebase. It may refer to any of these.
            refs = await repository.refs(*MIRRORED, worktree.synced_ref)
        else:
            site.saved.new_private_git = True
            await save(site)
            related = (await repository.current_branch(), site.spec.params.base_branch)
            mirrored = [worktree.ref, "refs/tags/"]
            mirrored += [f"refs/{kind}/{name}" for name in related if name for kind in ("heads", "remotes")]
            refs = await write_private_git(worktree, [], [], mirrored)
        tips = list(refs.values())
        if worktree.is_checked_out() and (staged := await (await worktree.git()).ask("write-tree")):
            tips.append(staged)
        folder = site.folder / "history"
        folder.mkdir()
        return await repository.write_pack(tips, [], folder)


async def _has_submodules(worktree: Worktree) -> bool:
    return await worktree.repository.git.ask("cat-file", "-e", f"{worktree.ref}:.gitmodules") is not None


async def _vacate(worktree: Worktree) -> None:
    """Its files are in the sandbox now, and copies here would go stale as the branch moves."""
    note = worktree.note()
    if note.copies:
        # A copied file that was edited is work, though git ignores it. Any that is still noted comes back.
        edited = await asyncio.to_thread(copies.edited, worktree.path, note.copies)
        note.copies = {
            path: copy
            for path, copy in note.copies.items()
            if any(copies.is_copied(each, {path: copy}) for each in edited)
        }
        worktree.write_note(note)
    await remove_trees(*folders.contents(worktree.path), worktree.admin / "index", worktree.private_git)
