"""The file of a `sqldb` sandbox: the nodes of its tree and of its snapshots, and their content."""

from __future__ import annotations

import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from . import spare
from .database import Database, Migration, Statement

LIVE = ""
"""In `nodes.tree`, where any other value is a snapshot's key."""

CRAMPED_BYTES = 64 * 1024 * 1024
"""With less than this free on the disk, what is deleted goes back to the disk at once."""
_BLOBS_PER_STEP = 32
_PAGES_PER_STEP = 16

MIGRATIONS: list[Migration] = [
    (
        """
        CREATE TABLE nodes (
            tree TEXT NOT NULL,
            ino INTEGER NOT NULL,
            parent INTEGER NOT NULL,
            name BLOB NOT NULL,
            mode INTEGER NOT NULL,
            mtime INTEGER NOT NULL,
            atime INTEGER NOT NULL,
            ctime INTEGER NOT NULL,
            size INTEGER NOT NULL,
            content BLOB NOT NULL,
            PRIMARY KEY (tree, ino)
        ) WITHOUT ROWID
        """,
        "CREATE TABLE blobs (id INTEGER PRIMARY KEY, data BLOB NOT NULL, crc32 INTEGER NOT NULL)",
    ),
]


class NodeRow(NamedTuple):
    ino: int
    parent: int
    name: bytes
    mode: int
    mtime: int
    atime: int
    ctime: int
    size: int
    content: bytes
    """A link's target, or a file's blob ids as little-endian 64-bit integers."""


class BlobRow(NamedTuple):
    id: int
    data: bytes
    crc32: int


_NODE = ", ".join(NodeRow._fields)
_PUT_NODE = f"INSERT OR REPLACE INTO nodes (tree, {_NODE}) VALUES ('{LIVE}'{', ?' * len(NodeRow._fields)})"
_COPY_LIVE = f"INSERT INTO nodes (tree, {_NODE}) SELECT ?, {_NODE} FROM nodes WHERE tree = '{LIVE}'"


class TreeFile:
    def __init__(self, database: Database, path: Path | None) -> None:
        self._database, self._path = database, path

    @classmethod
    async def open(cls, path: Path | None) -> TreeFile:
        """With no path it is in memory."""
        database = await Database.open(path, MIGRATIONS, fsync=True, shrinkable=path is not None)
        # Zeros over every deleted file would take as much room again.
        await database.execute("PRAGMA secure_delete = FAST")
        return cls(database, path)

    async def close(self) -> None:
        await self._database.close()

    async def trees(self) -> list[str]:
        return [tree for (tree,) in await self._database.execute("SELECT DISTINCT tree FROM nodes")]

    async def nodes(self, tree: str) -> Iterator[NodeRow]:
        """Lazy, so that a large tree can be gone through off the loop."""
        rows = await self._database.execute(f"SELECT {_NODE} FROM nodes WHERE tree = ?", tree)
        return map(NodeRow._make, rows)

    async def blob_ids(self) -> set[int]:
        return {blob_id for (blob_id,) in await self._database.execute("SELECT id FROM blobs")}

    async def blobs_from(self, first_id: int, count: int) -> list[BlobRow]:
        sql = "SELECT id, data, crc32 FROM blobs WHERE id >= ? ORDER BY id LIMIT ?"
        return [BlobRow._make(row) for row in await self._database.execute(sql, first_id, count)]

    async def change(
        self,
        *,
        nodes: Sequence[NodeRow],
        dropped_nodes: Sequence[int],
        blobs: Sequence[BlobRow],
        dropped_blobs: Sequence[int],
        snapshot: str | None,
    ) -> None:
        """Changes the live tree in one transaction. With `snapshot`, it keeps a copy under that key."""
        statements: list[Statement] = [
            ("DELETE FROM blobs WHERE id = ?", [(blob_id,) for blob_id in dropped_blobs]),
            ("INSERT INTO blobs (id, data, crc32) VALUES (?, ?, ?)", blobs),
            ("DELETE FROM nodes WHERE tree = ? AND ino = ?", [(LIVE, ino) for ino in dropped_nodes]),
            (_PUT_NODE, nodes),
            (_COPY_LIVE, [] if snapshot is None else [(snapshot,)]),
        ]
        try:
            await (self._database.transact if blobs or snapshot else self._database.insist)(statements)
        finally:
            # The log may have taken all of the disk, and later there may be no room to move a long one.
            if self.is_cramped():
                await self._database.empty_log()
        await self._database.set_room_aside()

    async def delete(self, snapshot: str) -> None:
        await self._database.insist([("DELETE FROM nodes WHERE tree = ?", [(snapshot,)])])

    def _free_bytes(self) -> int:
        return shutil.disk_usage(self._path.parent).free if self._path else CRAMPED_BYTES

    def is_cramped(self) -> bool:
        return self._free_bytes() < CRAMPED_BYTES

    async def reclaim(self, blob_ids: Sequence[int]) -> None:
        """Deletes the blobs and shrinks the file, in steps that each need little room."""
        for at in range(0, len(blob_ids), _BLOBS_PER_STEP):
            rows = [(blob_id,) for blob_id in blob_ids[at : at + _BLOBS_PER_STEP]]
            await self._database.insist([("DELETE FROM blobs WHERE id = ?", rows)])
            await self._database.empty_log()
        [(unused,)] = await self._database.execute("PRAGMA freelist_count")
        [(shrinkable,)] = await self._database.execute("PRAGMA auto_vacuum")
        while shrinkable and unused > 0:
            # A page that moves is written to the log first.
            pages = max(_PAGES_PER_STEP, self._free_bytes() // (4 * 4096))
            await self._database.insist([("PRAGMA incremental_vacuum(1)", [()] * min(pages, unused))])
            await self._database.empty_log()
            unused -= pages


def delete_tree_file(path: Path) -> None:
    for suffix in (spare.SUFFIX, "-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
