"""A branch of the host that a merge moves, with the checkout that has it, if any does."""

from __future__ import annotations

import re
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from pathlib import Path

from codework_protocol.errors import GitFailed

from .checkout_move import Overlap, move_checkout, recover_checkout, refuse_overlap
from .command import name_some, split_names
from .merge import differences
from .repository import UNFINISHED, HostRepository, check_branch_name, safe_name
from .worktrees import ANCHOR, Worktree, registered

OWN_FILES = re.compile(
    rf"{re.escape(ANCHOR)}(/(\.env|logs|state|worktrees)(/.*)?)?", re.IGNORECASE | re.DOTALL
)
"""The daemon acts on these. An empty value in `.env`, for one, hands its own to the next sandbox."""


class Blocked(Exception):
    """The target cannot move until somebody acts. Nothing was changed."""

    def __init__(self, reason: str, paths: list[str] | None = None) -> None:
        self.reason, self.paths = reason, paths or []


class Target:
    def __init__(self, repository: HostRepository, branch: str) -> None:
        check_branch_name(branch)
        self._repository, self._branch, self._ref = repository, branch, f"refs/heads/{branch}"

    def turn(self) -> AbstractAsyncContextManager[int]:
        """The queue of merges into it, among all processes."""
        return self._repository.lock(f"into-{safe_name(self._branch)}")

    async def tip(self) -> str:
        if tip := await self._repository.resolve(self._ref):
            return tip
        raise GitFailed(f"There is no branch {self._branch!r} in {self._repository.root} to merge into.")

    async def refuse_own_files(self, old: str, new: str) -> None:
        if own := [
            each for each in await differences(self._repository, old, new) if OWN_FILES.fullmatch(each)
        ]:
            raise Blocked(f"it changes codework's own files ({name_some(own)}); review that first.", own)

    async def foresee(self, old: str, new: str) -> None:
        """Raises what a move would now, to spare a check whose result could not be used."""
        async with self._checkout() as (checkout, _):
            if checkout and await self.tip() == old:
                await refuse_overlap(checkout, old, new)

    async def move(self, old: str, new: str) -> bool:
        """False if the target is no longer at `old`."""
        try:
            async with self._checkout() as (checkout, lock):
                if await self.tip() != old:
                    return False
                if checkout:
                    await move_checkout(checkout, old, new, [lock])
                else:
                    await self._repository.update_refs(f"update {self._ref} {new} {old}", why="merge")
        except (GitFailed, Blocked):
            if await self.tip() == old:
                raise
            return False
        return True

    @asynccontextmanager
    async def _checkout(self) -> AsyncIterator[tuple[HostRepository | None, int]]:
        async with self._repository.lock("merge") as lock:
            if checkout := await self._find_checkout():
                await recover_checkout(checkout)
                folder = Path(await checkout.git.run("rev-parse", "--absolute-git-dir"))
                if any((folder / name).exists() for name in UNFINISHED):
                    raise Blocked(
                        f"{checkout.root} is in the middle of a merge or a rebase; finish that first."
                    )
            try:
                yield checkout, lock
            except Overlap as overlap:
                raise Blocked(overlap.message, overlap.paths) from None

    async def _find_checkout(self) -> HostRepository | None:
        repository = self._repository
        self._refuse_rebase()
        async with repository.lock("worktrees"):
            listed = await repository.git.run("worktree", "list", "--porcelain", "-z")
        # Git names the git folder, and not the checkout, of a submodule.
        if await repository.current_branch() == self._branch:
            return repository
        for line in split_names(listed):
            if line.startswith("worktree "):
                path = Path(line.removeprefix("worktree ")).resolve()
            elif line == f"branch {self._ref}" and path.is_dir():
                if path.parts[-3:-1] != (ANCHOR, "worktrees"):
                    return await HostRepository.find(path)
                worktree = Worktree(repository, path, self._branch)
                if worktree.private_git.exists():  # The host's git does not work among a container's files.
                    raise Blocked(f"a container has {self._branch}. Close it, or update it from this branch.")
                return HostRepository(path, repository.common) if worktree.is_checked_out() else None
        return None

    def _refuse_rebase(self) -> None:
        """HEAD is detached meanwhile, and the rebase could not end if its branch had moved."""
        for folder in (self._repository.common, *(admin for admin, _ in registered(self._repository))):
            for name in folder.glob("rebase-*/head-name"):
                if name.read_bytes().strip() == self._ref.encode():
                    raise Blocked(f"{self._branch} is in the middle of a rebase; finish that first.")
