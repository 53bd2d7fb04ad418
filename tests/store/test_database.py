import asyncio

import pytest

from codework_protocol.errors import StorageFailed
from codework_server.store.database import Database

FIRST = ("CREATE TABLE t (a UNIQUE)", "INSERT INTO t VALUES (1)")
SECOND = ("ALTER TABLE t ADD COLUMN b DEFAULT 2",)


async def rows(path, migrations):
    database = await Database.open(path, migrations)
    try:
        return await database.execute("SELECT * FROM t")
    finally:
        await database.close()


async def test_each_migration_runs_once_even_when_many_open_at_once(tmp_path):
    assert await asyncio.gather(*(rows(tmp_path / "db", [FIRST]) for _ in range(8))) == [[(1,)]] * 8
    assert await rows(tmp_path / "db", [FIRST, SECOND]) == [(1, 2)]
    with pytest.raises(StorageFailed, match="version 2"):
        await rows(tmp_path / "db", [FIRST])


async def test_a_migration_that_fails_changes_nothing(tmp_path):
    await rows(tmp_path / "db", [FIRST])
    with pytest.raises(StorageFailed):
        await rows(tmp_path / "db", [FIRST, ("DELETE FROM t", "nonsense")])
    assert await rows(tmp_path / "db", [FIRST]) == [(1,)]


async def test_a_statement_of_a_migration_may_hold_semicolons():
    trigger = "CREATE TRIGGER d AFTER DELETE ON t BEGIN\nINSERT INTO t VALUES ('x;\ny');\nEND"
    assert await rows(None, [FIRST, (trigger, "DELETE FROM t WHERE a = 1")]) == [("x;\ny",)]


async def test_a_transaction_is_whole_or_absent():
    database = await Database.open(None, [FIRST])
    with pytest.raises(StorageFailed):
        await database.transact([("INSERT INTO t VALUES (?)", [(2,), (1,)])])
    assert await database.execute("SELECT a FROM t") == [(1,)]
    await database.close()
