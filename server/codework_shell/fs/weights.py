"""How much memory images of a tree take, given that they share pages, nodes and chunks."""

from __future__ import annotations

from collections.abc import Iterable

from ..streams import FILE_CHUNK
from .nodes import File, Folder, Node
from .table import Image

NODE_BYTES = 512
"""About what a file or a folder takes, with its name and its entries in its folder and in the table."""
_SLOT_BYTES = 40
_CHUNK_SLOT_BYTES = 8


def most_weight(image: Image) -> int:
    """If it shared nothing."""
    return image.size + image.size // FILE_CHUNK * _CHUNK_SLOT_BYTES + (image.entries + 2) * 2 * NODE_BYTES


def weight(images: Iterable[Image], beside: Image | None = None) -> int:
    """Of all of them together. With `beside`, it is at least what they add to that image, and quick."""
    seen: set[int] = set()
    nodes: list[Node] = []
    size = 0
    for image in images:
        size += NODE_BYTES + _SLOT_BYTES * len(image.pages)
        for number, page in image.pages.items():
            known = beside.pages.get(number, {}) if beside else {}
            if page is known or id(page) in seen:
                continue
            seen.add(id(page))
            size += _SLOT_BYTES * len(page)
            for ino, node in page.items():
                old = known.get(ino)
                if node is not old and id(node) not in seen:
                    seen.add(id(node))
                    nodes.append(node)
                    if isinstance(old, File):
                        seen.update(map(id, old.chunks))
    for node in nodes:
        size += NODE_BYTES
        if isinstance(node, Folder):
            size += _SLOT_BYTES * len(node.entries)
        elif isinstance(node, File):
            size += _CHUNK_SLOT_BYTES * len(node.chunks)
            for index, chunk in enumerate(node.chunks):
                if id(chunk) not in seen:
                    seen.add(id(chunk))
                    size += min(FILE_CHUNK, node.size - index * FILE_CHUNK)
    return size
