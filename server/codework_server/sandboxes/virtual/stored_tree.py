"""A tree and its snapshots as rows of SQLite.

Names, modes and times are also held in memory, so that no operation on a path ever waits. Content is
only in the database and its cache, and snapshots share it.
"""

from __future__ import annotations

import asyncio
import stat
import struct
import zlib
from collections.abc import Iterable
from pathlib import Path

from codework_protocol.errors import StorageFailed
from codework_shell.fs import Image, Tree
from codework_shell.fs.nodes import ROOT, File, Folder, Link, Node
from codework_shell.fs.table import Table
from codework_shell.streams import FILE_CHUNK
from codework_shell.text import decode, encode

from ...store.trees import LIVE, BlobRow, NodeRow, TreeFile
from .blobs import Blob, Blobs, Cache

_NODES_PER_TURN = 500
_BLOBS_PER_TURN = 64


class StoredTree:
    def __init__(self, file: TreeFile, path: Path | None, cache: Cache) -> None:
        self._file, self._path = file, path
        self._on_disk: Image | None = None
        self._blobs = Blobs(file, cache)
        self._turn = asyncio.Lock()

    @classmethod
    async def open(cls, path: Path | None, cache: Cache) -> StoredTree:
        return cls(await TreeFile.open(path), path, cache)

    @property
    def busy(self) -> bool:
        return self._turn.locked()

    async def close(self) -> None:
        async with self._turn:
            self._blobs.clear_cache()
            await self._file.close()

    # Reading

    async def load(self) -> dict[str, Image]:
        """Every tree, by its key. Their content is checked only when it is read."""
        images: dict[str, Image] = {}
        shared: dict[NodeRow, Node] = {}
        stored = await self._file.blob_ids()
        for tree in await self._file.trees():
            rows = await self._file.nodes(tree)
            try:
                images[tree] = await asyncio.to_thread(self._image, rows, shared)
            except (ValueError, TypeError, AttributeError, struct.error) as error:
                raise StorageFailed(
                    f"{self._path} is damaged ({error}), and was left as it is. "
                    "Restore it from a backup, or close the sandbox."
                ) from None
        # A missing row keeps its number, so that no new content can take its place in a file.
        self._blobs.next_id = max([*stored, *self._blobs], default=0) + 1
        self._blobs.add_garbage(list(stored.difference(self._blobs)))
        self._on_disk = images.get(LIVE)
        return images

    def _image(self, rows: Iterable[NodeRow], shared: dict[NodeRow, Node]) -> Image:
        nodes: dict[int, Node] = {}
        for row in rows:
            node = shared.get(row) or self._node(row)
            if not isinstance(node, Folder):
                shared[row] = node
            nodes[node.ino] = node
        for node in nodes.values():
            parent = nodes.get(node.parent)
            if not isinstance(parent, Folder):
                raise ValueError("a folder is missing")
            if node.ino != ROOT:
                parent.entries[node.name] = node.ino
                parent.subfolders += isinstance(node, Folder)
        image = Image.of(nodes.values())
        if not isinstance(nodes.get(ROOT), Folder) or _count_below(image) != image.entries:
            raise ValueError("some files are in no folder")
        return image

    def _node(self, row: NodeRow) -> Node:
        ino, parent, name, mode, mtime, atime, ctime, size, content = row
        node: Node
        if stat.S_ISDIR(mode):
            node = Folder(mode, mtime)
        elif stat.S_ISLNK(mode):
            node = Link(mode, mtime, decode(content))
        else:
            node = File(mode, mtime)
            node.size = size
            node.chunks = [self._blobs.get(blob_id) for (blob_id,) in struct.iter_unpack("<q", content)]
            if len(node.chunks) != -(-size // FILE_CHUNK):
                raise ValueError("the size of a file does not match its content")
        node.ino, node.parent, node.name, node.atime, node.ctime = ino, parent, decode(name), atime, ctime
        return node

    # Writing

    async def commit(self, table: Table, snapshot: str | None = None) -> Image:
        """Stores the tree as it is at one moment, in one transaction, and returns that image."""
        async with self._turn:
            if cramped := self._file.is_cramped():
                await self._reclaim()
            # Taken together: no blob that is garbage by now can be in the image.
            changed, table.changed = table.changed or set(), set()
            image, garbage = table.freeze(), [] if cramped else self._blobs.take_garbage()
            try:
                await self._store(image, changed, garbage, snapshot)
            except BaseException:
                table.changed |= changed
                self._blobs.add_garbage(garbage)
                raise
            self._on_disk = image if self._path else None
            if cramped:
                await self._reclaim()
            return image

    async def take_back(self, tree: Tree) -> bool:
        """Makes the tree what is on disk. False if nothing is."""
        async with self._turn:
            if self._on_disk is None:
                return False
            tree.restore(self._on_disk)
            tree.table.changed = set()
            return True

    async def _reclaim(self) -> None:
        if garbage := self._blobs.take_garbage():
            try:
                await self._file.reclaim(garbage)
            except StorageFailed:
                self._blobs.add_garbage(garbage)

    async def _store(self, image: Image, changed: set[int], garbage: list[int], snapshot: str | None) -> None:
        rows, dropped = [], []
        fresh: dict[int, tuple[int, bytes]] = {}
        places: list[tuple[File, int, int]] = []
        for count, ino in enumerate(sorted(changed), 1):
            node = image.get(ino)
            if node is None:
                dropped.append(ino)
            else:
                rows.append(self._row(node, fresh, places))
            if not count % _NODES_PER_TURN:
                await asyncio.sleep(0)
        await self._file.change(
            nodes=rows,
            dropped_nodes=dropped,
            blobs=await _with_checksums(fresh.values()),
            dropped_blobs=garbage,
            snapshot=snapshot,
        )
        # The content is the same, so this may change nodes that are frozen.
        blobs = {blob_id: self._blobs.remember(blob_id, data) for blob_id, data in fresh.values()}
        for file, index, blob_id in places:
            file.chunks[index] = blobs[blob_id]

    def _row(
        self, node: Node, fresh: dict[int, tuple[int, bytes]], places: list[tuple[File, int, int]]
    ) -> NodeRow:
        """Adds the chunks that are not stored yet to `fresh`, once each, and where they are to `places`."""
        size, content = 0, encode(node.target) if isinstance(node, Link) else b""
        if isinstance(node, File):
            ids = []
            for index, chunk in enumerate(node.chunks):
                if isinstance(chunk, Blob):
                    ids.append(chunk.id)
                    continue
                assert isinstance(chunk, bytes | bytearray)
                if id(chunk) not in fresh:
                    fresh[id(chunk)] = (self._blobs.next_id, bytes(chunk))
                    self._blobs.next_id += 1
                ids.append(fresh[id(chunk)][0])
                places.append((node, index, ids[-1]))
            size, content = node.size, struct.pack(f"<{len(ids)}q", *ids)
        times = (node.mtime, node.atime, node.ctime)
        return NodeRow(node.ino, node.parent, encode(node.name), node.mode, *times, size, content)

    async def delete(self, snapshot: str) -> None:
        async with self._turn:
            await self._file.delete(snapshot)


def _count_below(image: Image) -> int:
    count, pending = 0, [ROOT]
    while pending:
        if isinstance(folder := image.node(pending.pop()), Folder):
            count += len(folder.entries)
            pending += folder.entries.values()
    return count


async def _with_checksums(blobs: Iterable[tuple[int, bytes]]) -> list[BlobRow]:
    """SQLite does not notice a bit that has changed inside a value."""
    rows = []
    for count, (blob_id, data) in enumerate(blobs, 1):
        rows.append(BlobRow(blob_id, data, zlib.crc32(data)))
        if not count % _BLOBS_PER_TURN:
            await asyncio.sleep(0)
    return rows
