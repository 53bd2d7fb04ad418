"""An engine that accepts connections and answers nothing."""

import asyncio

import pytest

from codework_client import errors

from ..contract import output


async def test_nothing_waits_for_a_frozen_engine(new_daemon, setup, repository):
    daemon = new_daemon(env=setup.env, config="[server]\nshutdown_seconds = 0.5\n").start()
    async with daemon.connect(reconnect_seconds=120) as client:

        def create(branch):
            return client.create_sandbox(sandbox=setup.choice(), cwd=repository, branch=branch)

        used, closed = await asyncio.gather(create("used"), create("closed"))
        await asyncio.gather(*(output(each, "echo work >draft") for each in (used, closed)))
        setup.relay.flowing.clear()
        try:
            async with asyncio.timeout(50):  # An engine's own call may take 120 s.
                executed, refused = await asyncio.gather(
                    used.exec("true", timeout_ms=500), closed.close(), return_exceptions=True
                )
            assert "does not answer" in str(executed) and "does not answer" in str(refused)
            assert isinstance(refused, errors.SandboxFailed)
            closing = asyncio.create_task(closed.close())
            await asyncio.sleep(0.5)
            daemon.process.terminate()
            assert await asyncio.to_thread(daemon.process.wait, 10) == 0
            closing.cancel()
            with pytest.raises((asyncio.CancelledError, errors.CodeworkError)):
                await closing
        finally:
            setup.relay.flowing.set()
    async with daemon.start().connect() as client:
        for each in (used, closed):
            assert (await client.sandbox_close(sandbox_id=each.id)).preserved_worktree_path
    assert setup.containers(daemon) == []
