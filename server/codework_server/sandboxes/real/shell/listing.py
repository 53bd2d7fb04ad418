"""The paths below a folder in the order of a listing, reading only the folders that one page needs."""

from __future__ import annotations

import heapq
from collections.abc import Awaitable, Callable

from codework_protocol.files import path_to_wire

ReadFolders = Callable[[list[str]], Awaitable[list[str]]]
"""Gives the paths in some folders, and those of folders once more with a slash at the end. The top is ""."""

_FEWEST_FOLDERS = 8
"""Read in the first trip to the sandbox. Each later trip reads twice as many."""


async def first_paths(read: ReadFolders, after: str, count: int) -> list[str]:
    """Ordered by their form on the wire, as `after` is given."""
    paths: list[tuple[str, str]] = []
    unread, at_once = [("", "")], _FEWEST_FOLDERS
    while unread:
        reading, unread = unread[:at_once], unread[at_once:]
        for path in await read([folder for _, folder in reading]):
            key = path_to_wire(path)
            if path.endswith("/"):
                if key > after or after.startswith(key):
                    unread.append((key, path))
            elif key > after:
                paths.append((key, path))
        paths = heapq.nsmallest(count, paths)
        unread = sorted(each for each in unread if len(paths) < count or each < paths[-1])
        at_once *= 2
    return [path for _, path in paths]
