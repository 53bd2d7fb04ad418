"""The file of a `sqldb` sandbox: the nodes of its tree and of its snapshots, and their content."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from .database import Database, Migration, Statement

LIVE = ""
"""In `nodes.tree`, where any other value is a snapshot's key."""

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
    def __init__(self, database: Database) -> None:
        self._database = database

    @classmethod
    async def open(cls, path: Path | None) -> TreeFile:
        """With no path it is in memory."""
        return cls(await Database.open(path, MIGRATIONS, fsync=True))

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
        await self._database.transact(statements)

    async def delete(self, snapshot: str) -> None:
        await self._database.execute("DELETE FROM nodes WHERE tree = ?", snapshot)


def delete_tree_file(path: Path) -> None:
    for suffix in ("-wal", "-shm", ""):
        Path(f"{path}{suffix}").unlink(missing_ok=True)
