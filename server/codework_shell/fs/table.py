"""The nodes of a tree by inode number, in pages that are copied on write.

Freezing a table costs one pointer per page, and shares every node until either side changes it.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import TypeVar

from ..tuning import step
from .nodes import File, Folder, Node

N = TypeVar("N", bound=Node)

PAGE_BITS = step(8, tiny=1)
Pages = dict[int, dict[int, Node]]


@dataclass(frozen=True, slots=True)
class Image:
    """A tree at one moment. Nothing in it ever changes."""

    pages: Pages
    entries: int
    size: int
    next_ino: int

    @classmethod
    def of(cls, nodes: Iterable[Node]) -> Image:
        """From nodes that no table owns, the root among them."""
        pages: Pages = {}
        count = size = last = 0
        for node in nodes:
            pages.setdefault(node.ino >> PAGE_BITS, {})[node.ino] = node
            count += 1
            size += node.size if isinstance(node, File) else 0
            last = max(last, node.ino)
        return cls(pages, count - 1, size, last + 1)

    def node(self, ino: int) -> Node:
        return self.pages[ino >> PAGE_BITS][ino]

    def get(self, ino: int) -> Node | None:
        return self.pages.get(ino >> PAGE_BITS, {}).get(ino)

    def nodes(self) -> Iterator[Node]:
        for page in self.pages.values():
            yield from page.values()


class Table:
    __slots__ = ("_owned", "_token", "changed", "entries", "next_ino", "originals", "pages", "size")

    def __init__(self, image: Image) -> None:
        self.changed: set[int] | None = None
        """If set, collects the number of every node that is added, changed or dropped."""
        self.originals: dict[int, Node | None] | None = None
        """If set, collects each node as it was before its first change, or None for one that is added.

        A folder in it may lack its entries. `load` adds nothing to it.
        """
        self.pages: Pages = {}
        self.next_ino = 0
        self.load(image)

    def load(self, image: Image) -> None:
        if self.changed is not None:
            for number in self.pages.keys() | image.pages.keys():
                old, new = self.pages.get(number, {}), image.pages.get(number, {})
                if old is not new:
                    self.changed.update(ino for ino in {*old, *new} if old.get(ino) is not new.get(ino))
        self.pages = image.pages.copy()
        self.entries, self.size = image.entries, image.size
        self.next_ino = max(self.next_ino, image.next_ino)
        self._disown()

    def freeze(self) -> Image:
        self._disown()
        return Image(self.pages.copy(), self.entries, self.size, self.next_ino)

    def _disown(self) -> None:
        self._token = object()
        self._owned: set[int] = set()

    def get(self, ino: int) -> Node | None:
        page = self.pages.get(ino >> PAGE_BITS)
        return page.get(ino) if page else None

    def add(self, node: Node, ino: int = 0) -> None:
        """It gets the next number, unless it is given one that is free."""
        node.ino, node.owner = ino or self.next_ino, self._token
        self.next_ino = max(self.next_ino, node.ino + 1)
        if self.originals is not None:
            self.originals[node.ino] = None
        self.entries += 1
        self._page(node.ino)[node.ino] = node

    def own(self, node: N) -> N:
        """The current node of that number, fit to be changed in place."""
        if self.originals is not None and node.ino not in self.originals:
            copy = Node.copy if type(node) is Folder else type(node).copy
            self.originals[node.ino] = copy(node) if node.owner is self._token else node
        if node.owner is not self._token:
            node = node.copy()
            node.owner = self._token
            self._page(node.ino)[node.ino] = node
        elif self.changed is not None:
            self.changed.add(node.ino)
        return node

    def drop(self, ino: int) -> None:
        page = self._page(ino)
        node = page.pop(ino)
        if self.originals is not None and self.originals.setdefault(ino, node) is None:
            del self.originals[ino]
        self.entries -= 1
        if not page:
            del self.pages[ino >> PAGE_BITS]
            self._owned.discard(ino >> PAGE_BITS)

    def _page(self, ino: int) -> dict[int, Node]:
        if self.changed is not None:
            self.changed.add(ino)
        number = ino >> PAGE_BITS
        if number not in self._owned:
            self._owned.add(number)
            self.pages[number] = self.pages.get(number, {}).copy()
        return self.pages[number]
