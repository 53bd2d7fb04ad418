"""Applies a patch to a folder of the user's, whole or not at all."""

from __future__ import annotations

import contextlib
import os
import shutil
import stat
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

from codework_protocol.errors import GitFailed, StorageFailed

from ..writing import DRAFT_PREFIX
from . import lfs
from .command import Git, filters_off, join_names, name_some, split_names
from .disk import is_plainly_below
from .kept_files import PathChange, is_file, keep_files, put_back_files
from .repository import HostRepository, rewound


class Patch:
    def __init__(self, text: IO[bytes], paths: Sequence[str], as_stored: bool, reverse: bool) -> None:
        """`as_stored`: it has files as git stores them, with LFS pointers and converted line ends."""
        self._text, self._paths, self._as_stored, self._reverse = text, paths, as_stored, reverse

    async def check(self, folder: Path) -> None:
        await self._git_apply(folder, "--check")

    async def apply(self, folder: Path) -> None:
        """After `GitFailed` the folder is as it was. It has no link in its own path."""
        await self.check(folder)
        changes = [PathChange(path, _is_file_below(folder, path), True) for path in self._paths]
        kept = Path(tempfile.mkdtemp(prefix=DRAFT_PREFIX, dir=folder))
        try:
            keep_files(folder, kept, changes)
        except BaseException:
            shutil.rmtree(kept, ignore_errors=True)
            raise
        try:
            await self._git_apply(folder)
            self._refuse_pointers(folder, kept)
        except BaseException:
            _take_back(folder, kept, changes)
            raise
        for change in changes:
            if change.was_file and _is_file_below(folder, change.path):
                _copy_permissions(kept / change.path, folder / change.path)
        shutil.rmtree(kept, ignore_errors=True)

    async def unfiltered(self, folder: Path) -> list[str]:
        """The files that a checkout would pass through a filter, and `apply` does not."""
        repository = await self._repository(folder)
        if not (repository and (others := lfs.filters(await repository.settings()) - {"lfs"})):
            return []
        asked = join_names(self._paths)
        fields = split_names(await Git(folder).run("check-attr", "-z", "--stdin", "filter", stdin=asked))
        return [path for path, name in zip(self._paths, fields[2::3], strict=True) if name in others]

    async def _repository(self, folder: Path) -> HostRepository | None:
        """The one that is to convert the files."""
        with contextlib.suppress(GitFailed):  # The folder is in none that git can use.
            return await HostRepository.find(folder) if self._as_stored else None
        return None

    async def _git_apply(self, folder: Path, *options: str) -> None:
        # Inside a repository, git takes the paths as relative to the top.
        repository = await self._repository(folder)
        git = await _converting(repository) if repository else Git(folder, {"GIT_DIR": os.devnull})
        options += ("--reverse",) * self._reverse
        options += (f"--directory={folder.relative_to(git.folder)}",) * (folder != git.folder)
        done = await git.attempt("apply", "--whitespace=nowarn", *options, "-", stdin=rewound(self._text))
        if done.code:
            raise GitFailed(f"The patch does not apply to {folder}, so nothing was changed.\n{done.stderr}")

    def _refuse_pointers(self, folder: Path, kept: Path) -> None:
        pointers = [
            path
            for path in self._paths
            if self._as_stored and _is_pointer(folder, path) and not _is_pointer(kept, path)
        ]
        if pointers:
            raise GitFailed(
                f"The patch has only LFS pointers for {name_some(pointers)}, and {folder} lacks their "
                "content, so nothing was changed. Commit them in the sandbox, and merge its branch."
            )


async def _converting(repository: HostRepository) -> Git:
    """With no filter but LFS: another's command could be a script that the patch has just written."""
    settings = await repository.settings()
    has_lfs = "lfs" in lfs.filters(settings)
    return Git(repository.root, settings=filters_off(settings) | (lfs.OFFLINE_CHECKOUT if has_lfs else {}))


def _is_file_below(folder: Path, path: str) -> bool:
    return is_plainly_below(folder, path) and is_file(folder / path)


def _is_pointer(folder: Path, path: str) -> bool:
    file = folder / path
    if not _is_file_below(folder, path) or file.is_symlink():
        return False
    return file.stat().st_size in lfs.POINTER_BYTES and bool(lfs.POINTER.fullmatch(file.read_bytes()))


def _take_back(folder: Path, kept: Path, changes: Sequence[PathChange]) -> None:
    try:
        put_back_files(folder, kept, changes)
    except OSError as error:
        raise StorageFailed(
            f"The patch stopped half way, and the files of {folder} could not all be put back: {error}. "
            f"The earlier ones are in {kept}."
        ) from None
    shutil.rmtree(kept, ignore_errors=True)


def _copy_permissions(old: Path, new: Path) -> None:
    """Git gives a file the usual mode, which would open a private one to all. Only its `x` counts here."""
    before, now = old.lstat(), new.lstat()
    if stat.S_ISREG(before.st_mode) and stat.S_ISREG(now.st_mode):
        mode = stat.S_IMODE(before.st_mode)
        if (mode ^ now.st_mode) & stat.S_IXUSR:
            mode = mode & ~0o111 if mode & stat.S_IXUSR else mode | (mode & 0o444) >> 2
        with contextlib.suppress(OSError):  # Not every user or filesystem may set these.
            new.chmod(mode)
            os.chown(new, before.st_uid, before.st_gid)
