"""Reads a frozen tree directly, as its keeper: permissions are for the scripts inside."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from stat import S_ISVTX

from codework_shell.fs import Image, Tree
from codework_shell.fs.nodes import ROOT, File, Folder, Node
from codework_shell.fs.tree import Handle, TreeFull
from codework_shell.runtime import tick
from codework_shell.streams import FILE_CHUNK, os_error


def descend(image: Image, path: str, start: int = ROOT) -> Node:
    """Follows no link."""
    node = image.node(start)
    for name in path.split("/"):
        if name in ("", "."):
            continue
        if not isinstance(node, Folder) or (name != ".." and name not in node.entries):
            raise os_error(errno.ENOENT, path)
        node = image.node(node.parent if name == ".." else node.entries[name])
    return node


def walk(image: Image, start: int = ROOT) -> Iterator[tuple[str, Node]]:
    """All that is below a folder, each folder before its content. Named pipes are left out.

    So is the scratch folder, unless the walk starts in it: it is no part of the project.
    """
    pending, scratch = [("", image.node(start))], scratch_folder(image)
    while pending:
        path, node = pending.pop()
        if path and node is scratch:
            continue
        if path and not (isinstance(node, File) and node.is_pipe):
            yield path, node
        if isinstance(node, Folder):
            prefix = f"{path}/" if path else ""
            pending += [
                (prefix + name, image.node(node.entries[name])) for name in sorted(node.entries)[::-1]
            ]
        tick()


def scratch_folder(image: Image) -> Node | None:
    """`/tmp`, if the shell made it. Its sticky bit tells it from a project's own folder of that name."""
    root = image.node(ROOT)
    assert isinstance(root, Folder)
    node = image.node(root.entries["tmp"]) if "tmp" in root.entries else None
    return node if isinstance(node, Folder) and node.mode & S_ISVTX else None


def content(file: File) -> Iterator[bytes]:
    for offset in range(0, file.size, FILE_CHUNK):
        yield file.read(offset, FILE_CHUNK)
        tick()


def copy_into(image: Image, tree: Tree) -> None:
    """Makes a tree like the image that shares no node with it, so that each can have its own storage."""
    if image.entries > tree.limits.tree_entries:
        raise TreeFull(f"treeEntries: {tree.limits.tree_entries}")
    tree.restore(Image.of(map(_without_content, image.nodes())))
    for node in image.nodes():
        if isinstance(node, File) and node.size:
            empty = tree.node(node.ino)
            assert isinstance(empty, File)
            handle = Handle(empty)
            for data in content(node):
                tree.write(handle, None, data)
            filled = tree.table.own(handle.node)
            filled.mtime, filled.ctime = node.mtime, node.ctime
        tick()


def _without_content(node: Node) -> Node:
    tick()
    twin = node.copy()
    if isinstance(twin, File):
        twin.resize(0)
    return twin
