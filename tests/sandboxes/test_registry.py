import asyncio
import textwrap

import pytest

from codework_client import errors, sqldb

from .contract import output, started


async def test_of_racing_creates_for_one_id_one_wins(client):
    results = await asyncio.gather(
        *(client.create_sandbox(sandbox=driver, sandbox_id="raced") for driver in ["sqldb", "memory"] * 10),
        return_exceptions=True,
    )
    assert sum(isinstance(each, errors.SandboxExists) for each in results) == 19
    await client.sandbox_close(sandbox_id="raced")
    await (await client.create_sandbox(sandbox_id="raced")).close()


async def test_list_by_label_in_pages(client):
    made = [await client.create_sandbox(labels={"team": "paged", "odd": str(n % 2)}) for n in range(5)]
    first = await client.sandbox_list(labels={"team": "paged"}, limit=2)
    await made[0].close()
    rest = await client.sandbox_list(labels={"team": "paged"}, cursor=first.next_cursor)
    assert [info.sandbox_id for info in first.sandboxes + rest.sandboxes] == [each.id for each in made]
    odd = await client.sandboxes({"team": "paged", "odd": "1"})
    assert [info.sandbox_id for info in odd] == [made[1].id, made[3].id]
    await asyncio.gather(*(each.close() for each in made))


@pytest.mark.slow
async def test_an_idle_sandbox_expires_and_a_busy_one_does_not(client):
    busy = await client.create_sandbox(idle_timeout_seconds=1)
    running = await started(busy, "echo up; sleep 100", exec_id="e")
    idle = await client.create_sandbox(idle_timeout_seconds=1.2)
    assert [event.text async for event in idle.events()][-1] == "it was idle for 1.2 s"
    assert await busy.cancel("e") and (await running).cancelled
    assert [event.type async for event in busy.events()][-1] == "sandbox.closed"


async def test_an_idle_deadline_is_stored(new_daemon):
    daemon = new_daemon().start()
    async with daemon.connect() as client:
        sandbox = await client.create_sandbox(sandbox=sqldb(persist=True), idle_timeout_seconds=4)
        await asyncio.to_thread(lambda: (daemon.kill(), daemon.start()))
        assert [event.text async for event in sandbox.events()][-1] == "it was idle for 4 s"
    assert not list((daemon.home / "sqldb").iterdir())


async def test_the_cap_the_policy_and_the_ceiling_on_limits(new_daemon):
    daemon = new_daemon(config="[limits]\nsandboxes = 2\n[policy]\ndrivers = ['memory']\n").start()
    async with daemon.connect() as client:
        with pytest.raises(errors.Forbidden, match=r"policy\.drivers"):
            await client.create_sandbox(sandbox="sqldb")
        with pytest.raises(errors.LimitExceeded, match="memoryBytes"):
            await client.create_sandbox(limits={"memoryBytes": 2**40})
        first, _ = await client.create_sandbox(), await client.create_sandbox()
        with pytest.raises(errors.LimitExceeded, match="2 sandboxes"):
            await first.fork()
        await first.close()
        await client.create_sandbox()


async def test_sessions_are_listed_and_go_with_their_sandbox(client):
    async with await client.create_sandbox() as sandbox, await client.create_sandbox() as other:
        one, two = await sandbox.session("named"), await sandbox.session()
        with pytest.raises(errors.SessionExists):
            await other.session("named")
        with pytest.raises(errors.InvalidParams, match="belongs to"):
            await client.sandbox_exec(sandbox_id=other.id, session_id=one.id, command="true")
        assert [s.session_id for s in (await client.session_list(sandbox_id=sandbox.id)).sessions] == [
            one.id,
            two.id,
        ]
        await output(one, "x=1")
        assert (await client.sandbox_exec(session_id=one.id, command="echo $x")).stdout == "1\n"
        running = await started(one, "echo up; sleep 100")
        waited = await one.exec("echo never", timeout_ms=50)
        assert waited.timed_out and "never started" in waited.notices[0]
    assert (await running).cancelled
    with pytest.raises(errors.SessionNotFound):
        await client.session_get(session_id="named")


async def test_old_automatic_snapshots_go_and_named_ones_stay(new_daemon):
    daemon = new_daemon(config="[retention]\nautomatic_snapshots = 2\n").start()
    async with daemon.connect() as client, await client.create_sandbox() as sandbox:
        await sandbox.snapshot("mine")
        replaced = [await sandbox.restore("mine") for _ in range(4)]
        assert [each.snapshot_id for each in await sandbox.snapshots()] == ["mine", *replaced[2:]]


async def test_drivers_and_commands_are_found_by_entry_point(new_daemon, tmp_path):
    (tmp_path / "extras.py").write_text(
        textwrap.dedent("""
            from codework_server.sandboxes.drivers.memory import MemoryDriver
            from codework_shell.commands.declare import command

            class Furnished(MemoryDriver):
                async def create(self, spec):
                    sandbox = await super().create(spec)
                    await sandbox.files.write("chair", b"oak")
                    return sandbox

            @command("shout", "Print in capitals.")
            def shout(context, arguments):
                context.write(context.stdin.read_all().upper())
        """)
    )
    (info := tmp_path / "extras-1.dist-info").mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: extras\nVersion: 1\n")
    (info / "entry_points.txt").write_text(
        "[codework.drivers]\nfurnished = extras:Furnished\nbroken = nowhere:Driver\n"
        "[codework.commands]\nshout = extras:shout\nbroken = nowhere:command\n"
    )
    daemon = new_daemon(
        env={"PYTHONPATH": str(tmp_path)}, config="[policy]\ndrivers = ['furnished', 'broken']"
    )
    async with daemon.start().connect() as client:
        drivers = {driver.name: driver for driver in (await client.server_info()).drivers}
        assert drivers["furnished"].available and "virtual" in drivers["furnished"].capabilities
        assert "nowhere" in drivers["broken"].reason
        assert await output(await client.create_sandbox(sandbox="furnished"), "shout < chair") == "OAK"


async def test_a_diff_starts_by_default_where_no_change_is_left_out(client):
    async with await client.create_sandbox() as sandbox:
        await sandbox.snapshot("mine")
        await sandbox.write("early", "")
        await sandbox.snapshot("passing")
        await sandbox.restore("passing")
        await client.snapshot_delete(sandbox_id=sandbox.id, snapshot_id="passing")
        await sandbox.write("late", "")
        assert [file.path for file in (await sandbox.diff()).files] == ["early", "late"]
