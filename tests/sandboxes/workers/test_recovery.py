"""What outlives a worker, and what callers are told."""

import asyncio
import os
import subprocess

import pytest

from codework_client import errors, memory, sqldb
from tests.daemons import serving
from tests.sandboxes.contract import EVERY_BYTE, output, started

from .kills import campaign
from .trouble import replace_workers, stop, until, workers

pytestmark = pytest.mark.slow

ONE_WORKER = "[server]\nworkers = 1\n"
MIB = 1024 * 1024
DESCRIBE = "find . -printf '%p %y %m %T@ %s %l %i\\n' | sort; find . -type f | sort | xargs -d '\\n' md5sum"


@pytest.fixture(scope="module")
def daemon():
    with serving(config=ONE_WORKER) as running:
        yield running


@pytest.fixture
async def box(client):
    async with await client.create_sandbox() as made:
        yield made


async def test_files_snapshots_and_forks_come_back_exactly(client):
    expected = []
    for driver in (memory(), sqldb(), sqldb(persist=True)):
        box = await client.create_sandbox(sandbox=driver, env={"A": "1"})
        await box.write("d/caf\uefe9", EVERY_BYTE * 300, mode=0o600)
        await output(
            box, "seq 300000 > big; ln -s d link; mkdir -m 700 e; mkfifo p; touch -d 2001-01-01 gone"
        )
        snapshot, then = await box.snapshot(), await output(box, DESCRIBE)
        forks = [await box.fork(sandbox=each) for each in (memory(), sqldb())]
        await output(box, "rm gone; mv d e/; echo more >> big; printf X 1<> big; truncate -s 70000 e/d/*")
        await output(forks[0], "mv big t; mv link big; mv t link")
        expected.append((box, snapshot, then, {each: await output(each, DESCRIBE) for each in (box, *forks)}))
    await replace_workers(client)
    for box, snapshot, _, described in expected:
        for each, now in described.items():
            assert await output(each, f"{DESCRIBE}; echo $A") == f"{now}1\n"
        await box.restore(snapshot)
    await replace_workers(client)
    for box, _, then, described in expected:
        assert await output(box, DESCRIBE) == then
        await asyncio.gather(*(each.close() for each in described))


async def test_a_session_says_what_it_lost_and_keeps_its_folder(client, box):
    session, homeless = await box.session(), await box.session()
    await output(session, "mkdir 'a b' gone; cd 'a b'; x=1")
    await output(homeless, "cd gone")
    await output(box, "rmdir gone")
    await replace_workers(client)
    result = await session.exec("pwd; echo $x; y=2")
    assert result.stdout == "/a b\n\n" and "lost its variables" in result.notices[0]
    result = await session.exec("echo $y")
    assert (result.stdout, result.notices) == ("2\n", [])
    result = await homeless.exec("rm -r *")
    assert result.exit_code == 1 and "did not run" in result.notices[-1]
    assert await output(box, "ls") == "a b\n"


async def test_what_jobs_wrote_is_kept_and_one_that_was_cut_short_is_told_of(client, box):
    await output(box, "(sleep 0.2; echo late > f) &")
    async with await client.create_sandbox() as other:
        await output(other, "(sleep 0.2; echo seen > f; sleep 60) &")

        async def ended():
            return (await box.refresh()).size_bytes and [each.size for each in await other.entries()] == [5]

        await until(ended)
        await replace_workers(client)
        result = await other.exec("cat f")
        assert result.stdout == "seen\n" and "background jobs ended" in result.notices[0]
    result = await box.exec("cat f")
    assert (result.stdout, result.notices) == ("late\n", [])


async def test_calls_in_flight_go_on_or_say_what_became_of_them(client, box):
    async with await client.create_sandbox() as other, await client.create_sandbox() as third:
        quiet = asyncio.ensure_future(box.exec("echo once >> f; until [ -e go ]; do sleep 0.01; done; cat f"))
        heard = await started(other, "echo x > f; echo; sleep 60")
        partly = await started(third, "echo x > f; echo; sleep 60")
        await third.write("g", "saves all that the sandbox has by now")
        await replace_workers(client)
        with pytest.raises(errors.Overloaded, match="no effect"):
            await heard
        with pytest.raises(errors.CallInterrupted):
            await partly
        assert (await output(other, "ls"), await output(third, "ls")) == ("", "f\ng\n")
    await box.write("go", "")
    assert (await quiet).stdout == "once\n"


async def test_a_stopped_worker_is_replaced_and_nobody_is_blamed(client, box):
    await box.write("f", "kept")
    sleeping = asyncio.ensure_future(box.exec("until [ -e go ]; do sleep 0.01; done"))
    await box.read("f")
    await stop((await workers(client))[0].pid)
    await box.write("go", "")
    assert (await sleeping).exit_code == 0 and await box.read("f") == "kept"


async def journal_below(client, size):
    async def shrunk():
        return (await workers(client))[0].journal_bytes < size

    await until(shrunk)


async def test_the_journal_is_compacted_keeps_what_is_shared_and_is_given_back(client, box):
    await output(box, "head -c 4000000 /dev/urandom > base")
    forks = [await box.fork() for _ in range(20)]
    for number in range(30):
        await output(forks[number % 2], f"head -c 2000000 /dev/urandom > churn; echo {number} > n")
        await box.snapshot()
    described = [await output(each, DESCRIBE) for each in forks[:3]]
    await journal_below(client, 20 * MIB)
    await replace_workers(client)
    assert [await output(each, DESCRIBE) for each in forks[:3]] == described
    for each in forks:
        await output(each, "test -s base")

    async def reported():
        return (await workers(client))[0].memory_bytes

    await until(reported)
    assert await reported() < 100 * MIB
    await asyncio.gather(box.close(), *(each.close() for each in forks))
    await journal_below(client, MIB)


async def test_a_full_disk_refuses_the_change_and_leaves_a_way_out(new_daemon):
    daemon = new_daemon(config=ONE_WORKER)
    script = 'cp "$0/config.toml" .; mount -t tmpfs -o size=8m x "$0" && cp config.toml "$0" && exec "$@"'
    small_disk = ["unshare", "--map-root-user", "--mount", "sh", "-c", script, daemon.home]
    if subprocess.run([*small_disk, "true"], capture_output=True, cwd=daemon.folder).returncode:
        pytest.skip("cannot mount a small disk in a private namespace")
    daemon.env["CODEWORK_TOKEN"] = "a-token-for-this-test"
    command = [*small_disk, "codework", "serve", "--port", "0", "--socket", daemon.socket]
    with daemon.log_path.open("ab") as log:
        daemon.process = subprocess.Popen(command, env=daemon.env, cwd=daemon.folder, stderr=log)

    async def listening():
        return "listening on" in daemon.log()

    await until(listening)
    daemon.url = "http://unused"
    async with daemon.connect("unix") as client:
        for driver in ("memory", "sqldb"):
            box = await client.create_sandbox(sandbox=driver)
            await output(box, "mkdir d; echo safe > d/kept; head -c 3000000 /dev/urandom > big")
            described = await output(box, DESCRIBE)
            with pytest.raises(errors.StorageFailed, match=r"full.*undone"):
                await box.exec("mv d e; echo more >> e/kept; rm big; head -c 9000000 /dev/urandom > huge")
            assert await output(box, DESCRIBE) == described
            written = []
            for size in (300_000, 20_000, 1000):
                with pytest.raises(errors.StorageFailed):
                    while True:
                        await box.write(f"fill/{len(written)}", data := os.urandom(size))
                        written.append(data)
            await replace_workers(client)
            assert len(await box.entries("fill")) == len(written)
            assert await box.read_bytes(f"fill/{len(written) - 1}") == written[-1]
            assert await output(box, "rm -r big fill; cat d/kept") == "safe\n"
            await journal_below(client, MIB)
            await output(box, "head -c 3000000 /dev/urandom > again")
            await box.close()
            await journal_below(client, MIB)
        # Too little waste to be compacted, until the disk runs out.
        box = await client.create_sandbox()
        await output(box, "head -c 2000000 /dev/urandom > stays; head -c 1800000 /dev/urandom > goes")
        await output(box, "rm goes")
        with pytest.raises(errors.StorageFailed):
            await box.exec("head -c 4500000 /dev/urandom > big")
        await journal_below(client, 3 * MIB)
        await output(box, "head -c 4500000 /dev/urandom > big")
    assert "Traceback" not in daemon.log()


async def test_a_short_campaign_of_kills(new_daemon):
    tally = await campaign(new_daemon(config="[server]\nworkers = 2\n").start(), 12, seed=1)
    assert tally["changes answered"] and tally["snapshots checked"]
