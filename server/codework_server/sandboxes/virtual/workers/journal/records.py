"""The records of a family's log, and how they are replayed.

A record is a pickled tuple. Within one, what is the same object stays the same object, so a checkpoint
keeps all that snapshots and forks share. Only the worker that follows reads it: it is no stored format.
"""

from __future__ import annotations

import pickle
from collections.abc import Callable
from dataclasses import dataclass, field
from stat import S_IFDIR
from typing import Any, TypeVar

from codework_shell.fs import Image
from codework_shell.fs.nodes import Chunk, File, Folder, Link, Node
from codework_shell.fs.table import Table

from ...blobs import Blob
from ...snapshots import START
from ..messages import LogPlace
from . import changes
from .extents import Log, open_log

N = TypeVar("N", bound=Node)
Record = tuple[Any, ...]
"""One of the names below, a member's number, and a value."""

CHANGED = "changed"
"""A `changes.Change`."""
IMPORTED = "imported"
"""More paths that `fs.import` brought."""
TAKEN = "taken"
RESTORED = "restored"
DELETED = "deleted"
"""Each with a snapshot's key."""
FORKED = "forked"
"""The source's number and the snapshot's key."""
CHECKPOINT = "checkpoint"
"""Every member's `Kept`, by number. It is the first record of a log, and is of no one member."""


@dataclass(slots=True)
class Kept:
    """All of a sandbox that outlives its worker."""

    live: Image
    snapshots: dict[str, Image]
    imported: set[str] = field(default_factory=set)

    @classmethod
    def starting_as(cls, image: Image) -> Kept:
        return cls(image, {START: image})


def empty_image(created: int) -> Image:
    return Image.of([Folder(S_IFDIR | 0o755, created)])


def write_in_steps(log: Log, records: list[Record]) -> None:
    """For a task, because it ticks and may wait for stored content."""
    for record in records:
        pickler = pickle.Pickler(log, pickle.HIGHEST_PROTOCOL)
        pickler.dispatch_table = _REDUCERS
        pickler.dump(record)


def replay(place: LogPlace, created: int) -> dict[int, Kept]:
    """For a task."""
    members: dict[int, Kept] = {}
    tables: dict[int, Table] = {}
    with open_log(place) as stream:
        while stream.peek(1):
            kind, number, value = pickle.load(stream)
            if kind == CHECKPOINT:
                members = value
                continue
            if kind == FORKED:
                members[number] = Kept.starting_as(members[value[0]].snapshots[value[1]])
                tables.pop(number, None)
                continue
            kept = members.get(number) or members.setdefault(number, Kept.starting_as(empty_image(created)))
            table = tables.get(number) or tables.setdefault(number, Table(kept.live))
            if kind == CHANGED:
                changes.apply(table, value)
            elif kind == TAKEN:
                kept.snapshots[value] = table.freeze()
            elif kind == RESTORED:
                table.load(kept.snapshots[value])
            elif kind == DELETED:
                kept.snapshots.pop(value, None)
            else:
                kept.imported.update(value)
    for number, table in tables.items():
        members[number].live = table.freeze()
    return members


# Left to itself, pickle would take several times as long over nodes, and keep their owners.


def _fields(node: Node) -> tuple[Any, ...]:
    return node.ino, node.parent, node.name, node.mode, node.mtime, node.atime, node.ctime


def _node(kind: type[N], fields: tuple[Any, ...]) -> N:
    node = object.__new__(kind)
    node.ino, node.parent, node.name, node.mode, node.mtime, node.atime, node.ctime = fields
    node.owner = None
    return node


def _file(size: int, chunks: list[Chunk], *fields: Any) -> File:
    node = _node(File, fields)
    node.size, node.chunks = size, chunks
    return node


def _folder(entries: dict[str, int], subfolders: int, *fields: Any) -> Folder:
    node = _node(Folder, fields)
    node.entries, node.subfolders = entries, subfolders
    return node


def _link(target: str, *fields: Any) -> Link:
    node = _node(Link, fields)
    node.target = target
    return node


_REDUCERS: dict[type, Callable[[Any], Any]] = {
    # The list of chunks is copied because a database swaps them for its own, even in a frozen node.
    File: lambda node: (_file, (node.size, node.chunks[:], *_fields(node))),
    Folder: lambda node: (_folder, (node.entries, node.subfolders, *_fields(node))),
    Link: lambda node: (_link, (node.target, *_fields(node))),
    Blob: lambda blob: (bytes, (blob.load(),)),
}
