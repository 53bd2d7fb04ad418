"""The five real CLI agents from the daemon's PATH, behind its gateway. Its only network is a loopback."""

import os
import shutil
import socket

import pytest

from codework_client import jail
from tests.agents.model import KEY, ModelServer, Reply, bash
from tests.agents.real_agents import INSTALLED, OFFLINE
from tests.agents.steps import committing, subjects
from tests.agents.test_cli_agents import AGENTS
from tests.daemons import Daemon
from tests.gateway.conftest import trust
from tests.gateway.test_agents import SEARCH
from tests.rigs.engines import in_network_of

__all__ = ["trust"]

ON_LOOPBACK = ["unshare", "--net", "sh", "-c", 'PATH=/usr/sbin:$PATH ip link set lo up && exec "$@"', "sh"]


@pytest.fixture(scope="module")
def daemon(agent_clis, trust):
    made = Daemon(env={"SSL_CERT_FILE": str(trust.path)})
    made.env["PATH"] = f"{INSTALLED}/bin:{os.path.dirname(shutil.which('node'))}:{made.env['PATH']}"
    yield made.start(prefix=ON_LOOPBACK)
    made.remove()


@pytest.mark.parametrize("name", AGENTS)
async def test_an_agent_commits_without_its_key_and_its_tokens_are_counted(daemon, repository, trust, name):
    listening = in_network_of(daemon.process.pid, lambda: socket.create_server(("127.0.0.1", 0)))
    choice, egress = jail(env=OFFLINE), {"allow": [f"127.0.0.1:{listening.getsockname()[1]}"]}
    with ModelServer(listening, trust.server()) as model:
        model.script(Reply("Working.", [bash(f"({SEARCH}) >/tmp/found; {committing('a')}")]), Reply("Done."))
        async with (
            daemon.connect("unix") as client,
            await client.create_sandbox(sandbox=choice, cwd=repository, branch="b", egress=egress) as sandbox,
        ):
            result = await sandbox.run("Go", agent=AGENTS[name](model.url), check=True)
            assert (await sandbox.exec("cat /tmp/found")).stdout == "searched-2\n"
    assert (subjects(result), result.stdout.split()) == (["a"], ["Working.", "Done."])
    assert all(KEY in str(each.headers) for each in model.requests)
    assert result.usage.input_tokens == 100 * (2 + len(model.asides)) and result.usage.cost_usd > 0
    assert all("The gateway refused" in each for each in result.notices)  # Some agents call home.
