"""A SQLite file with a versioned schema, shared safely by tasks and by processes."""

from __future__ import annotations

import asyncio
import os
import sqlite3
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

import aiosqlite

from codework_protocol.errors import StorageFailed

from .spare import Spare

Values = Sequence[Any]
Statement = tuple[str, Sequence[Values]]
"""SQL, and the values for each time that it is to run."""
Migration = tuple[str, ...]
"""The statements that take a schema from one version to the next."""

_BUSY_SECONDS = 30


class Database:
    """Tasks on a connection share its transaction, so they take turns."""

    def __init__(self, connection: aiosqlite.Connection, path: Path | None) -> None:
        self._connection = connection
        self._name = str(path or ":memory:")
        self._spare = Spare(path) if path else None
        self._turn = asyncio.Lock()

    @classmethod
    async def open(
        cls,
        path: Path | None,
        migrations: Sequence[Migration],
        *,
        fsync: bool = False,
        shrinkable: bool = False,
    ) -> Database:
        """`migrations[n]` takes the schema from version n to n + 1. With no path it is in memory.

        A commit always survives a crash of the process; with `fsync`, a loss of power too.
        A file that is made `shrinkable` can give pages back with `PRAGMA incremental_vacuum`.
        """
        name = str(path or ":memory:")
        try:
            if path is not None:
                os.close(os.open(path, os.O_CREAT | os.O_RDWR, 0o600))
            connection = await aiosqlite.connect(name, isolation_level=None, timeout=_BUSY_SECONDS)
        except (OSError, sqlite3.Error) as error:
            raise _explain(name, error) from None
        database = cls(connection, path)
        try:
            await database._prepare(migrations, fsync, shrinkable)
        except BaseException as error:
            await connection.close()
            if isinstance(error, sqlite3.Error):
                raise _explain(name, error) from None
            raise
        return database

    async def _prepare(self, migrations: Sequence[Migration], fsync: bool, shrinkable: bool) -> None:
        run = self._connection.execute_fetchall
        if await self._version(len(migrations)) < len(migrations):
            if shrinkable:  # This takes effect only before the first write.
                await run("PRAGMA auto_vacuum = INCREMENTAL")
            await self._use_wal()
            await run("BEGIN IMMEDIATE")
            # Another process may have migrated while this one waited for the lock.
            for migration in migrations[await self._version(len(migrations)) :]:
                for statement in migration:
                    await run(statement)
            await run(f"PRAGMA user_version = {len(migrations)}")
            await run("COMMIT")
        await run(f"PRAGMA synchronous = {'FULL' if fsync else 'NORMAL'}")
        # What is deleted, such as a user's prompts, must leave the file. Builds differ in their default.
        await run("PRAGMA secure_delete = ON")

    async def _use_wal(self) -> None:
        # This change does not wait for a lock as other statements do.
        for attempts_left in reversed(range(_BUSY_SECONDS * 20)):
            try:
                await self._connection.execute_fetchall("PRAGMA journal_mode = WAL")
                return
            except sqlite3.OperationalError as error:
                if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or not attempts_left:
                    raise
                await asyncio.sleep(0.05)

    async def _version(self, newest: int) -> int:
        [(version,)] = await self._connection.execute_fetchall("PRAGMA user_version")
        if version > newest:
            raise StorageFailed(
                f"{self._name} has format version {version}, and this codework reads up to {newest}. "
                "Upgrade codework."
            )
        return int(version)

    async def execute(self, sql: str, *values: Any) -> list[Any]:
        """Runs one statement, as a transaction of its own, and returns its rows."""
        async with self._turn:
            try:
                return list(await self._connection.execute_fetchall(sql, values))
            except sqlite3.Error as error:
                raise _explain(self._name, error) from None

    async def transact(self, statements: Iterable[Statement]) -> None:
        """Runs all of them or none."""
        async with self._turn:
            run = self._connection.execute_fetchall
            try:
                await run("BEGIN IMMEDIATE")
                for sql, rows in statements:
                    if rows:
                        await self._connection.executemany(sql, rows)
                await run("COMMIT")
            except BaseException as error:
                await asyncio.shield(self._connection.rollback())
                if isinstance(error, sqlite3.Error):
                    raise _explain(self._name, error) from None
                raise

    async def insist(self, statements: Sequence[Statement]) -> None:
        """`transact` for what leads to freeing room. On a full disk it may use the room that is set aside."""
        try:
            await self.transact(statements)
        except StorageFailed:
            if self._spare is None:
                raise
            self._spare.give_up()
            await self.empty_log()
            await self.transact(statements)

    async def set_room_aside(self) -> None:
        if self._spare:
            await self._spare.renew()

    async def empty_log(self) -> None:
        """Moves the log into the database, if there is room, and gives its space back to the disk."""
        with suppress(StorageFailed):
            await self.execute("PRAGMA wal_checkpoint(TRUNCATE)")

    async def close(self) -> None:
        async with self._turn:
            await self._connection.close()


def _explain(name: str, error: OSError | sqlite3.Error) -> StorageFailed:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
        cure = "The file is damaged, and was left as it is. Restore it from a backup, or move it aside."
    elif code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR):
        cure = "The disk may be full: free some space and try again."
    else:
        cure = "Check that the file and its folder can be written."
    return StorageFailed(f"Cannot use {name}: {error}. {cure}")
