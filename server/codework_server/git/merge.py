"""Merges a sandbox's branch into what the host has checked out, or leaves the host as it was."""

from __future__ import annotations

import asyncio
import re
import shlex
import tempfile
from pathlib import Path
from typing import Literal

from msgspec import Struct

from codework_protocol.errors import GitFailed, MergeFailed, TimedOut

from . import doubts
from .command import join_names, name_some, split_names, time_limit
from .disk import read_record, write_record
from .repository import UNFINISHED, HostRepository, check_branch_name
from .worktrees import ANCHOR

OWN_FILES = re.compile(
    rf"{re.escape(ANCHOR)}(/(\.env|logs|state|worktrees)(/.*)?)?", re.IGNORECASE | re.DOTALL
)
"""The daemon acts on these. An empty value in `.env`, for one, hands its own to the next sandbox."""


class PendingMerge(Struct):
    """On disk while the checkout's files are changing."""

    old: str
    new: str
    version: Literal[1] = 1


async def merge_to_head(
    root: str | Path,
    branch: str,
    *,
    into: str | None = None,
    timeout_ms: int = 30_000,
    delete: bool = False,
    anyway: bool = False,
) -> str:
    """Returns the host's commit after the merge. It is safe to call again, also after a crash.

    With `into`, the host must still be on that branch. With `delete`, the merged branch is deleted unless
    it is checked out, and a branch that is gone counts as merged. With `anyway`, no doubt stops it.
    """
    repository = await HostRepository.find(root)
    check_branch_name(branch)
    async with repository.lock("merge") as lock:
        try:
            merge = Merge(repository, Path(await repository.git.run("rev-parse", "--absolute-git-dir")), lock)
            async with time_limit(timeout_ms, "mergeToHostMs", "The merge"):
                await merge.undo_interrupted()
                tip = await repository.resolve(f"refs/heads/{branch}")
                if tip is None and not delete:
                    raise MergeFailed(f"There is no branch {branch!r} in {repository.root}.", branch=branch)
                old = await repository.starting_commit(None)
                if tip and not anyway:
                    await doubts.refuse(repository, old, tip)
                new = await merge.prepare(old, tip, branch, into) if tip else old
            if new != old:
                await merge.apply(old, new)
        except (GitFailed, TimedOut) as error:
            raise MergeFailed(
                f"The branch {branch!r} was not merged: {error.message} The host is as it was, and the "
                f"branch is kept. To merge it, run `git merge {shlex.quote(branch)}` in {repository.root}.",
                branch=branch,
            ) from None
        if delete and tip:
            async with repository.lock("worktrees"):
                await repository.git.attempt("branch", "-d", "--", branch)
        return new


class Merge:
    def __init__(self, repository: HostRepository, git_folder: Path, lock: int) -> None:
        self._repository = repository
        self._git = repository.git
        self._git_folder = git_folder
        self._journal = git_folder / "codework-merge.json"
        self._lock = lock

    async def prepare(self, head: str, tip: str, branch: str, into: str | None) -> str:
        """The commit that the host should move to. Nothing but objects is written."""
        repository = self._repository
        if await repository.is_ancestor(tip, head):
            return head
        current = await repository.current_branch()
        if into is not None and current != into:
            raise GitFailed(f"the host checkout has left the branch {into!r}.")
        if any((self._git_folder / name).exists() for name in UNFINISHED):
            raise GitFailed("the host checkout is in the middle of a merge or a rebase; finish that first.")
        status = await self._git.run("status", "--porcelain", "-z", "--no-renames", "--untracked-files=no")
        if changed := [entry[3:] for entry in split_names(status)]:
            raise GitFailed(
                f"the host checkout has uncommitted changes ({name_some(changed)}); commit or stash them."
            )
        is_ahead = await repository.is_ancestor(head, tip)
        merged = tip if is_ahead else await repository.merge_commit(head, tip, f"Merge branch '{branch}'")
        if isinstance(merged, list):
            raise GitFailed(f"it conflicts with {current or 'HEAD'} in {name_some(merged)}.")
        if own := [path for path in await self._differences(head, merged) if OWN_FILES.fullmatch(path)]:
            raise GitFailed(f"it changes codework's own files ({name_some(own)}); review that first.")
        return merged

    async def apply(self, old: str, new: str) -> None:
        """Once the files begin to change, neither a timeout nor a cancel stops this."""
        step = asyncio.ensure_future(self._move_checkout(old, new))
        try:
            await asyncio.shield(step)
        except asyncio.CancelledError:
            await asyncio.gather(step, return_exceptions=True)
            raise

    async def _move_checkout(self, old: str, new: str) -> None:
        write_record(self._journal, PendingMerge(old, new))
        done = await self._git.attempt(
            *(
                "merge",
                "-q",
                "--ff-only",
                "--no-overwrite-ignore",
                "--no-autostash",
                "--no-verify-signatures",
                new,
            ),
            holding=[self._lock],
        )
        # A refusal comes before any change. Another failure, such as a full disk, can come half way.
        if done.code and "would be" not in done.stderr and "index.lock" not in done.stderr:
            await self.undo_interrupted(crashed=False)
        self._journal.unlink(missing_ok=True)
        if done.code:
            raise GitFailed(" ".join(done.stderr.split()) + ".")

    async def undo_interrupted(self, crashed: bool = True) -> None:
        """If git was stopped while it changed files, puts back those that it had changed."""
        journal = read_record(self._journal, PendingMerge)
        if journal is None:
            return
        if await self._repository.resolve("HEAD") == journal.old:
            if crashed:
                await self._drop_stale_index_lock()
            await self._put_back(journal.old, journal.new)
        self._journal.unlink()

    async def _drop_stale_index_lock(self) -> None:
        """The git that made it held our lock, so it has ended. Any other git would soon let go."""
        path = self._git_folder / "index.lock"
        if path.exists():
            await asyncio.sleep(1)
        if path.exists() and 0 <= path.stat().st_mtime - self._journal.stat().st_mtime < 60:
            path.unlink()

    async def _put_back(self, old: str, new: str) -> None:
        touched = await self._differences(old, new)
        with tempfile.TemporaryDirectory() as scratch:
            git = self._git.with_env(GIT_INDEX_FILE=f"{scratch}/index")
            await git.run("read-tree", old)
            update = ("update-index", "--add", "--remove", "--replace", "-z", "--stdin")
            await git.run(*update, stdin=join_names(touched))
            now = await git.run("write-tree")
            # A file that is neither the old one nor the new one is the user's, and stays.
            foreign = set(await self._differences(new, now, "--diff-filter=d"))
            foreign &= set(await self._differences(old, now))
            await git.run(
                "update-index", "--force-remove", "-z", "--stdin", stdin=join_names(sorted(foreign))
            )
            present = await git.run("write-tree")
            wanted = self._git.with_env(GIT_INDEX_FILE=f"{scratch}/wanted")
            await wanted.run("read-tree", old)
            await wanted.run(
                "update-index", "--force-remove", "-z", "--stdin", stdin=join_names(sorted(foreign))
            )
            await git.run("read-tree", "-m", "-u", present, await wanted.run("write-tree"))
        changes = await self._repository.index_changes(new, old)
        await self._git.run("update-index", "-z", "--index-info", stdin=changes)
        await self._git.attempt("update-index", "-q", "--refresh")

    async def _differences(self, old: str, new: str, *options: str) -> list[str]:
        return split_names(await self._git.run("diff-tree", "-r", "-z", "--name-only", *options, old, new))
