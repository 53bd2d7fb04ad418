"""`codework init`: what it finds, and that the daemon takes what it writes without trust."""

import json

import pytest

from codework_client.projects import ProjectDefaults
from codework_protocol.errors import InvalidParams
from codework_server.cli.starter.devcontainer import read_devcontainer
from codework_server.cli.starter.files import Starter

DEVCONTAINER = """// As editors write it.
{
  "name": "Mine",
  "build": {"dockerfile": "Dockerfile", "context": "..", "args": {"V": "3"}, "target": "dev",
    "options": ["-q"]},
  "features": {"ghcr.io/devcontainers/features/go:1": {}},
  "containerEnv": {"URL": "http://a//b", "SRC": "${containerWorkspaceFolder}/src",
    "HERE": "${localWorkspaceFolder}"},
  "remoteEnv": {"PATH": "${containerEnv:PATH}:/opt/bin", "TOKEN": "${localEnv:TOKEN}"},
  "postCreateCommand": {"a": "echo ${HOME}", "b": ["touch", "a b"]}, /* After the next. */
  "onCreateCommand": "make deps",
}
"""


def lay_out(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)


@pytest.mark.parametrize(
    ("files", "setup", "check"),
    [
        ({"package.json": '{"scripts": {"test": "jest"}}', "package-lock.json": ""}, ["npm ci"], "npm test"),
        (
            {"package.json": r'{"test": "echo \"Error: no test"}', "yarn.lock": ""},
            ["yarn install --frozen-lockfile"],
            None,
        ),
        (
            {"pyproject.toml": "", "uv.lock": "", "tests/a": ""},
            ["uv sync --frozen --all-extras"],
            "uv run python -m pytest",
        ),
        (
            {"go.mod": "", "package.json": "{}"},
            ["go mod download", "npm install --no-package-lock"],
            "go test ./...",
        ),
        ({"Cargo.toml": ""}, ["cargo fetch"], "cargo test"),
        ({"Makefile": "all:\ncheck: all\n"}, [], "make check"),
    ],
)
def test_the_ecosystem_gives_the_commands(tmp_path, files, setup, check):
    lay_out(tmp_path, files)
    starter = Starter(tmp_path, "codex", "docker", None, None)
    assert (starter.setup, starter.check) == (setup, check)


async def test_a_devcontainer_is_carried_over(daemon, client, repository):
    lay_out(repository, {".devcontainer/Dockerfile": "FROM debian AS dev\n", "Cargo.toml": ""})
    (repository / ".devcontainer/devcontainer.json").write_text(DEVCONTAINER, "utf-8-sig", newline="\r\n")
    done = daemon.cli("init", "-a", "codex", "-d", "docker", cwd=repository)
    assert "features, build.options, ${localWorkspaceFolder} in HERE" in done.stderr, done
    defaults = ProjectDefaults(await client.project_get(cwd=str(repository)))
    create, build = defaults.sandbox({}), defaults.image({"cwd": "/"})
    assert create.env == {"URL": "http://a//b", "SRC": "/workspace/src"}
    commands = [hook.command for hook in create.hooks.sandbox.on_sandbox_ready]
    assert commands == ["make deps", "echo ${HOME}", "touch 'a b'"]
    assert (create.egress.presets, create.setup_cache.files) == (
        ["openai", "cargo"],
        ["Cargo.toml", ".devcontainer"],
    )
    assert (build.context, build.args, defaults.run({}).check) == (str(repository), {"V": "3"}, "cargo test")
    dockerfile = (repository / ".codework/Dockerfile").read_text()
    assert "FROM debian AS dev\n\nFROM dev\n" in dockerfile and 'ENV PATH="${PATH}:/opt/bin"' in dockerfile
    assert "TOKEN=\n" in (repository / ".codework/.env.example").read_text()

    assert daemon.cli("init", "--from", "alpine:3", "--force", cwd=repository).returncode == 0
    assert "\nFROM alpine:3\n" in (repository / ".codework/Dockerfile").read_text()


def test_a_jail_needs_no_image(daemon, repository):
    lay_out(repository, {"Cargo.toml": "", "go.mod": ""})
    assert daemon.cli("init", "-d", "jail", "--from", "debian", cwd=repository).returncode == 2
    done = daemon.cli("init", "-d", "jail", cwd=repository)
    assert "cargo fetch; go mod download" in done.stdout and "image build" not in done.stdout
    tasks = daemon.cli("backlog", "run", ".codework/tasks.md", "--dry-run", "--json", cwd=repository)
    assert len(json.loads(tasks.stdout)["tasks"]) == 3, tasks


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ('{\n"image": }', "line 2"),
        ('{"containerEnv": []}', r"\$\.containerEnv"),
        ('{"build": {"dockerfile": "../outside"}}', "outside the repository"),
    ],
)
def test_a_devcontainer_that_cannot_be_used(tmp_path, text, said):
    lay_out(tmp_path, {".devcontainer.json": text})
    with pytest.raises(InvalidParams, match=said):
        read_devcontainer(tmp_path.resolve())
