import asyncio

from codework_client import builtin
from tests.agents.model import Reply, bash
from tests.agents.steps import committing, eventually

from .tasks import files_on, start_backlog, task


async def test_an_agent_that_ends_with_its_daemon_goes_on_in_its_conversation(new_daemon, model, repository):
    daemon = new_daemon().start()
    model.script(
        Reply("first-words", [bash(committing("a"))]),
        Reply(hangs=True),
        Reply(calls=[bash(committing("b"))]),
        Reply("Done."),
    )

    async def asked_twice():
        return len(model.requests) == 2

    async with daemon.connect(reconnect_seconds=120) as client:
        agent = builtin("anthropic/scripted", env=model.env)
        backlog = await start_backlog(client, repository, task("a", "Go"), agent=agent)
        await eventually(asked_twice)
        daemon.kill()
        await asyncio.to_thread(daemon.start)
        assert (await backlog.wait()).status == "succeeded"
    assert "first-words" in model.requests[2].text and "You were interrupted" in model.requests[2].text
    daemon.stop()
    assert (files_on(repository), list(daemon.home.glob("backlogs/*"))) == ({"a", "b"}, [])
