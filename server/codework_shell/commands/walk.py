"""Visits a tree of any depth without recursion, each folder's names in order."""

import errno
from collections.abc import Callable, Iterator
from stat import S_IFDIR

from ..fs import Files
from ..runtime import tick
from ..stat import Stat
from ..streams import os_error
from .paths import base_name, join

_TYPE_BITS = 0o170000


class Entry:
    __slots__ = ("depth", "descend", "leaving", "name", "path", "stat")

    def __init__(self, path: str, name: str, stat: Stat, depth: int) -> None:
        self.path = path
        self.name = name
        self.stat = stat
        self.depth = depth
        self.descend = stat.mode & _TYPE_BITS == S_IFDIR
        """Set it to False to leave out what is in a folder."""
        self.leaving = False
        """Whether this is a folder's second visit, after what is in it."""


OnError = Callable[[Entry, OSError], None]


def stat_through(fs: Files, path: str, follow: bool = True) -> Stat:
    """Like `stat`, but a link that leads nowhere stands for itself."""
    try:
        return fs.stat(path, follow)
    except FileNotFoundError:
        return fs.lstat(path)


def walk(
    fs: Files, root: str, stat: Stat, on_error: OnError, *, follow: bool = False, leave: bool = False
) -> Iterator[Entry]:
    """Yields the root and all below it; with `leave`, a folder that was entered comes again afterwards.

    `on_error` hears of a folder that cannot be read and, as ELOOP, of a link that leads in a circle.
    """
    top = Entry(root, base_name(root), stat, 0)
    yield top
    if not top.descend:
        return
    stack = [(top, _children(fs, top, on_error))]
    ancestors = {stat.ino}
    while stack:
        folder, children = stack[-1]
        prefix, depth = join(folder.path, ""), len(stack)
        for name, found in children:
            tick()
            entry = Entry(prefix + name, name, found, depth)
            if follow and not _resolve(fs, entry, ancestors, on_error):
                continue
            yield entry
            if entry.descend:
                stack.append((entry, _children(fs, entry, on_error)))
                ancestors.add(entry.stat.ino)
                break
        else:
            stack.pop()
            ancestors.discard(folder.stat.ino)
            if leave:
                tick()
                folder.leaving = True
                yield folder


def _children(fs: Files, folder: Entry, on_error: OnError) -> Iterator[tuple[str, Stat]]:
    try:
        return iter(fs.scandir(folder.path))
    except OSError as error:
        on_error(folder, error)
        return iter(())


def _resolve(fs: Files, entry: Entry, ancestors: set[int], on_error: OnError) -> bool:
    """Makes the entry stand for what it links to. False if it is not to be visited."""
    try:
        if entry.stat.is_link:
            entry.stat = stat_through(fs, entry.path)
            entry.descend = entry.stat.is_dir
        if entry.descend and entry.stat.ino in ancestors:
            raise os_error(errno.ELOOP, entry.path)
    except OSError as error:
        on_error(entry, error)
        return False
    return True
