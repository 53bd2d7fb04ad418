"""The sweep, retention and a full disk, through a real daemon."""

import asyncio
import subprocess
from contextlib import suppress
from pathlib import Path

import pytest

from codework_client import DriverChoice, command, local
from codework_protocol import errors
from tests.agents.steps import committing, subjects, until
from tests.agents.test_recovery import restart
from tests.rigs.engines import own_engine
from tests.rigs.repositories import git, make_repository
from tests.sandboxes.contract import output

OFTEN = "[server]\nsweep_seconds = 0.2\n"
SMALL_DISK = [
    "unshare",
    "--map-root-user",
    "--mount",
    "sh",
    "-c",
    'mount -t tmpfs -o size=2m x "$0" && exec "$@"',
]


@pytest.fixture
def repository(tmp_path):
    return make_repository(tmp_path.resolve() / "repository")


async def test_the_sweep_notices_a_stopped_container_which_starts_on_next_use(new_daemon, engine, repository):
    daemon = new_daemon(env=engine.env, config=OFTEN).start()
    async with daemon.connect(reconnect_seconds=120) as client:
        driver = DriverChoice(engine.name, engine.options())
        async with await client.create_sandbox(sandbox=driver, branch="work", cwd=repository) as sandbox:
            await output(sandbox, "echo installed > /tmp/tool")
            [container] = engine.containers(**{"codework.home": str(daemon.home)})
            await asyncio.to_thread(engine.api.kill, container)
            changed = await anext(each async for each in sandbox.events() if each.type == "sandbox.changed")
            assert changed.status == "stopped"
            await restart(daemon)
            assert (await sandbox.refresh()).state == "stopped"
            done = await sandbox.exec("cat /tmp/tool")
            assert done.stdout == "installed\n" and "started again" in done.notices[0]
            assert engine.containers(**{"codework.home": str(daemon.home)}) == [container]


@pytest.fixture
def stoppable():
    with own_engine("docker") as engine:
        yield engine


@pytest.mark.engine
async def test_sandboxes_go_on_or_close_once_the_engine_is_back(stoppable, new_daemon, repository):
    daemon = new_daemon(env=stoppable.env, config=OFTEN).start()
    async with daemon.connect() as client:
        agent = command(f"{committing('made')}; touch draft; echo began; sleep 600")
        where = {"sandbox": DriverChoice("docker", stoppable.options()), "branch": "work", "cwd": repository}
        run = await client.start_run("Go", agent=agent, **where)
        await until(run, "text", "began")
        other = await client.create_sandbox(**where | {"branch": "other"})
        await output(other, "touch /usr/installed")
        await asyncio.to_thread(stoppable.stop)
        with pytest.raises(errors.DriverUnavailable, match="cannot be reached"):
            await other.close()
        assert "as soon as it can be" in " ".join((await run.cancel()).notices)
        await asyncio.to_thread(stoppable.start)
        assert [each async for each in client.events(sandbox_id=run.info.sandbox_id)][
            -1
        ].type == "sandbox.closed"
        closed = await client.sandbox_close(sandbox_id=run.info.sandbox_id)
        assert await output(other, "ls /usr/installed") == "/usr/installed\n"
        assert (await other.close()).preserved_worktree_path is None
    assert Path(closed.preserved_worktree_path, "draft").exists()
    assert git(repository, "log", "-1", "--format=%s", "work") == "made"
    assert stoppable.containers() == [] and "Traceback" not in daemon.log()


async def test_where_a_close_kept_work_is_known_after_a_crash(new_daemon, repository):
    daemon = new_daemon().start()
    async with daemon.connect(reconnect_seconds=120) as client:
        sandbox = await client.create_sandbox(sandbox=local(), branch="work", cwd=repository)
        await sandbox.write("draft", "unfinished")
        closed = await sandbox.close()
        await restart(daemon)
        assert await client.sandbox_close(sandbox_id=sandbox.id) == closed
        with pytest.raises(errors.SandboxNotFound, match=f"closed.*{closed.preserved_worktree_path}"):
            await sandbox.refresh()
        again = await client.create_sandbox(sandbox_id=sandbox.id)
        assert (await again.close()).preserved_worktree_path is None


@pytest.mark.parametrize("setting", ["run_days = 0.000001", "run_bytes = 1"])
async def test_an_old_run_goes_with_its_log_and_patch_and_a_live_one_stays(new_daemon, repository, setting):
    daemon = new_daemon(config=f"{OFTEN}[retention]\n{setting}\n").start()
    async with daemon.connect() as client:
        where = {"sandbox": local(), "cwd": repository}
        live = await client.start_run("Go", agent=command("echo began; sleep 600"), branch="live", **where)
        old = await client.start_run("Go", agent=command("echo said; touch made"), branch="old", **where)
        with suppress(errors.RunNotFound):
            await old.wait()
        # The newest ended run is kept whatever its size.
        await client.start_run("Go", agent=command("true"), branch="newest", **where)
        with pytest.raises(errors.RunNotFound):
            while True:
                await old.refresh()
                await asyncio.sleep(0.05)
        assert not Path(old.info.log_path).exists()
        assert not (daemon.home / "runs" / old.id).exists()
        assert Path(live.info.log_path).exists() and await until(live, "text", "began")
        with suppress(errors.RunNotFound):
            await live.cancel()


async def test_a_full_disk_under_the_state_is_a_clear_error_and_passes(new_daemon, repository):
    daemon = new_daemon(config=OFTEN)
    disk, go = daemon.folder / "disk", daemon.folder / "go"
    disk.mkdir()
    if subprocess.run([*SMALL_DISK, disk, "true"], capture_output=True).returncode:
        pytest.skip("cannot mount a small disk in a private namespace")
    (daemon.home / "state.db").symlink_to(disk / "state.db")
    async with daemon.start(prefix=[*SMALL_DISK, disk]).connect() as client:
        neighbour, closing = await client.create_sandbox(), await client.create_sandbox(sandbox_id="again")
        sandbox = await client.create_sandbox(sandbox=local(), branch="work", cwd=repository)
        script = (
            f"git commit -q --allow-empty -m kept; echo began; until [ -e {go} ]; do sleep .05; done; echo on"
        )
        run = await sandbox.start_run("Go", agent=command(script))
        await until(run, "text", "began")
        await sandbox.exec(f"cat /dev/zero > {disk}/filler")

        with pytest.raises(errors.StorageFailed, match="full"):
            for _ in range(10):  # The last page of the log may have some room.
                await client.create_sandbox()
        await closing.close()
        go.touch()
        result = await run.wait()
        assert (result.error.kind, subjects(result)) == ("storage_failed", ["kept"])
        assert await output(neighbour, "echo unharmed") == "unharmed\n"

        await output(sandbox, f"rm {disk}/filler")
        events = [event async for event in run.events()]
        assert [event.seq for event in events] == list(range(1, len(events) + 1))
        assert events[-1].type == "run.ended"
        await client.create_sandbox(sandbox_id="again")
        await sandbox.close()
    assert "Traceback" not in daemon.log()
