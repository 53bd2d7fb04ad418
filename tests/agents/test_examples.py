"""The examples in docs/examples."""

import runpy
from pathlib import Path

import pytest

from codework_client import DriverChoice
from tests.rigs.repositories import git

from .model import Call, ModelServer, Reply, bash
from .real_agents import agent_options
from .steps import DONE, committing

EXAMPLES = Path(__file__).parents[2] / "docs" / "examples"


def load(name):
    return runpy.run_path(str(EXAMPLES / name))["main"]


@pytest.fixture
def at_home(new_daemon, docker_engine, model_server, repository, monkeypatch):
    """As a user has it: in a repository, with a daemon running."""
    daemon = new_daemon(env={**docker_engine.env, **model_server.env}).start()
    monkeypatch.chdir(repository)
    monkeypatch.setenv("CODEWORK_HOME", str(daemon.home))
    for name in ("CODEWORK_SERVER", "CODEWORK_TOKEN"):
        monkeypatch.delenv(name, raising=False)


async def test_implement_then_review(agent_clis, at_home, docker_engine, repository, tmp_path, capsys):
    npm = tmp_path / "npm"  # The image has no npm, and the container no registry.
    npm.write_text('#!/bin/sh\necho "$1" >>/tmp/npm-calls; cat /tmp/npm-calls\n')
    npm.chmod(0o755)
    with ModelServer(docker_engine.listen()) as model:
        options = agent_options(docker_engine)
        options["mounts"].append({"hostPath": str(npm), "sandboxPath": "/usr/bin/npm", "readOnly": True})
        options["env"] |= model.env
        model.script(
            *(Reply(calls=[bash(committing("fix"))]), Reply(DONE)),
            *(Reply(calls=[bash(committing("polish"))]), Reply("Good.")),
        )
        await load("implement_then_review.py")("42", DriverChoice("docker", options))
    assert capsys.readouterr().out == "implemented: ['fix']\ntests: passed\nreviewed: ['polish']\n"
    assert "Fix issue 42. You are on agent/fix-42" in model.requests[0].text
    assert "install\ntest\n" in model.requests[2].text
    assert git(repository, "log", "--format=%s", "agent/fix-42").split() == ["polish", "fix", "Start"]


async def test_parallel_branches(at_home, docker_engine, model, repository, capsys):
    def answer(request):
        task = request.messages[0]["content"][0]["text"]
        return Reply(calls=[bash(committing(task))]) if len(request.messages) == 1 else Reply("Done.")

    model.script(*[answer] * 4)
    await load("parallel_branches.py")(["left", "right"], DriverChoice("docker", docker_engine.options()))
    assert capsys.readouterr().out == "left: merged into main\nright: merged into main\n"
    assert {"left", "right"} < set(git(repository, "ls-files").split())


def test_plugin_tool(new_daemon, model, tmp_path):
    alone = new_daemon(env=model.env, config=f'[plugins]\ntools = ["{EXAMPLES / "plugin_tool.py"}"]')
    (tmp_path / "text").write_text("The cat and the hat")
    model.script(Reply(calls=[Call("common_words", {"path": "text", "most": 1})]), Reply("Done."))
    assert '{"the":2}' in alone.cli("run", "Count", "--copy-in", tmp_path / "text").stdout
    assert "How many words to list." in model.requests[0].text
