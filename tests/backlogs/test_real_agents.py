"""A day's backlog on a small Node project with real tests: Claude Code implements, and Codex reviews."""

import re
import shlex

import pytest

from codework_client import DriverChoice
from tests.agents.model import ModelServer, Reply, bash
from tests.agents.real_agents import agent_options
from tests.agents.test_cli_agents import AGENTS
from tests.daemons import serving
from tests.rigs.repositories import git, make_repository

from .tasks import branches, outcomes, start_backlog, task

PROJECT = {
    "CHANGES": "",
    "lib/add.js": "module.exports = (a, b) => a + b\n",
    "test/add.js": """const add = require('../lib/add')
require('node:test')('add', () => require('assert').equal(add(6, 3), 9))""",
}


def function(name, body, answer):
    """A script that commits a function of 6 and 3, and its test."""
    test = PROJECT["test/add.js"].replace("add", name).replace("9", str(answer))
    code = shlex.quote(f"module.exports = (a, b) => {body}")
    write = f"echo {code} >lib/{name}.js; echo {shlex.quote(test)} >test/{name}.js"
    return f"{write}; git add -A; git commit -qm {name}"


RESOLVE = "printf 'sub\\nmul\\n' >CHANGES; git commit -qam resolved"
WORK = {
    "sub": ["echo sub >CHANGES; " + function("sub", "a - b", 3), RESOLVE],
    "mul": ["echo mul >CHANGES; " + function("mul", "a * b", 18), RESOLVE],
    "div": [function("div", "b / a", 2), function("div", "a / b", 2)],
    "pow": [function("pow", "a ^ b", 216), function("pow", "a * b", 216)],
    "square": [function("square", "require('./mul')(a, a)", 36)],
    "cube": [],
}
"""What the model does for each task, and then after feedback."""


class Script:
    def __init__(self):
        self.feedback = {}

    def __call__(self, request):
        name = re.search(r"Write the function (\w+)", request.text)[1]
        if request.api != "anthropic":
            return Reply(f"The function {name} is fine.")
        done = request.text.count("calling-a-tool")
        if done > request.text.count("done-for-now"):
            return Reply("done-for-now")
        self.feedback[name] = request.text if done else None
        return Reply("calling-a-tool", [bash(WORK[name][done])])


@pytest.fixture
def daemon(docker_engine):
    with serving(env=docker_engine.env) as own:
        yield own


async def test_six_tasks(agent_clis, client, docker_engine, tmp_path):
    repository, script = make_repository(tmp_path / "project", PROJECT), Script()
    after = {"square": ["mul"], "cube": ["pow"]}
    with ModelServer(docker_engine.listen()) as model:
        model.script(*[script] * 100)
        backlog = await start_backlog(
            *(client, repository),
            *(task(name, f"Write the function {name}.", after.get(name, ())) for name in WORK),
            sandbox=DriverChoice("docker", agent_options(docker_engine)),
            agent=AGENTS["claude-code"](model.url),
            review=AGENTS["codex"](model.url),
            check="node --test test/*.js",
            parallel=3,
            max_fixes=1,
        )
        ended = await backlog.wait()
    merged = dict.fromkeys(("sub", "mul", "div", "square"), "merged")
    assert outcomes(ended) == merged | {"pow": ("failed", "check_failed"), "cube": ("skipped", "dependency")}
    assert "conflicts in CHANGES" in (script.feedback["sub"] or script.feedback["mul"])
    assert "0.5 == 2" in script.feedback["div"]
    assert sum(request.api == "responses" for request in model.requests) == 4
    assert ended.usage.input_tokens == 100 * len(model.requests)
    assert (repository / "CHANGES").read_text() == "sub\nmul\n"
    assert {path.stem for path in (repository / "lib").iterdir()} == {"add", *merged}
    assert branches(repository) == {ended.tasks[3].branch}
    assert "a * b" in git(repository, "show", f"{ended.tasks[3].branch}:lib/pow.js")
