"""Snapshots of a virtual tree: frozen images that share all that has not changed."""

from __future__ import annotations

from typing import IO, TYPE_CHECKING

from codework_protocol.errors import LimitExceeded
from codework_protocol.snapshots import Diff
from codework_shell.fs import Files, Image, Tree
from codework_shell.fs.nodes import ROOT, Folder
from codework_shell.fs.weights import NODE_BYTES, most_weight, weight
from codework_shell.runtime.total import total

from ...machine import total_exceeded
from .files import read_range

if TYPE_CHECKING:
    from .sandbox import VirtualSandbox

START = "start"
"""The key of the tree as it was created."""


class VirtualSnapshots:
    def __init__(self, sandbox: VirtualSandbox) -> None:
        self._sandbox = sandbox
        self.images: dict[str, Image] = {START: sandbox.tree.snapshot()}
        self.imported: set[str] = set()
        """The paths of the files that `fs.import` brought, up to as many as the tree may hold."""
        self._weight: int | None = None
        """At least what the images take together, once they have had to be weighed."""

    async def take(self, key: str, restoring: str | None = None) -> None:
        self._admit(key, restoring)
        self.images[key] = self._sandbox.tree.snapshot()

    def _admit(self, key: str, restoring: str | None) -> None:
        """Raises `LimitExceeded` unless the snapshots may hold the tree as it is.

        A full tree always fits once, and there is room for one more to save what a restore replaces.
        """
        if key == START or self._sandbox.persistent:
            return
        limits, table = self._sandbox.tree.limits, self._sandbox.tree.table
        if restoring is None and not total.can_store(NODE_BYTES * (1 + len(table.pages))):
            raise total_exceeded()
        most = limits.tree_bytes + limits.memory_bytes
        if not self._fits(most + 2 * NODE_BYTES * table.entries + (limits.tree_bytes if restoring else 0)):
            raise LimitExceeded(
                "The sandbox's snapshots would hold more than its limits `treeBytes` and `memoryBytes` "
                f"together, {most}. Delete some with `snapshot.delete`.",
                limit="memoryBytes",
            )

    def _fits(self, room: int) -> bool:
        """Weighing all the images is slow, so it is done only when a quick bound is too high."""
        held, image = [*self.images.values()], self._sandbox.tree.snapshot()
        if self._weight is None and sum(map(most_weight, [*held, image])) <= room:
            return True
        bound = None if self._weight is None else self._weight + weight([image], beside=held[-1])
        if bound is None or bound > room:
            bound = weight([*held, image])
        if bound <= room:
            self._weight = bound
        return bound <= room

    async def restore(self, key: str) -> None:
        self._sandbox.tree.restore(self.images[key])

    async def delete(self, key: str) -> None:
        self.images.pop(key, None)

    async def diff(self, since: str | None, until: str | None, folder: str | None) -> Diff:
        from .diff import diff_images

        old = self.images[since or START]
        new = self._sandbox.tree.snapshot() if until is None else self.images[until]
        return await self._sandbox.call(lambda _: diff_images(old, new, folder or "/"))

    async def pack(self, key: str, sink: IO[bytes]) -> None:
        from .archives import pack

        image = self.images[key]
        await self._sandbox.call(lambda _: pack(image, ROOT, None, sink))

    async def read(self, key: str, path: str, offset: int, length: int) -> tuple[bytes, int]:
        tree = Tree(self._sandbox.tree.limits, self.images[key])
        return await self._sandbox.call(lambda _: read_range(Files(tree), path, offset, length))

    async def known_paths(self) -> set[str]:
        from .images import walk

        images = [*self.images.values()]
        return self.imported | await self._sandbox.call(
            lambda _: {path for image in images for path, node in walk(image) if not isinstance(node, Folder)}
        )
