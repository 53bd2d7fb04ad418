"""`copyToWorktree`: files that git does not carry, and noticing when they are edited."""

from __future__ import annotations

import hashlib
import os
import stat
import sys
import time
from collections.abc import Iterator, Mapping
from pathlib import Path

from codework_protocol.errors import InvalidParams, StorageFailed

from ..principal import current
from .disk import is_plainly_below, run_tool
from .repository import HostRepository
from .worktrees import ANCHOR, Copy

CLONING = ("--reflink=auto",) if sys.platform == "linux" else ()
GENERATED = frozenset({"node_modules", ".venv", "venv", "__pycache__", ".cache", "target", "dist", ".next"})
"""What tools write into such a folder is nobody's edit."""


def file_sets(repository: HostRepository) -> Path:
    """A mirror has no files of its own. Each set that a caller sends for copying is a folder here."""
    return repository.common / "codework" / "files"


def source_folder(repository: HostRepository, file_set: str | None) -> Path:
    if file_set is None:
        return repository.root
    try:
        os.utime(folder := file_sets(repository) / file_set)  # A set that is in use is kept.
    except FileNotFoundError:
        raise InvalidParams("The files that `copyFrom` names are no longer kept. Send them again.") from None
    return folder


def checked_path(root: Path, given: str) -> str:
    """The path relative to the repository, if it may be copied."""
    if "\0" in given:
        raise InvalidParams("A path in `copyToWorktree` holds NUL.")
    named = Path(os.path.normpath(root / given))
    if not named.is_relative_to(root):
        named = named.parent.resolve() / named.name
    for path in (named, Path(os.path.realpath(named))):
        if not path.is_relative_to(root):
            raise InvalidParams(f"{given!r} in `copyToWorktree` is outside the repository {root}.")
        parts = path.relative_to(root).parts
        if (
            parts in ((), (ANCHOR,))
            or parts[0] == ".git"
            or parts[:2] in ((ANCHOR, "worktrees"), (ANCHOR, "state"))
        ):
            raise InvalidParams(f"{given!r} in `copyToWorktree` holds git's or codework's own files.")
        if parts[:2] == (ANCHOR, "logs") and not current().admin:
            raise InvalidParams(f"{given!r} in `copyToWorktree` holds the logs of all users' runs.")
    return str(named.relative_to(root))


async def copy_in(root: Path, worktree: Path, relative: str) -> None:
    source, target = (root / relative).resolve(), worktree / relative
    if not is_plainly_below(worktree, relative):
        raise InvalidParams(
            f"{relative!r} in `copyToWorktree` would be written through a link on the branch."
        )
    target.parent.mkdir(parents=True, exist_ok=True)
    await _copy(source, target)


async def _copy(source: Path, target: Path) -> None:
    if all(path.is_dir() and not path.is_symlink() for path in (source, target)):
        # Entry by entry, since cp would write through a link that the branch has in the folder.
        for name in os.listdir(source):
            await _copy(source / name, target / name)
        return
    if target.is_dir() and not target.is_symlink():
        raise InvalidParams(f"`copyToWorktree` cannot put the file {source} where the branch has a folder.")
    target.unlink(missing_ok=True)
    if complaint := await run_tool("cp", "-RPp", *CLONING, "--", source, target):
        raise StorageFailed(f"Could not copy {source} to the worktree: {complaint}")


def describe(path: Path) -> Copy:
    """Of what was just copied. This blocks."""
    return Copy(time.time_ns(), _digest(path))


def edited(worktree: Path, copies: Mapping[str, Copy]) -> list[str]:
    """The copied files that have changed, and the new files in copied folders. This blocks."""
    found = []
    for relative, copy in copies.items():
        path = worktree / relative
        if not is_plainly_below(worktree, relative) or not os.path.lexists(path):
            continue
        if path.is_dir() and not path.is_symlink():
            found += [str(each.relative_to(worktree)) for each in _newer_files(path, copy.time_ns)]
        elif _digest(path) != copy.digest:
            found.append(relative)
    return found


def is_copied(path: str, copies: Mapping[str, Copy]) -> bool:
    return any(path == copy or path.startswith(f"{copy}/") for copy in copies)


def is_as_copied(worktree: Path, path: str, copies: Mapping[str, Copy]) -> bool:
    """Whether git sees a change there only because of a copy. Unlike `edited`, this overlooks no folder."""
    times = [copy.time_ns for name, copy in copies.items() if path.startswith(f"{name}/")]
    return path in copies or (bool(times) and (worktree / path).lstat().st_mtime_ns < max(times))


def _newer_files(folder: Path, time_ns: int) -> Iterator[Path]:
    pending = [] if folder.name in GENERATED else [folder]
    while pending:
        with os.scandir(pending.pop()) as entries:
            for entry in entries:
                if entry.is_dir(follow_symlinks=False):
                    pending += [] if entry.name in GENERATED else [Path(entry)]
                elif entry.stat(follow_symlinks=False).st_mtime_ns >= time_ns:
                    yield Path(entry)


def _digest(path: Path) -> str | None:
    mode = path.lstat().st_mode
    if stat.S_ISLNK(mode):
        return hashlib.sha256(os.fsencode(os.readlink(path))).hexdigest()
    if not stat.S_ISREG(mode):
        return None
    with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
