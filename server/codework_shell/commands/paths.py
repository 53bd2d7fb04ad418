"""Paths as text, taken apart and put together as GNU tools do."""

import errno
from typing import Literal

from ..fs import Files
from ..runtime import tick
from ..streams import os_error

MAX_LINKS = 256

Existence = Literal["all", "all but last", "none"]
"""Which parts of a path must exist."""


def strip_slashes(path: str) -> str:
    """Without slashes at the end, unless they are all there is."""
    return path.rstrip("/") or path[:1]


def base_name(path: str) -> str:
    return path.rstrip("/").rpartition("/")[2] or path[:1]


def dir_name(path: str) -> str:
    head, slash, _ = path.rstrip("/").rpartition("/")
    return head.rstrip("/") or ("/" if slash or path.startswith("/") else ".")


def join(folder: str, name: str) -> str:
    return folder + name if folder.endswith("/") else f"{folder}/{name}"


def canonical(fs: Files, path: str, must_exist: Existence = "all but last", links: bool = True) -> str:
    """The absolute path without ".", ".." and, if `links` are followed, symbolic links."""
    pending = fs.absolute(path).split("/")[::-1]
    resolved, followed = "", 0
    while pending:
        tick()
        part = pending.pop()
        if part == "..":
            resolved = resolved.rpartition("/")[0]
        if part in ("", ".", ".."):
            continue
        candidate = f"{resolved}/{part}"
        try:
            found = fs.stat(candidate, not links)
            if found.is_link:
                followed += 1
                if followed > MAX_LINKS:
                    raise os_error(errno.ELOOP, path)
                target = fs.readlink(candidate)
                pending += target.split("/")[::-1]
                candidate = "" if target.startswith("/") else resolved
            elif pending and not found.is_dir:
                raise os_error(errno.ENOTDIR, path)
        except OSError as error:
            missing = error.errno == errno.ENOENT
            # Without links, a missing folder is noticed only when a "." or ".." has to look into it.
            looked_into = any(pending) if links else next(filter(None, reversed(pending)), "") in (".", "..")
            excused = must_exist == "all but last" and missing and not looked_into
            if must_exist != "none" and not excused and candidate != "/dev":
                raise os_error(error.errno or errno.ENOENT, path) from None
        resolved = candidate
    return resolved or "/"


def is_within(path: str, folder: str) -> bool:
    """Whether a canonical path is a canonical folder, or below it."""
    return path == folder or path.startswith(join(folder, ""))


def relative(path: str, start: str) -> str:
    """The way from one canonical path to another."""
    parts, start_parts = ([part for part in whole.split("/") if part] for whole in (path, start))
    shared = 0
    while shared < min(len(parts), len(start_parts)) and parts[shared] == start_parts[shared]:
        shared += 1
    return "/".join([".."] * (len(start_parts) - shared) + parts[shared:]) or "."
