"""Plugins of the daemon, as docs/plugins.md shows them, in a package of their own."""

import re
import subprocess
import sys
from pathlib import Path

import pytest

from codework_client import errors
from tests.daemons import serving

from .model import Call, Reply

PAGE = Path(__file__).parents[2] / "docs" / "plugins.md"
MORE = """
from codework_server.plugin import Message

class Nagging(BuiltinAgent):
    async def before_model_call(self, attempt):
        await attempt.conversation.add(Message("user", "Mind the style."))

class Unfinished(Agent):
    pass
"""
ENTRY_POINTS = """
[codework.agents]
scribe = mine:Scribe
careful = mine:Careful
nagging = mine:Nagging
unfinished = mine:Unfinished
exits = exits:Agent
[codework.drivers]
furnished = mine:Furnished
exits = exits:Driver
"""


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    examples = re.findall(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)
    (site / "mine.py").write_text("\n".join([*(each for each in examples if "Contract" not in each), MORE]))
    (site / "test_mine.py").write_text(next(each for each in examples if "Contract" in each))
    (site / "exits.py").write_text("raise SystemExit(3)")
    (site / "mine-1.dist-info").mkdir()
    (site / "mine-1.dist-info" / "METADATA").write_text("Name: mine\nVersion: 1\n")
    (site / "mine-1.dist-info" / "entry_points.txt").write_text(ENTRY_POINTS)
    return site


@pytest.fixture(scope="module")
def daemon(model_server, site):
    with serving(env={**model_server.env, "PYTHONPATH": str(site)}) as shared:
        yield shared


async def test_an_agent_in_the_daemon_works_in_a_virtual_sandbox(memory):
    result = await memory.run("Paint it.", agent={"kind": "scribe"}, completion_signal="Written")
    assert (result.status, result.stdout, result.completion_signal) == (
        "succeeded",
        "Written down.\n",
        "Written",
    )
    assert (await memory.read("TASK.md"), result.files_changed) == ("Paint it.", 1)
    with pytest.raises(errors.InvalidParams, match="takes no `model`"):
        await memory.run("Go.", agent={"kind": "scribe", "model": "any"})


@pytest.mark.slow
async def test_a_hook_can_take_the_place_of_a_tool(memory, model):
    calls = [Call("write", {"path": path, "content": "x"}) for path in ("LICENSE", "other")]
    model.script(Reply(calls=calls), Reply("Done."))
    await memory.run("Go.", agent={"kind": "careful", "model": "anthropic/scripted"})
    assert (await memory.exec("ls")).stdout == "other\n"
    assert "Leave the licence" in model.requests[1].text


async def test_a_hook_comes_before_each_model_call(memory, model):
    model.script(Reply(calls=[Call("bash", {"command": "true"})]), Reply("Done."))
    await memory.run("Go.", agent={"kind": "nagging", "model": "anthropic/scripted"})
    assert [request.text.count("Mind the style.") for request in model.requests] == [1, 2]


async def test_a_plugin_that_fails_to_load_says_why_and_stops_nothing(client, memory):
    for kind, why in (("exits", "SystemExit: 3"), ("unfinished", "does not define work")):
        with pytest.raises(errors.AgentUnavailable, match=why):
            await memory.run("Go.", agent={"kind": kind})
    with pytest.raises(errors.DriverUnavailable, match="SystemExit: 3"):
        await client.create_sandbox(sandbox="exits")


@pytest.mark.slow
def test_an_author_can_run_the_contract_on_their_driver(site, new_daemon):
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-q", "-k", "streams_and_status or a_fork_has", "test_mine.py"],
        env=new_daemon(env={"PYTHONPATH": str(site)}).env,
        cwd=site,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 0 and "3 passed" in done.stdout, done.stdout + done.stderr
