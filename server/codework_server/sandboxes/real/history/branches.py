"""A sandbox's branch on the host: its own when it runs there, else kept in step by moving packs.

Moving commits needs only the transport. A pack is a bundle's content, which git can check strictly.
"""

from __future__ import annotations

import asyncio
from collections.abc import Callable, Sequence

from codework_protocol.errors import GitFailed
from codework_protocol.runs import Commit

from ....git import doubts
from ....git.command import time_limit
from ....git.private import write_private_git
from ....git.repository import HostRepository
from ....git.worktrees import Worktree
from ..shell.scripts import quote
from .checkout import Checkout
from .mirror import Mirror
from .stores import PUBLISHED, Stores
from .survey import Survey

FOLLOW_IN_INDEX = """{ git update-index -z --index-info &&
    { [[ $(git config --bool core.sparseCheckout) != true ]] || git sparse-checkout reapply; }; }"""
"""A changed entry loses the mark that it is outside a sparse checkout, and would look deleted."""


class HostBranch:
    """For a sandbox that works in the host repository itself. With no `branch`, whatever is checked out."""

    has_private_git = False

    def __init__(
        self, host: HostRepository, checkout: Checkout, branch: str | None, notify: Callable[[str], None]
    ) -> None:
        self.host = host
        self.checkout = checkout
        self.branch = branch
        self.root = str(host.root)
        self.ref = f"refs/heads/{branch}" if branch else "HEAD"
        self.stores = Stores(host, checkout, self.has_private_git)
        self._notify = notify
        self._stamp: object = None
        self._examined: list[str] = []

    async def host_branch(self) -> str | None:
        return await self.host.default_branch()

    async def sync(self) -> str:
        stamp = self.host.ref_stamp(self.ref)
        tip = await self.host.resolve(self.ref) or ""
        # A worktree's submodules are repositories of their own, even on the host.
        if self.branch and tip and [tip] != self._examined:
            await self._examine(tip, [f"--exclude={self.branch}", *PUBLISHED, *self._examined])
        self._stamp, self._examined = stamp, [tip] if tip else []
        return tip

    async def _examine(self, tip: str, beyond: Sequence[str]) -> None:
        """Brings home what the new commits refer to, and tells of what cannot come."""
        if found := await self.stores.collect([tip], beyond, judge=self.has_private_git):
            await doubts.note(self.host, found)
            for text in doubts.explain(found):
                self._notify(f"{text} The branch is not merged unless you insist.")

    async def before_exec(self) -> None:
        """Makes the host's commits visible inside."""

    async def after_exec(self, report: str) -> None:
        """Brings new commits to the host."""
        if self.branch and self._stamp != self.host.ref_stamp(self.ref):
            await self.sync()

    async def commits(self, since: str, until: str) -> list[Commit]:
        return await self.host.commits(since, until)

    async def rewind(self, commit: str) -> None:
        tip, target = await self.sync(), await self.host.resolve(commit)
        if target is None:
            raise GitFailed(f"There is no commit {commit!r} to rewind to.")
        if target != tip:
            await self.host.keep(tip, self.branch or "HEAD", "undone")
            await self._move_back(tip, target)

    async def come_back(self, detached: bool) -> None:
        """Points HEAD at the branch again, and gives up any rebase. The files and the index stay."""
        if detached and (head := await self.checkout.resolve("HEAD")):
            await self.to_host([head])
            await self._keep({"HEAD": head})
        await self.checkout.run(f"git rebase --quit; git symbolic-ref HEAD {quote(self.ref)}")

    async def _move_back(self, tip: str, target: str) -> None:
        await self.host.update_refs(f"update {self.ref} {target} {tip}", why="rewind")
        await self._follow_in_index(tip, target)

    async def _follow_in_index(self, old: str, new: str) -> None:
        script = f"""[[ {quote(self.ref)} != HEAD && $(git symbolic-ref -q HEAD) != {quote(self.ref)} ]] ||
            {FOLLOW_IN_INDEX}"""
        await self.checkout.run(script, await self.host.index_changes(old, new))

    async def to_host(self, commits: Sequence[str]) -> None:
        """Makes sure that the host has these commits from inside."""

    async def to_sandbox(self, commit: str) -> None:
        """Makes sure that git inside has this commit of the host's."""

    async def keep_strays(self, survey: Survey) -> list[str]:
        """Saves the commits that would be lost with the sandbox, and returns their refs."""
        return await self._keep(
            {name: survey.tips[name] for name in {"HEAD", "autostash"} & set(survey.tips)}
        )

    async def _keep(self, tips: dict[str, str]) -> list[str]:
        kept: dict[str, str] = {}
        for name, commit in tips.items():
            if commit not in kept and (
                name.startswith("refs/tags/") or not await self.host.is_reachable(commit)
            ):
                kept[commit] = await self.host.keep(commit, self.branch or "HEAD", name.removeprefix("refs/"))
        return list(kept.values())


class LinkedBranch(HostBranch):
    """For a sandbox with a git folder of its own.

    `shared` says that the sandbox works on the worktree's files and borrows the host's objects.
    """

    has_private_git = True

    def __init__(
        self,
        worktree: Worktree,
        checkout: Checkout,
        shared: bool,
        timeout_ms: int,
        notify: Callable[[str], None],
    ) -> None:
        super().__init__(worktree.repository, checkout, worktree.branch, notify)
        self._worktree = worktree
        self._shared = shared
        self._timeout_ms = timeout_ms
        self._turn = asyncio.Lock()
        self._synced: str | None = None
        self._known: list[str] = []
        self._head = self.ref
        self._mirror = Mirror(worktree, checkout, shared, notify)
        checkout.shells.setup += f"cw_after() {{ cw_ref {quote(checkout.git_folder)} {quote(self.ref)}; }}\n"

    async def write_git_folder(self, borrowed: Sequence[str], hidden: Sequence[str]) -> None:
        """See `write_private_git`. Both sides then agree, so the first exec has nothing to bring in."""
        stamp, stamps = self.host.ref_stamp(self.ref), self._mirror.take_stamps()
        refs = await write_private_git(self._worktree, borrowed, hidden)
        self._synced, self._stamp = refs[self.ref], stamp
        self._mirror.note_current(stamps)

    async def before_exec(self) -> None:
        if self._stamp != self.host.ref_stamp(self.ref):
            await self.sync()
        if self._mirror.is_stale():
            async with self._turn:
                moved = await self._mirror.refresh()
                # LFS content for every branch could be far too much.
                if (
                    moved
                    and not self._shared
                    and (change := moved.get(f"refs/heads/{await self.host_branch()}"))
                ):
                    await self.stores.send_for(change[1], [change[0]] if change[0] else await self._agreed())

    async def after_exec(self, report: str) -> None:
        tip, _, head = report.partition(" ref: ")
        if head and head not in (self.ref, self._head):
            other = head.removeprefix("refs/heads/")
            self._notify(
                f"Git in the sandbox has left the branch {self.branch} for {other}. "
                "Commits made there reach the host only at close, under refs/codework/kept/."
            )
        self._head = head or self._head
        if tip != self._synced:
            await self.sync()

    async def sync(self) -> str:
        async with self._turn, time_limit(self._timeout_ms, "commitCollectionMs", "Collecting commits"):
            inside = await self.checkout.resolve(self.ref)
            stamp, self._stamp = self._stamp, self.host.ref_stamp(self.ref)
            if inside is not None and inside == self._synced and stamp == self._stamp:
                return inside
            try:
                return await self._reconcile(inside)
            except BaseException:
                self._stamp = None
                raise

    async def _reconcile(self, inside: str | None) -> str:
        refs = await self.host.refs(self.ref, self._worktree.synced_ref)
        tip, self._synced = refs.get(self.ref), refs.get(self._worktree.synced_ref)
        if inside is None:
            return tip or ""
        if inside != self._synced or tip is None:
            tip = await self._push(inside, tip)
        if tip != inside:
            await self._pull(inside, tip, files=not self._shared)
        return tip

    async def _push(self, inside: str, tip: str | None) -> str:
        """Returns where the host's branch is afterwards."""
        agreed = await self._agreed()
        await self.checkout.send_commits(self.host, [inside], [*self._known, *agreed])
        await self._examine(inside, [*PUBLISHED, *agreed])
        self._known = [inside]
        new = inside if tip is None else await self._combine(inside, tip)
        if self._shared and tip is not None and new != tip:
            await self._worktree.follow_branch(tip, new)
        await self.host.update_refs(
            f"update {self.ref} {new} {tip or '0' * len(new)}",
            f"update {self._worktree.synced_ref} {inside}",
            why="commits from the sandbox",
        )
        self._synced = inside
        return new

    async def _combine(self, inside: str, tip: str) -> str:
        branch = self._worktree.branch
        if await self.host.is_ancestor(tip, inside):
            return inside
        if tip == self._synced:
            await self.host.keep(tip, branch, "replaced")
            return inside
        if await self.host.is_ancestor(inside, tip):
            return tip
        try:
            merged = await self.host.merge_trees(inside, tip)
            if isinstance(merged, str):
                merged = await self.host.commit(
                    merged, [inside, tip], f"Merge the host's commits on {branch}"
                )
        except GitFailed:
            merged = []
        if isinstance(merged, str):
            self._notify(
                f"The branch {branch} moved both on the host and in the sandbox; the two were merged."
            )
            return merged
        ref = await self.host.keep(tip, branch, "host")
        self._notify(
            f"The branch {branch} moved on the host and in the sandbox, and the two do not merge. "
            f"It now has the sandbox's commits. The host's are kept: merge them with `git merge {ref}`."
        )
        return inside

    async def _pull(self, inside: str, tip: str, files: bool) -> None:
        await self.to_sandbox(tip)
        on_branch = f"[[ $(git symbolic-ref -q HEAD) == {quote(self.ref)} ]]"
        follow = FOLLOW_IN_INDEX
        if files:
            follow = f"{{ git update-index -q --refresh; git read-tree -m -u {inside} {tip}; }}"
        script = f"""if {on_branch}; then {follow} || exit; fi
            git update-ref -m 'codework: commits from the host' {quote(self.ref)} {tip} {inside}"""
        await self.checkout.run(script, b"" if files else await self.host.index_changes(inside, tip))
        await self.host.update_refs(f"update {self._worktree.synced_ref} {tip}")
        self._synced = tip

    async def _move_back(self, tip: str, target: str) -> None:
        async with self._turn:
            await self.host.update_refs(f"update {self.ref} {target} {tip}", why="rewind")
            if self._shared:
                await self._worktree.follow_branch(tip, target)
            await self._pull(tip, target, files=False)

    async def _agreed(self) -> list[str]:
        """A commit that both sides have, if there is one."""
        commit = self._synced or await self.host.resolve(self._worktree.synced_ref)
        return [commit] if commit else []

    async def to_host(self, commits: Sequence[str]) -> None:
        known = [*self._known, *await self._agreed()]
        await self.checkout.send_commits(self.host, commits, known)
        await self.stores.collect(commits, [*PUBLISHED, *known], judge=False)
        self._known = list(commits[-1:])

    async def to_sandbox(self, commit: str) -> None:
        if not (self._shared or await self.checkout.resolve(commit)):
            await self.checkout.receive_commits(self.host, [commit], await self._agreed())
        await self.stores.send_for(commit, await self._agreed())

    async def keep_strays(self, survey: Survey) -> list[str]:
        ours = {name: commit for name, commit in survey.tips.items() if not name.startswith("refs/remotes/")}
        ours.pop("refs/stash", None)
        on_host = await self.host.refs("refs/heads/", "refs/tags/")
        tips = set(on_host.values())
        if not tips.issuperset(ours.values()):
            lent = await self.host.git.ask("rev-parse", f"{self._worktree.lent_ref}^@")
            tips.update((lent or "").split())
        strays = {
            name: commit
            for name, commit in reversed(ours.items())
            if commit not in tips or (name.startswith("refs/tags/") and name not in on_host)
        }
        if strays:
            await self.to_host(list(strays.values()))
        return await self._keep(strays)
