"""The difference between two states of a tree, as plain values, and how to apply it."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from itertools import chain, compress, repeat
from operator import is_not
from stat import S_ISDIR, S_ISLNK
from typing import Any

from codework_shell.fs.nodes import ROOT, Chunk, File, Folder, Link, Node
from codework_shell.fs.table import Table
from codework_shell.runtime import tick
from codework_shell.streams import FILE_CHUNK

Row = tuple[Any, ...]
"""A node's number, parent, name, mode and times, and then a link's target or a file's size and patches."""
Patch = tuple[int, int, Chunk]
"""A chunk's index, how many of its old bytes stay, and what follows them."""
Change = tuple[list[Row], list[int]]
"""The nodes that are new or differ, and the numbers of those that are gone."""
Originals = Mapping[int, Node | None]


def describe(originals: Originals, now: Callable[[int], Node | None]) -> Change:
    """What leads from the originals to the nodes as they are now."""
    rows, dropped = [], []
    for ino, old in originals.items():
        node = now(ino)
        if node is None:
            dropped.append(ino)
        else:
            rows.append(_row(node, old))
        tick()
    return rows, dropped


def _row(node: Node, old: Node | None) -> Row:
    content: Any = None
    if isinstance(node, File):
        content = node.size, _patches(node, old)
    elif isinstance(node, Link):
        content = node.target
    return node.ino, node.parent, node.name, node.mode, node.mtime, node.atime, node.ctime, content


def differing(file: File, old: Node | None) -> Iterator[tuple[int, Chunk]]:
    """The chunks that are not the very ones that the old file had there, with their indexes."""
    before = old.chunks if isinstance(old, File) else ()
    return compress(enumerate(file.chunks), map(is_not, file.chunks, chain(before, repeat(None))))


def _patches(file: File, old: Node | None) -> list[Patch]:
    patches: list[Patch] = []
    for index, chunk in differing(file, old):
        before = old.chunks[index] if isinstance(old, File) and index < len(old.chunks) else None
        if isinstance(chunk, bytearray):
            chunk = bytes(chunk)
        if isinstance(chunk, bytes) and isinstance(before, bytes | bytearray) and chunk.startswith(before):
            patches.append((index, len(before), chunk[len(before) :]))
        else:
            patches.append((index, 0, chunk))
    return patches


def apply(table: Table, change: Change) -> None:
    rows, dropped = change
    # Names go before any comes, because a change may swap two.
    for ino, parent, name, *_ in rows:
        if (old := table.get(ino)) and (old.parent != parent or old.name != name):
            _leave(table, old)
        tick()
    for ino in dropped:
        if old := table.get(ino):
            _leave(table, old)
            table.size -= old.size if isinstance(old, File) else 0
            table.drop(ino)
        tick()
    for node in [_put(table, *row) for row in rows]:
        if node.ino != ROOT and node.name not in _parent(table, node).entries:
            folder = table.own(_parent(table, node))
            folder.entries[node.name] = node.ino
            folder.subfolders += isinstance(node, Folder)
        tick()


def undo(table: Table, originals: Originals) -> None:
    apply(table, describe({ino: table.get(ino) for ino in originals}, originals.get))


def _parent(table: Table, node: Node) -> Folder:
    folder = table.get(node.parent)
    assert isinstance(folder, Folder)
    return folder


def _leave(table: Table, node: Node) -> None:
    if isinstance(folder := table.get(node.parent), Folder):
        folder = table.own(folder)
        del folder.entries[node.name]
        folder.subfolders -= isinstance(node, Folder)


def _put(
    table: Table,
    ino: int,
    parent: int,
    name: str,
    mode: int,
    mtime: int,
    atime: int,
    ctime: int,
    content: Any,
) -> Node:
    node = table.get(ino)
    if node is None:
        node = (
            Folder(mode, 0) if S_ISDIR(mode) else Link(mode, 0, content) if S_ISLNK(mode) else File(mode, 0)
        )
        table.add(node, ino)
    else:
        node = table.own(node)
    node.parent, node.name, node.mode = parent, name, mode
    node.mtime, node.atime, node.ctime = mtime, atime, ctime
    if isinstance(node, File):
        size, patches = content
        table.size += size - node.size
        node.size, chunks, length = size, node.chunks, -(-size // FILE_CHUNK)
        chunks[length:] = [b""] * (length - len(chunks))
        for index, kept, rest in patches:
            old = chunks[index]
            chunks[index] = bytes(old[:kept]) + rest if kept and isinstance(old, bytes | bytearray) else rest
    tick()
    return node
