"""Makes, finds, lists and deletes mirrors. Each user has their own, so none sees another's branches.

mirrors/USER/KEY/NAME/    a repository; KEY stands for its URL or for a caller's checkout
mirrors/USER/draft.*/     one that is being made or deleted
"""

from __future__ import annotations

import logging
import os
import re
import time
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from pathlib import Path

from msgspec.structs import replace

from codework_protocol.errors import Forbidden, GitFailed, InvalidParams, SandboxBusy, StorageFailed
from codework_protocol.mirrors import MirrorInfo
from codework_protocol.sandboxes import CreateSandbox

from ..config import Policy
from ..git.disk import locked, remove_trees, size_on_disk
from ..git.mirror import Diverged, Mirror
from ..git.repository import safe_name
from ..git.submodule_store import Submodule, SubmoduleStore
from ..git.target import Blocked
from ..git.worktrees import Worktree, state_folders
from ..principal import current
from .transfers import KEPT_SECONDS, Transfers, remove_unused, storing
from .urls import GitUrl, allowed_url, submodule_url

FILE_SETS_KEPT_SECONDS = 7 * 24 * 3600
"""Since the last use."""

log = logging.getLogger(__name__)


def mirrors_folder(home: Path, user: str | None = None) -> Path:
    return home.resolve() / "mirrors" / (safe_name(user) if user else "")


class Mirrors:
    def __init__(self, home: Path, policy: Policy, transfers: Transfers) -> None:
        self._home, self._policy, self._transfers = home, policy, transfers
        self._fetched_at: dict[Path, float] = {}
        """When the last fetch that succeeded began."""

    async def open(self, key: str, name: str, make: Callable[[Mirror], Awaitable[None]]) -> Mirror:
        """The caller's mirror by that key. A new one appears whole or not at all."""
        folder = self._folder(key)
        with storing("The mirror"):
            if not folder.exists():
                await self._transfers.admit(1)
                async with self._draft(folder) as draft:
                    if not folder.exists():
                        name = re.sub(r"[^\w-]+", "-", name, flags=re.ASCII).strip("-")[:100] or "repository"
                        await make(Mirror(draft / name))
                        draft.rename(folder)
            return self.find(str(next(folder.iterdir())))

    def _folder(self, key: str) -> Path:
        return mirrors_folder(self._home, current().user) / safe_name(key)

    def of_url(self, text: str) -> Mirror:
        """The caller's. It is neither made nor fetched."""
        for root in self._folder(allowed_url(text, self._policy).key).glob("*"):
            return self.find(str(root))
        raise GitFailed(f"You have no mirror of {text}. A sandbox on that URL makes one.")

    @asynccontextmanager
    async def _draft(self, folder: Path) -> AsyncIterator[Path]:
        """A free path beside it, which is cleared afterwards, or after a crash by the next to come."""
        mirrors_folder(self._home).mkdir(0o700, exist_ok=True)
        draft = folder.with_name(f"draft.{folder.name}")
        async with locked(folder.with_name(f"{folder.name}.lock")):
            await remove_trees(draft)
            try:
                yield draft
            finally:
                await remove_trees(draft)

    def find(self, cwd: str) -> Mirror:
        """One of the caller's. The admin can name any."""
        root = Path(cwd)
        if current().admin:
            reachable = root.parent.parent.parent == mirrors_folder(self._home) and ".." not in root.parts
        else:
            reachable = current().has_mirror(cwd)
        if not (reachable and os.path.isdir(root / ".git")):
            raise GitFailed(f"You have no mirror at {cwd!r}. `mirror.list` shows yours.")
        return Mirror(root)

    async def locate(self, params: CreateSandbox, tell: Callable[[str], None]) -> CreateSandbox:
        """The params with a `cwd` in place of `repository`: that of its mirror, which has just fetched."""
        if params.repository is None:
            return params
        url, asked_at = allowed_url(params.repository, self._policy), time.monotonic()
        mirror = await self.open(url.key, url.name, lambda new: new.clone(url.text, url.transport))
        await self._refresh(mirror, url, asked_at, filter(None, (params.branch, params.base_branch)), tell)
        return replace(params, repository=None, cwd=str(mirror.root))

    async def refresh(self, root: Path, branch: str | None, tell: Callable[[str], None]) -> None:
        """Fetches, if the repository is the mirror of a URL."""
        mirror = Mirror(root)
        if root.is_relative_to(mirrors_folder(self._home)) and (url := await mirror.url()):
            wanted = [branch] if branch else []
            await self._refresh(mirror, allowed_url(url, self._policy), time.monotonic(), wanted, tell)

    async def _refresh(
        self, mirror: Mirror, url: GitUrl, asked_at: float, wanted: Iterable[str], tell: Callable[[str], None]
    ) -> None:
        await mirror.check_version()
        async with mirror.lock("mirror"):
            before = await mirror.source_branches()
            if self._fetched_at.get(mirror.root, 0) < asked_at:  # Creates that wait together share a fetch.
                began = time.monotonic()
                await mirror.fetch(url.transport)
                self._fetched_at[mirror.root] = began
            source, default = await mirror.source_branches(), await mirror.default_branch()
            own = {ref.removeprefix("refs/heads/") for ref in await mirror.refs("refs/heads/")}
            named = {*wanted, default}
            for name, commit in source.items():
                if name in named or (name in own and commit != before.get(name)):
                    why = await _follow(mirror, name, commit, before.get(name))
                    if why and name in named:
                        tell(f"The daemon's {name} lacks the newest commits of origin/{name}: {why}")
            await mirror.set_head(f"refs/heads/{default}", default)
            await self._fetch_submodules(mirror, url, await mirror.resolve_each(*filter(None, named)))
            await mirror.tidy()

    async def _fetch_submodules(self, mirror: Mirror, top: GitUrl, tips: Sequence[str | None]) -> None:
        """One that cannot be had stays empty, which the create then says."""
        store, tried = SubmoduleStore(mirror), set[Submodule]()
        while lacking := set(await store.lacking(filter(None, tips))) - tried:
            tried |= lacking
            for each in lacking:
                try:
                    url = submodule_url(top, each.urls, self._policy)
                    await store.fetch(each.commit, url.text, url.transport)
                except (Forbidden, GitFailed, InvalidParams) as error:
                    log.warning("the submodule %s of %s was not fetched: %s", each.path, top.text, error)

    async def describe(self, users: Iterable[str]) -> list[MirrorInfo]:
        return [
            MirrorInfo(
                cwd=str(root),
                user=user,
                url=await Mirror(root).url(),
                size_bytes=await size_on_disk(str(root)),
            )
            for user in users
            for root in self._roots(user)
        ]

    def _roots(self, user: str) -> list[Path]:
        found = mirrors_folder(self._home, user).glob("*/*/.git")
        return sorted(each.parent for each in found if "." not in each.parent.parent.name)

    async def delete(self, cwd: str) -> None:
        mirror = self.find(cwd)
        async with self._draft(mirror.root.parent) as trash, mirror.lock("mirror"), mirror.lock("worktrees"):
            for worktree in (Worktree.noted_in(mirror, each) for each in state_folders(mirror)):
                if worktree and (holder := worktree.live_holder()):
                    raise SandboxBusy(
                        f"The sandbox {holder.sandbox_id!r} works in that mirror. Close it first."
                    )
            mirror.root.parent.rename(trash)

    async def delete_all(self, user: str) -> None:
        if complaint := await remove_trees(mirrors_folder(self._home, user), self._transfers.folder(user)):
            raise StorageFailed(f"Cannot delete the mirrors of {user}: {complaint}")

    async def size_of(self, user: str, without: Sequence[str]) -> int:
        """With the user's transfers, and the uncommitted work that is kept."""
        folders = (mirrors_folder(self._home, user), self._transfers.folder(user))
        return sum([await size_on_disk(str(each), without) for each in folders if each.exists()])

    async def sweep(self) -> None:
        await self._transfers.sweep()
        top = mirrors_folder(self._home)
        await remove_unused(top, "*/*/*/.git/codework/files/*", FILE_SETS_KEPT_SECONDS)
        await remove_unused(top, "*/*/*/.git/objects/pack/tmp_*", KEPT_SECONDS)  # A crash cut them short.


async def _follow(mirror: Mirror, branch: str, commit: str, before: str | None) -> str | None:
    """Returns why it could not."""
    try:
        await mirror.follow(branch, commit, before)
    except Diverged:
        return f"it has commits that were never pushed. Update a sandbox on it from origin/{branch}."
    except Blocked as blocked:
        return blocked.reason
    return None
