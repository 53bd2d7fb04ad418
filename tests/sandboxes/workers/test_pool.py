"""The pool, and commands that end their worker."""

import asyncio
import os
import signal
from pathlib import Path

import aiohttp
import pytest

from codework_client import connect, errors
from tests.daemons import serving
from tests.sandboxes.contract import output, started

from .trouble import install, is_alive, replace_workers, until, workers

pytestmark = pytest.mark.slow

SECRETS = {
    "CODEWORK_TOKEN": "canary-token-0123456789",
    "ANTHROPIC_API_KEY": "canary-1",
    "OPENAI_API_KEY": "canary-2",
    "CLAUDE_CODE_OAUTH_TOKEN": "canary-3",
    "DATABASE_URL": "postgres://me:canary-4@localhost/db",
}


@pytest.fixture(scope="module")
def plugins(tmp_path_factory):
    return install(tmp_path_factory.mktemp("site"))


@pytest.fixture(scope="module")
def daemon(plugins):
    env = {**plugins, **SECRETS, "PLAIN": "1", "PLUGIN_KEY": "wanted"}
    with serving(env=env, config="[server]\nworkers = 2\n[plugins]\nenv = ['PLUGIN_KEY']\n") as running:
        yield running


@pytest.fixture
async def box(client):
    async with await client.create_sandbox() as made:
        yield made


async def test_there_is_one_a_core_and_none_in_an_embedded_daemon(new_daemon):
    daemon = new_daemon()
    async with connect(home=daemon.home) as embedded:
        assert await workers(embedded) == []
    async with daemon.start(prefix=["taskset", "-c", str(min(os.sched_getaffinity(0)))]).connect() as client:
        assert len(await workers(client)) == 1


async def test_sandboxes_are_spread_and_forks_stay_with_their_source(daemon, client):
    async def all_are_up():
        return all(each.memory_bytes for each in await workers(client))

    await until(all_are_up)
    pids = {str(each.pid) for each in await workers(client)}
    boxes = [await client.create_sandbox() for _ in range(8)]
    placed = [await output(each, "worker") for each in boxes]
    assert set(placed) == pids and all(3 <= placed.count(pid) <= 5 for pid in pids)
    for each, pid in zip(boxes[:2], placed, strict=False):
        async with await each.fork() as fork:
            assert await output(fork, "worker") == pid
    headers = {"Authorization": f"Bearer {daemon.token}"}
    async with aiohttp.ClientSession() as http, http.get(f"{daemon.url}/metrics", headers=headers) as page:
        assert "codework_workers 2.0" in await page.text()
    await asyncio.gather(*(each.close() for each in boxes))


async def test_a_new_sandbox_avoids_a_busy_worker(client, box):
    busy = await output(box, "worker")
    spinning = await started(box, "echo; while :; do :; done", exec_id="spin")
    async with await client.create_sandbox() as other:
        assert await output(other, "worker") != busy
    await box.cancel("spin")
    assert (await spinning).cancelled


async def test_workers_get_no_secret(client):
    for worker in await workers(client):
        variables = Path(f"/proc/{worker.pid}/environ").read_bytes()
        assert b"canary" not in variables and b"PLAIN=1" in variables and b"PLUGIN_KEY=wanted" in variables


async def test_a_plugin_driver_runs_in_a_worker_unless_it_declines(daemon, client):
    async with (
        await client.create_sandbox(sandbox="furnished") as furnished,
        await client.create_sandbox(sandbox="reaching") as reaching,
    ):
        await replace_workers(client)
        assert await furnished.read("AGENTS.md") == "furnished"
        assert await output(furnished, "worker") != str(daemon.process.pid)
        assert await output(reaching, "ls; worker") == f"reached\n{daemon.process.pid}"
        async with (
            await reaching.fork(sandbox="memory") as there,
            await furnished.fork(sandbox="reaching") as here,
        ):
            assert (await output(there, "ls"), await output(here, "ls")) == (
                "reached\n",
                "AGENTS.md\nreached\n",
            )


async def test_a_stuck_command_times_out_and_its_neighbour_is_answered(client, box, plugins):
    sign = Path(plugins["PYTHONPATH"], "stuck")
    sign.unlink(missing_ok=True)
    await box.write("kept", "before")
    async with await box.fork() as neighbour:
        stuck = await started(box, "echo lost > unanswered; echo; stick")
        await until(lambda: asyncio.to_thread(sign.exists))
        assert (await client.server_info(drivers=False)).pid
        assert await output(neighbour, "echo new >> kept; cat kept") == "beforenew\n"
        result = await stuck
    assert (result.exit_code, result.timed_out) == (124, True) and "workerSilence" in result.notices[0]
    assert await output(box, "ls; cat kept") == "kept\nbefore"


async def test_one_that_keeps_crashing_is_set_apart_with_its_files(client, box):
    await box.write("f", "shared")
    async with await box.fork() as rogue:
        await rogue.write("f", "old")
        snapshot = await rogue.snapshot()
        await rogue.write("f", "own")

        async def crash():
            with pytest.raises(errors.LimitExceeded, match="crashed its worker"):
                await rogue.exec("crash")

        await crash()
        await crash()
        session = await box.session()
        before = await output(session, "x=kept; worker")
        await crash()
        assert await output(session, "worker; echo -n $x; cat f") == f"{before}keptshared"
        assert [each.apart for each in await workers(client)] == [False, False, True]
        assert "set apart" in (await rogue.refresh()).reason and await rogue.read("f") == "own"
        await rogue.restore(snapshot)
        assert await rogue.read("f") == "old"

    async def gone():
        return len(await workers(client)) == 2

    await until(gone)


async def test_a_command_that_may_have_run_a_plugin_is_not_run_again(client, box):
    running = await started(box, "echo; sleep 60")
    await replace_workers(client)
    with pytest.raises(errors.CallInterrupted, match="may have had"):
        await running


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGTERM])
async def test_workers_end_with_the_daemon_even_if_stuck_or_stopped(new_daemon, plugins, how):
    daemon = new_daemon(env=plugins, config="[server]\nworkers = 2\nshutdown_seconds = 0.1\n").start()
    async with daemon.connect() as client:
        box = await client.create_sandbox()
        await box.write("f", "a canary for the disk")
        pids, own = {each.pid for each in await workers(client)}, int(await output(box, "worker"))
        stuck = await started(box, "echo; stick")
        os.kill((pids - {own}).pop(), signal.SIGSTOP)
        await asyncio.to_thread(daemon.stop, how)
        await asyncio.gather(stuck, return_exceptions=True)

    async def gone():
        return not any(map(is_alive, pids))

    await until(gone)
    assert not any(b"canary" in each.read_bytes() for each in daemon.folder.rglob("*") if each.is_file())
    assert "Traceback" not in daemon.log()
