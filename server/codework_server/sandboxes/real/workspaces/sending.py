"""The way into a copied workspace: the branch's history, and the host's files beyond that."""

from __future__ import annotations

from pathlib import Path

from ....git import filtered, lfs
from ....git.carried import is_partial
from ....git.disk import remove_trees
from ....git.private import MIRRORED, write_private_git
from ....git.worktrees import Worktree
from ..history.checkout import Checkout
from ..history.stores import Stores
from ..layout import ENSURE_LFS_FILTER, PRIVATE_GIT, WORKDIR
from ..records import HostSide
from . import folders


class Sender:
    def __init__(self, host: HostSide, checkout: Checkout) -> None:
        self._host = host
        self._checkout = checkout
        self._sent_at_ns = 0

    async def send_branch(self, worktree: Worktree, history: Path) -> None:
        """`history` is from `pack_history`, and is deleted."""
        await folders.send(self._checkout.shells, worktree.private_git, PRIVATE_GIT)
        await self.send_files()
        fill = "update-index -q --refresh" if worktree.is_checked_out() else "read-tree --reset -u HEAD"
        promised = " --promisor" if is_partial(await worktree.settings()) else ""
        script = f"""rm -f "$git_folder/objects/info/alternates"
            git index-pack --stdin{promised} && echo "gitdir: $git_folder" >.git &&
            {{ {ENSURE_LFS_FILTER}; }} && git {fill}"""
        with history.open("rb") as pack:
            await self._checkout.run(script, pack)
        await remove_trees(history.parent)
        if worktree.is_checked_out() and (files := (await filtered.by_filter(worktree)).get("lfs")):
            # The filter has just stored the content of the files that are unchanged.
            pointers = await lfs.pointers_among(worktree.repository.git, files)
            await Stores(worktree.repository, self._checkout, private=True).send(pointers.values())

    async def send_files(self) -> None:
        """Sends the host's files that have changed since the last call."""
        path, stamp = self._host.path, self._host.folder / "sent"
        if folders.contents(path):
            await folders.send(self._checkout.shells, path, WORKDIR, self._sent_at_ns)
        # The filesystem's clock, which is not quite the system's.
        stamp.touch()
        self._sent_at_ns = stamp.stat().st_ctime_ns

    async def pack_history(self, worktree: Worktree) -> Path:
        """Makes sure of a private git folder, and returns a pack of all that it refers to."""
        host, repository = self._host, worktree.repository
        if worktree.private_git.exists():
            # An earlier sandbox left it, as in the middle of a rebase. It may refer to any of these.
            refs = await repository.refs(*MIRRORED, worktree.synced_ref)
        else:
            host.record.new_private_git = True
            await host.save()
            refs = await write_private_git(worktree, [], [])
        tips = list(refs.values())
        if worktree.is_checked_out() and (staged := await (await worktree.git()).ask("write-tree")):
            tips.append(staged)
        folder = host.folder / "history"
        folder.mkdir()
        return await repository.write_pack(tips, [], folder)


async def vacate(worktree: Worktree) -> None:
    """Its files are in the sandbox now, and copies here would go stale as the branch moves."""
    await remove_trees(*folders.contents(worktree.path), worktree.admin / "index", worktree.private_git)
