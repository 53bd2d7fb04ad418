"""The five real CLI agents from the daemon's PATH, behind its gateway. Its only network is a loopback."""

import os
import shutil
import socket

import pytest

from codework_client import jail
from tests.agents.model import ModelServer, Reply, bash
from tests.agents.real_agents import INSTALLED, OFFLINE
from tests.agents.steps import committing, subjects
from tests.agents.test_cli_agents import AGENTS
from tests.daemons import Daemon
from tests.rigs.engines import in_network_of

ON_LOOPBACK = ["unshare", "--net", "sh", "-c", 'PATH=/usr/sbin:$PATH ip link set lo up && exec "$@"', "sh"]


@pytest.fixture(scope="module")
def daemon(agent_clis):
    made = Daemon()
    made.env["PATH"] = f"{INSTALLED}/bin:{os.path.dirname(shutil.which('node'))}:{made.env['PATH']}"
    yield made.start(prefix=ON_LOOPBACK)
    made.remove()


@pytest.mark.parametrize("name", AGENTS)
async def test_an_agent_commits(daemon, repository, name):
    listening = in_network_of(daemon.process.pid, lambda: socket.create_server(("127.0.0.1", 0)))
    choice, egress = jail(env=OFFLINE), {"allow": [f"127.0.0.1:{listening.getsockname()[1]}"]}
    with ModelServer(listening) as model:
        model.script(Reply("Working.", [bash(committing("a"))]), Reply("Done."))
        async with (
            daemon.connect("unix") as client,
            await client.create_sandbox(sandbox=choice, cwd=repository, branch="b", egress=egress) as sandbox,
        ):
            result = await sandbox.run("Go", agent=AGENTS[name](model.url), check=True)
    assert (subjects(result), result.stdout.split()) == (["a"], ["Working.", "Done."])
