"""`codework init` and `codework prune`."""

import importlib

import pytest

from codework_server.agents.cli.adapters.base import Adapter
from codework_server.cli.starter.agents import AGENTS
from tests.rigs.repositories import git

from ..contract import output
from .choices import host_side


@pytest.mark.parametrize("name", [name for name in AGENTS if name != "builtin"])
def test_init_installs_what_the_adapter_runs(name):
    module = importlib.import_module(f"codework_server.agents.cli.adapters.{name.replace('-', '_')}")
    [adapter] = [each for each in Adapter.__subclasses__() if each.__module__ == module.__name__]
    assert AGENTS[name][:2] == (adapter.package, adapter.keys)


@host_side
async def test_init_keeps_what_the_user_wrote(create, daemon, repository, tmp_path):
    await create()
    (repository / "sub").mkdir()
    (repository / ".codework/prompt.md").write_text("mine")
    (repository / ".codework/.env").write_text("KEY=1\n")
    assert "Kept ../.codework/prompt.md" in daemon.cli("init", "-a", "pi", cwd=repository / "sub").stdout
    assert "pi-coding-agent" in (repository / ".codework/Dockerfile").read_text()
    assert (repository / ".codework/prompt.md").read_text() == "mine"
    untracked = git(repository, "ls-files", "--others", "--exclude-standard", ".codework").split()
    assert untracked == [
        f".codework/{name}"
        for name in (".env.example", ".gitignore", "Dockerfile", "project.toml", "prompt.md", "tasks.md")
    ]
    assert "not in a git repository" in daemon.cli("init", cwd=tmp_path).stderr
    assert daemon.cli("init", "-a", "nobody", cwd=repository).returncode == 2


@host_side
async def test_prune_says_where_the_work_is(create, daemon, repository, tmp_path):
    sandbox = await create()
    await output(sandbox, "echo mine > notes")
    await sandbox.close()
    ref = daemon.cli("prune", cwd=repository).stdout.split()[-1]
    assert git(repository, "show", f"{ref}:notes") == "mine"
    assert daemon.cli("prune", cwd=tmp_path).stdout == "Nothing to reclaim.\n"
