"""Second names for the files that git is about to replace, so that a change that fails can be taken back.

Git replaces files one by one, and stops where the disk fills. It unlinks each before it writes the new one,
so a hard link keeps the old. Going back is then a matter of removing and renaming, which needs no room and
gives back the same bytes, modes and times. Everything here blocks.
"""

from __future__ import annotations

import contextlib
import os
import shutil
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from codework_protocol.archives import parents

from .disk import is_plainly_below


@dataclass(frozen=True, slots=True)
class PathChange:
    path: str
    was_file: bool
    is_file: bool


def keep_files(root: Path, kept: Path, changes: Sequence[PathChange]) -> None:
    for change in changes:
        if change.was_file and is_plainly_below(root, change.path):
            second_name(root / change.path, kept / change.path)


def put_back_files(root: Path, kept: Path, changes: Sequence[PathChange]) -> None:
    """What git wrote goes first: that makes room, and frees a name that was a folder's or a file's."""
    for change in changes:
        path, old = root / change.path, kept / change.path
        if not change.is_file or not is_plainly_below(root, change.path):
            continue
        # With no second name, an earlier file has already been put back.
        if (not change.was_file or os.path.lexists(old)) and is_file(path) and not is_same(path, old):
            path.unlink()
        if not change.was_file:
            for folder in reversed(list(parents(change.path))):
                with contextlib.suppress(OSError):
                    (root / folder).rmdir()
    for change in changes:
        if change.was_file and is_plainly_below(root, change.path):
            rename_back(kept / change.path, root / change.path)


def is_file(path: Path) -> bool:
    """As git counts: a link is one too."""
    return os.path.islink(path) or (os.path.exists(path) and not os.path.isdir(path))


def is_same(one: Path, other: Path) -> bool:
    try:
        return os.path.samestat(one.lstat(), other.lstat())
    except OSError:
        return False


def second_name(path: Path, kept: Path) -> None:
    if not is_file(path):  # It is outside a sparse checkout.
        return
    kept.parent.mkdir(parents=True, exist_ok=True)
    try:
        os.link(path, kept, follow_symlinks=False)
    except OSError:  # The git folder is on another filesystem, or this one has no hard links.
        shutil.copy2(path, kept, follow_symlinks=False)


def rename_back(kept: Path, path: Path) -> None:
    if is_file(kept) and not is_same(kept, path):
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() and not path.is_symlink():
            path.rmdir()
        shutil.move(kept, path)
