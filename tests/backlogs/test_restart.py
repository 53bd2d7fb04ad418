import asyncio
import json
import subprocess
import sys

from tests.agents.model import Reply, bash
from tests.agents.steps import committing, eventually

from .tasks import files_on

PROGRAM = """
import json, sys
from codework_client import builtin, connect_blocking

with connect_blocking() as codework:
    agent = builtin("anthropic/scripted", env=json.loads(sys.argv[1]))
    codework.start_backlog([{"name": "a", "prompt": "Go"}], sandbox="local", agent=agent)
    sys.stdin.read()
"""


async def test_a_backlog_of_an_embedded_daemon_goes_on_in_the_next(new_daemon, model, repository):
    daemon = new_daemon()
    model.script(
        Reply("first-words", [bash(committing("a"))]),
        Reply(hangs=True),
        Reply(calls=[bash(committing("b"))]),
        Reply("Done."),
    )
    program = [sys.executable, "-c", PROGRAM, json.dumps(model.env)]
    with subprocess.Popen(program, env=daemon.env, cwd=repository, stdin=subprocess.PIPE):
        await eventually(lambda: asyncio.sleep(0, len(model.requests) == 2))
    async with daemon.start().connect() as client:
        [backlog] = (await client.backlog_list()).backlogs
        assert (await client.backlog_wait(backlog_id=backlog.backlog_id)).status == "succeeded"
    assert "first-words" in model.requests[2].text and "You were interrupted" in model.requests[2].text
    daemon.stop()
    assert (files_on(repository), list(daemon.home.glob("backlogs/*"))) == ({"a", "b"}, [])
