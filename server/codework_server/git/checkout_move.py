"""Moves a checkout on the host from one commit to a later one, whole or not at all.

Each file that git will replace first gets a second name in the git folder (see `kept_files.py`). Every
function here is called with the repository's merge lock.
"""

from __future__ import annotations

import asyncio
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from msgspec import Struct

from codework_protocol.archives import parents
from codework_protocol.errors import GitFailed, StorageFailed

from ..tasks import to_the_end
from .command import join_names, name_some, split_names
from .disk import is_plainly_below, read_record, write_record
from .kept_files import PathChange, is_file, is_same, keep_files, put_back_files, rename_back, second_name
from .repository import HostRepository

NOT_FILES = ("000000", "160000")
"""The modes of a path that is absent, and of a submodule."""
REFUSALS = ("would be", "would lose", "index.lock': File exists", "Not possible to fast-forward")
"""Git says these before it changes anything."""


class Overlap(GitFailed):
    """The user has work of their own at `paths`. Nothing was changed."""

    paths: list[str]


class PendingMove(Struct):
    """On disk while the checkout's files are changing."""

    old: str
    new: str
    version: Literal[1] = 1


@dataclass(frozen=True, slots=True)
class Change(PathChange):
    new_object: str


async def refuse_overlap(repository: HostRepository, old: str, new: str) -> list[Change]:
    """Raises if the move would change a path where the user has an edit, or a file that is not tracked."""
    changes = await _changes(repository, old, new)
    if paths := await _overlapping(repository, changes):
        error = Overlap(
            f"the host checkout has uncommitted changes that would be overwritten ({name_some(paths)}); "
            "commit, stash or move them."
        )
        error.paths = paths
        raise error
    return changes


async def move_checkout(repository: HostRepository, old: str, new: str, holding: Sequence[int] = ()) -> None:
    """Moves the files, the index and the branch. Edits to other files stay, staged or not.

    After `GitFailed`, of which `Overlap` is a kind, the checkout is as it was. After `StorageFailed` it is
    not, and the message says what to do. Neither a timeout nor a cancel stops the move half way.
    """
    changes = await refuse_overlap(repository, old, new)
    move = _Move(repository, await _git_folder(repository), PendingMove(old, new), changes)
    await to_the_end(move.forward(holding))


async def recover_checkout(repository: HostRepository) -> None:
    """If a move was stopped half way, puts back what it had changed. Later edits by the user stay."""
    folder = await _git_folder(repository)
    if (pending := read_record(_journal(folder), PendingMove)) is None:
        return
    stranded = await repository.resolve("HEAD") == pending.old
    changes = await _changes(repository, pending.old, pending.new) if stranded else []
    move = _Move(repository, folder, pending, changes)
    if stranded:
        await move.recover()
    await asyncio.to_thread(move.forget)


class _Move:
    def __init__(
        self, repository: HostRepository, folder: Path, pending: PendingMove, changes: list[Change]
    ) -> None:
        self._repository, self._git, self._root = repository, repository.git, repository.root
        self._folder, self._pending, self._changes = folder, pending, changes
        self._kept = folder / "codework-merge"

    async def forward(self, holding: Sequence[int]) -> None:
        if await self._repository.resolve("HEAD") != self._pending.old:
            raise GitFailed("the host checkout has moved to another commit meanwhile.")
        try:
            await asyncio.to_thread(self._keep)
        except OSError as error:
            await asyncio.to_thread(self.forget)
            raise GitFailed(f"{self._folder} cannot be written to: {error.strerror}.") from None
        options = ("-q", "--ff-only", "--no-overwrite-ignore", "--no-autostash", "--no-verify-signatures")
        git = self._git.with_env(LANGUAGE="en")
        done = await git.attempt("merge", *options, self._pending.new, holding=holding)
        failed = done.code and await self._repository.resolve("HEAD") != self._pending.new
        if failed and not any(words in done.stderr for words in REFUSALS):
            try:
                await asyncio.to_thread(put_back_files, self._root, self._kept / "files", self._changes)
                await asyncio.to_thread(rename_back, self._kept / "index", self._folder / "index")
            except OSError as error:
                raise self._stuck(str(error)) from None
        await asyncio.to_thread(self.forget)
        if failed:
            raise GitFailed(" ".join(done.stderr.split())[:1000].rstrip(".") + ".")

    async def recover(self) -> None:
        old, new = self._pending.old, self._pending.new
        try:
            await self._drop_stale_index_lock()
            ours = await self._not_the_users()
            await asyncio.to_thread(put_back_files, self._root, self._kept / "files", ours)
            # The user may have staged other things since, so the index that was kept is of no use.
            if await self._git.run("diff-index", "--cached", "--name-only", old):
                changes = await self._repository.index_changes(new, old)
                await self._git.run("update-index", "-z", "--index-info", stdin=changes)
            if not self._kept.exists():  # The first release kept no files.
                lost = [each.path for each in ours if each.was_file]
                await self._git.run("checkout-index", "-f", "-z", "--stdin", stdin=join_names(lost))
        except (OSError, GitFailed) as error:
            raise self._stuck(str(error)) from None
        await self._git.attempt("update-index", "-q", "--refresh")

    def forget(self) -> None:
        _journal(self._folder).unlink(missing_ok=True)
        shutil.rmtree(self._kept, ignore_errors=True)

    def _stuck(self, cause: str) -> StorageFailed:
        return StorageFailed(
            f"A merge into {self._root} stopped half way, and its files could not all be put back: {cause}. "
            f"The earlier files are in {self._kept / 'files'}. Put the cause right and merge again, "
            "which first puts them back."
        )

    def _keep(self) -> None:
        shutil.rmtree(self._kept, ignore_errors=True)
        self._kept.mkdir(mode=0o700)
        second_name(self._folder / "index", self._kept / "index")
        keep_files(self._root, self._kept / "files", self._changes)
        write_record(_journal(self._folder), self._pending)

    async def _not_the_users(self) -> list[Change]:
        """After a crash: the paths that are empty, or hold the new file or a beginning of it."""
        ours = []
        for change in self._changes:
            path = self._root / change.path
            if not is_file(path) or (change.is_file and await self._is_from_git(change)):
                ours.append(change)
        return ours

    async def _is_from_git(self, change: Change) -> bool:
        path = self._root / change.path
        if is_same(path, self._kept / "files" / change.path):
            return False
        if path.is_symlink():
            return os.readlink(path) == await self._git.ask("cat-file", "blob", change.new_object)
        whole = await self._git.attempt("cat-file", "--filters", f"--path={change.path}", change.new_object)
        return whole.stdout.startswith(await asyncio.to_thread(path.read_bytes))

    async def _drop_stale_index_lock(self) -> None:
        """The git that made it held our lock, so it has ended. Any other git would soon let go."""
        path = self._folder / "index.lock"
        if path.exists():
            await asyncio.sleep(1)
        if path.exists() and 0 <= path.stat().st_mtime - _journal(self._folder).stat().st_mtime < 60:
            path.unlink()


async def _git_folder(repository: HostRepository) -> Path:
    return Path(await repository.git.run("rev-parse", "--absolute-git-dir"))


def _journal(git_folder: Path) -> Path:
    return git_folder / "codework-merge.json"


async def _changes(repository: HostRepository, old: str, new: str) -> list[Change]:
    fields = split_names(await repository.git.run("diff-tree", "-r", "-z", "--no-renames", "--raw", old, new))
    details = (each.lstrip(":").split() for each in fields[::2])
    return [
        Change(path, was not in NOT_FILES, becomes not in NOT_FILES, new_object)
        for (was, becomes, _, new_object, _), path in zip(details, fields[1::2], strict=True)
    ]


async def _overlapping(repository: HostRepository, changes: list[Change]) -> list[str]:
    options = ("--porcelain", "-z", "--no-renames", "--untracked-files=no", "--ignore-submodules=all")
    edited = {entry[3:] for entry in split_names(await repository.git.run("status", *options))}
    found = await asyncio.to_thread(_in_the_way, repository.root, changes)
    return sorted(found | edited.intersection(change.path for change in changes))


def _in_the_way(root: Path, changes: list[Change]) -> set[str]:
    """Files that the old commit lacks, where the new one needs the name for a file or a folder."""
    added = [change.path for change in changes if change.is_file and not change.was_file]
    found = {name for name in {each for path in added for each in parents(path)} if is_file(root / name)}
    for path in added:
        if not is_plainly_below(root, path):
            continue
        if is_file(root / path):
            found.add(path)
        elif (root / path).is_dir():
            found.update(str(each.relative_to(root)) for each in (root / path).rglob("*") if is_file(each))
    going = [change.path for change in changes if change.was_file and not change.is_file]
    found.difference_update(going)
    # Where the filesystem ignores case, a file that is renamed to another case finds itself.
    folded = {path.casefold(): path for path in going}
    return {
        name
        for name in found
        if name.casefold() not in folded or not is_same(root / name, root / folded[name.casefold()])
    }
