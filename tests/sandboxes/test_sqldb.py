import asyncio
import signal
import sqlite3
import subprocess
from contextlib import closing

import pytest

from codework_client import errors, sqldb
from codework_server.sandboxes.virtual.blobs import Cache
from codework_server.sandboxes.virtual.stored_tree import StoredTree
from codework_server.store.trees import LIVE
from codework_shell.fs import Tree
from codework_shell.fs.nodes import ROOT
from codework_shell.limits import Limits
from codework_shell.shell import Shell

from .contract import EVERY_BYTE, output

DESCRIBE = (
    "find . -mindepth 1 -printf '%p %y %m %T@ %s %l\\n' | sort; find . -type f | sort | xargs -d '\\n' md5sum"
)


def query(daemon, sql):
    [path] = (daemon.home / "sqldb").glob("*.db")
    with closing(sqlite3.connect(path)) as connection:
        return connection.execute(sql).fetchone()[0]


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
async def test_every_acknowledged_write_comes_back(new_daemon, how):
    daemon = new_daemon().start()
    async with daemon.connect() as client:
        sandbox = await client.create_sandbox(sandbox=sqldb(persist=True), env={"A": "1"}, labels={"k": "v"})
        await sandbox.write("d/caf\uefe9", EVERY_BYTE * 300, mode=0o600)
        await output(sandbox, "seq 3000000 > big; ln -s d link; mkdir -m 700 e; echo x > gone")
        snapshot, then = await sandbox.snapshot(), await output(sandbox, DESCRIBE)
        await output(sandbox, "rm gone; mv d e/; echo more >> big; printf X 1<> big; truncate -s 70000 e/d/*")
        now = await output(sandbox, DESCRIBE)

        await asyncio.to_thread(lambda: (daemon.stop(how), daemon.start()))
        assert (await sandbox.refresh()).labels == {"k": "v"}
        assert await output(sandbox, DESCRIBE + "; echo $A") == now + "1\n"
        await sandbox.restore(snapshot)
        await asyncio.to_thread(lambda: (daemon.kill(), daemon.start()))
        await sandbox.refresh()
        assert await output(sandbox, DESCRIBE) == then
        await sandbox.close()
    assert not list((daemon.home / "sqldb").iterdir())


async def test_snapshots_share_content_and_garbage_goes(new_daemon):
    daemon = new_daemon().start()
    async with (
        daemon.connect() as client,
        await client.create_sandbox(sandbox=sqldb(persist=True)) as sandbox,
    ):
        await output(sandbox, "head -c 1000000 /dev/urandom > f")
        snapshots = [await sandbox.snapshot() for _ in range(3)]
        await output(sandbox, "rm f")
        assert query(daemon, "SELECT sum(length(data)) FROM blobs") == 1_000_000
        for snapshot in snapshots:
            await client.snapshot_delete(sandbox_id=sandbox.id, snapshot_id=snapshot)
        await sandbox.write("g", "abc")
        assert query(daemon, "SELECT sum(length(data)) FROM blobs") == 3
        assert query(daemon, "PRAGMA user_version") == 1


@pytest.mark.slow
async def test_a_file_larger_than_the_cache_reads_back_even_once_deleted(client):
    async with await client.create_sandbox(sandbox="sqldb") as sandbox:
        written = await output(sandbox, "head -c 80000000 /dev/urandom | tee f | md5sum")
        session = await sandbox.session()
        assert await output(session, "{ rm f; head -c 20000000 /dev/urandom > g; md5sum; } < f") == written


async def test_a_damaged_file_harms_only_its_own_sandbox(new_daemon):
    daemon = new_daemon().start()
    async with daemon.connect() as client:
        await client.create_sandbox(sandbox=sqldb(persist=True), sandbox_id="hurt")
        [path] = (daemon.home / "sqldb").glob("*.db")
        await (await client.create_sandbox(sandbox=sqldb(persist=True), sandbox_id="well")).write("f", "kept")
    daemon.stop()
    path.write_bytes(b"garbage" * 1000)
    async with daemon.start().connect() as client:
        with pytest.raises(errors.StorageFailed, match="damaged"):
            await client.attach("hurt")
        assert await (await client.attach("well")).read("f") == "kept"
        await client.sandbox_close(sandbox_id="hurt")
        assert [info.sandbox_id for info in await client.sandboxes()] == ["well"]


@pytest.fixture
async def reopened(tmp_path):
    """Stores a small tree, runs some SQL on its file, and opens it again."""
    path, opened = tmp_path / "tree.db", []

    async def reopen(sql):
        stored, tree = await StoredTree.open(path, Cache(0)), Tree(Limits())
        tree.table.changed = {ROOT}
        await Shell(tree, {}).run("mkdir -p d/e; echo kept > g; echo content > d/f", timeout=60)
        await stored.commit(tree.table)
        await stored.close()
        with closing(sqlite3.connect(path)) as connection:
            connection.executescript(sql)
        opened.append(await StoredTree.open(path, Cache(0)))
        return Shell(Tree(Limits(), (await opened[0].load())[LIVE]), {})

    yield reopen
    for stored in opened:
        await stored.close()


@pytest.mark.parametrize(
    ("sql", "problem"),
    [
        ("PRAGMA user_version = 99", "version 99.*Upgrade"),
        ("DELETE FROM nodes WHERE ino = 1", "damaged"),
        ("DELETE FROM nodes WHERE ino = 2", "damaged"),
        ("UPDATE nodes SET parent = 3 WHERE ino = 2", "damaged"),
        ("UPDATE nodes SET size = 100000 WHERE size", "damaged"),
        ("UPDATE nodes SET content = x'01' WHERE size", "damaged"),
        ("UPDATE nodes SET name = 5", "damaged"),
    ],
)
async def test_a_newer_or_inconsistent_file_is_refused(reopened, sql, problem):
    with pytest.raises(errors.StorageFailed, match=problem):
        await reopened(sql)


@pytest.mark.parametrize(
    "harm", ["DELETE FROM blobs", "UPDATE blobs SET data = CAST('contenT' || x'0a' AS BLOB)"]
)
async def test_damaged_content_fails_only_its_own_file(reopened, harm):
    shell = await reopened(f"{harm} WHERE length(data) = 8")
    result = await shell.run("cat d/f g", timeout=60)
    assert (result.stdout, result.stderr) == (b"kept\n", b"cat: d/f: Input/output error\n")
    assert "damaged" in result.notices[0]


async def test_a_fork_outlives_its_source_and_a_crash(new_daemon):
    daemon = new_daemon().start()
    async with daemon.connect() as client:
        async with await client.create_sandbox(sandbox="sqldb") as source:
            await output(source, "mkdir d; seq 3000000 > d/big; ln -s d l; mkfifo d/p.fifo; chmod 500 d")
            described = await output(source, DESCRIBE)
            copy, fork = await source.fork(sandbox="memory"), await source.fork(sandbox=sqldb(persist=True))
        assert await output(copy, DESCRIBE) == described
        await asyncio.to_thread(lambda: (daemon.kill(), daemon.start()))
        await fork.refresh()
        assert await output(fork, DESCRIBE + "; echo new > f") == described
        assert [file.path for file in (await fork.diff()).files] == ["f"]


def test_a_persistent_sandbox_needs_no_daemon(new_daemon):
    daemon = new_daemon()
    assert (
        daemon.cli("sandbox", "create", "--id", "notes", "-d", "sqldb", "-o", "persist=true").stdout
        == "notes\n"
    )
    assert daemon.cli("exec", "-s", "notes", "echo kept > f").returncode == 0
    assert daemon.cli("exec", "-s", "notes", "cat f").stdout == "kept\n"


async def test_a_full_disk_is_a_clear_error_and_loses_nothing_acknowledged(new_daemon):
    daemon = new_daemon()
    (daemon.home / "sqldb").mkdir()
    small_disk = [
        "unshare",
        "--map-root-user",
        "--mount",
        "sh",
        "-c",
        'mount -t tmpfs -o size=1m x "$0" && exec "$@"',
    ]
    if subprocess.run([*small_disk, daemon.home / "sqldb", "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk in a private namespace")
    async with daemon.start(prefix=[*small_disk, daemon.home / "sqldb"]).connect() as client:
        sandbox = await client.create_sandbox(sandbox=sqldb(persist=True))
        await sandbox.write("kept", "safe")
        with pytest.raises(errors.StorageFailed, match="full"):
            await sandbox.exec("head -c 3000000 /dev/urandom > big")
        assert await output(await client.create_sandbox(), "echo neighbour") == "neighbour\n"
        assert await output(sandbox, "ls; cat kept") == "kept\nsafe"
        with pytest.raises(errors.StorageFailed, match="taken back"):
            await sandbox.edit("kept", "safe", "x" * 2_000_000)
        with pytest.raises(errors.StorageFailed):
            for number in range(100):
                await sandbox.exec(f"head -c 40000 /dev/urandom > part{number}")
        assert await output(sandbox, "rm part*; cat kept") == "safe"
        assert await output(sandbox, "head -c 200000 /dev/urandom > again; ls") == "again\nkept\n"
