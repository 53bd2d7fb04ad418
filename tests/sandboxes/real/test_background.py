"""What only real sandboxes have: processes that outlive the daemon, and other users."""

import pytest

from codework_client import errors
from tests.daemons import serving
from tests.sandboxes.contract import output


@pytest.mark.parametrize("setup", ["local", "docker"], indirect=True)
async def test_a_process_and_a_watch_go_on_after_the_daemon_is_killed(setup, repository):
    with serving(env=setup.env) as daemon:
        async with (
            daemon.connect() as client,
            await client.create_sandbox(sandbox=setup.choice(), cwd=repository, branch="work") as sandbox,
        ):
            process = await sandbox.start("echo before; read line; echo $line; exit 4")
            watch = await sandbox.watch()
            assert (await process.read(60_000)).stdout == "before\n"
            daemon.kill()
            daemon.start()
            assert (await watch.next()).overflow
            assert [each.info.running for each in await sandbox.processes()] == [True]
            await process.write("after\n")
            assert (await process.wait()).exit_code == 4
            assert (await process.read()).stdout == "after\n"


async def test_a_kill_reaches_what_left_the_group_and_keeps_the_last_words(create):
    sandbox = await create()
    process = await sandbox.start("setsid sleep 1000 & trap 'echo bye; exit 9' INT; echo $!; wait")
    child = (await process.read(60_000)).stdout.strip()
    assert (await process.kill("INT")).exit_code == 9
    assert (await process.read()).stdout == "bye\n"
    assert (await sandbox.exec(f"grep -q 'State:.[RS]' /proc/{child}/status")).exit_code


async def test_an_exec_as_another_user(setup, create):
    sandbox = await create()
    if setup.driver == "local":
        with pytest.raises(errors.Unsupported, match="docker"):
            await sandbox.exec("id", user="root")
        return
    assert await output(sandbox, "id -un", user="agent") == "agent\n"
    assert await output(sandbox, "id -u; id -g; wc -c", user="4321:77", stdin=b"\xff") == "4321\n77\n1\n"
    assert await output(sandbox, "id -u", user="root") == "0\n"
    assert (await sandbox.exec("sleep 1000", user="agent", timeout_ms=200)).timed_out
    with pytest.raises(errors.InvalidParams, match="nobody-here"):
        await sandbox.exec("id", user="nobody-here")
    assert await output(sandbox, "echo alive") == "alive\n"


@pytest.mark.slow
async def test_the_policy_limits_the_users():
    with serving(config="[policy]\nexec_users = ['agent']") as daemon:
        async with daemon.connect() as client, await client.create_sandbox() as sandbox:
            with pytest.raises(errors.Forbidden, match="exec_users"):
                await sandbox.exec("id", user="root")
