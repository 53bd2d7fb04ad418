"""`.codework/project.toml`: what it gives, what overrides it, and what waits for trust."""

import json

import msgspec
import pytest

from codework_client import local, memory
from codework_client.projects import ProjectDefaults
from codework_protocol.errors import Forbidden, InvalidParams
from codework_server.cli.defaults import TABLES, settings
from tests.rigs.repositories import git

CONTAINED = """version = 1
[sandbox]
driver = "docker"
copy_to_worktree = [".env"]
env = { my_name = "x" }
options = { image = "node:22", network = "none", memory_bytes = 1000000000 }
hooks.sandbox.on_sandbox_ready = [{ command = "npm ci", timeoutMs = 5 }]
[agent]
kind = "codex"
model = "m"
[run]
max_iterations = 3
prompt_file = ".codework/prompt.md"
"""


async def trust(client, repository):
    found = await client.project_get(cwd=str(repository))
    await client.project_trust(cwd=str(repository), digest=found.digest)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
async def test_what_stays_in_a_container_needs_no_trust(client, repository, write, encoding):
    write(CONTAINED.replace("\n", "\r\n"), encoding)
    found = await client.project_get(cwd=str(repository / ".codework"))
    assert found.sandbox == {
        "driver": "docker",
        "cwd": str(repository),
        "copyToWorktree": [".env"],
        "env": {"my_name": "x"},
        "options": {"image": "node:22", "network": "none", "memoryBytes": 10**9},
        "hooks": {"sandbox": {"onSandboxReady": [{"command": "npm ci", "timeoutMs": 5}]}},
    }
    assert found.run == {"maxIterations": 3, "promptFile": f"{repository}/.codework/prompt.md"}
    assert (found.agent, found.withheld, found.trusted) == ({"kind": "codex", "model": "m"}, [], False)


async def test_another_driver_gets_what_it_takes(client, repository, write):
    write(CONTAINED)
    found = await client.project_get(cwd=str(repository), driver="memory")
    assert found.sandbox == {"env": {"my_name": "x"}, "options": {}}
    found = await client.project_get(cwd=str(repository), driver="local")
    on_host = {"sandbox.env.my_name", "sandbox.hooks.sandbox.onSandboxReady", "run.promptFile"}
    assert {each.key for each in found.withheld} == on_host


@pytest.mark.parametrize(
    ("line", "key"),
    [
        ('sandbox.hooks.host.on_worktree_ready = [{command = "x"}]', "sandbox.hooks.host.onWorktreeReady"),
        ('sandbox.hooks.sandbox.on_sandbox_ready = [{command = "x", sudo = true}]', None),
        ('sandbox.options.mounts = ["~/.ssh:/keys"]', "sandbox.options.mounts"),
        ('sandbox.options.network = "host"', "sandbox.options.network"),
        ('sandbox.options.user = "root"', "sandbox.options.user"),
        ('host_env = ["TOKEN"]', "hostEnv"),
        ('agent.base_url = "http://example.test"', "agent.baseUrl"),
        ("agent.login = true", "agent.login"),
        ('run.prompt_file = "../outside.md"', "run.promptFile"),
        ('run.branch_strategy = "merge-to-head"', "run.branchStrategy"),
    ],
)
async def test_what_could_reach_the_host_waits_for_trust(client, repository, write, line, key):
    write(f'sandbox.driver = "docker"\n{line}')
    found = await client.project_get(cwd=str(repository))
    assert [each.key for each in found.withheld] == [key or "sandbox.hooks.sandbox.onSandboxReady"]
    defaults = ProjectDefaults(found)
    with pytest.raises(Forbidden, match="codework trust"):
        defaults.sandbox({}), defaults.agent({}), defaults.run({})
    await trust(client, repository)
    assert not (await client.project_get(cwd=str(repository))).withheld


async def test_a_committed_env_file_waits_for_trust(client, repository, write):
    write('sandbox.driver = "docker"')
    (repository / ".codework/.env").write_text("TOKEN=\n")
    assert not (await client.project_get(cwd=str(repository))).withheld
    git(repository, "add", "-f", ".codework/.env")
    assert [each.key for each in (await client.project_get(cwd=str(repository))).withheld] == [
        "sandbox.envFile"
    ]


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("[sandbx]", "Did you mean `sandbox`?"),
        ("sandbox.copy_to_worktre = []", "Did you mean `sandbox.copy_to_worktree`?"),
        ('sandbox.driver = "docker"\nsandbox.options.imgae = "x"', "Did you mean `sandbox.options.image`?"),
        ('sandbox.options.imgae = "x"', "Did you mean `sandbox.options.image`?"),
        ('sandbox.hooks.host.on_sandbox_ready = [{comand = "x"}]', "on_sandbox_ready.command`?"),
        ('run.max_iterations = "3"', "got `str` - at `$.run.maxIterations`"),
        ("run.max_tokens = 1\nrun.maxTokens = 2", "given twice"),
        ('sandbox.cwd = "/"', "cannot have a default"),
        ('sandbox.driver = "dokcer"', "There is no driver"),
        ("version = 2", "upgrade codework"),
        ("[sandbox", "Expected ']'"),
    ],
)
async def test_a_mistake_is_named(client, repository, write, text, said):
    write(text)
    with pytest.raises(InvalidParams) as caught:
        await client.project_get(cwd=str(repository))
    assert said in caught.value.message and "project.toml" in caught.value.message


async def test_trust_is_of_the_content_and_never_of_a_sandboxs_copy(client, repository, write):
    text = 'sandbox.driver = "local"\nsandbox.branch = "work"\nsandbox.env.A = "1"\n'
    write(text)
    with pytest.raises(Forbidden, match=r"sandbox\.driver"):
        await client.create_sandbox(cwd=repository, project=True)
    async with await client.create_sandbox(sandbox=memory(), cwd=repository, project=True) as sandbox:
        assert (await sandbox.exec("echo $A")).stdout == "1\n"
    await trust(client, repository)
    write(f"# A comment\n{text}")
    async with await client.create_sandbox(cwd=repository, project=True, env={"B": "2"}) as sandbox:
        assert (await sandbox.exec("echo $A$B")).stdout == "12\n" and sandbox.branch == "work"
        await sandbox.exec("git init -q in; mkdir -p in/.codework; echo nonsense > in/.codework/project.toml")
        found = await client.project_get(cwd=f"{sandbox.worktree_path}/in")
        assert (found.root, found.trusted) == (str(repository), True)
    write(text.replace('"1"', '"2"'))
    with pytest.raises(InvalidParams, match="has changed"):
        await client.project_trust(cwd=str(repository), digest=found.digest)
    with pytest.raises(Forbidden, match=r"sandbox\.env\.A"):
        await client.create_sandbox(sandbox=local(), cwd=repository, project=True)


async def test_the_command_line_overrides(daemon, client, repository, write, tmp_path):
    write(f"""host_env = ["MINE"]
        [sandbox]
        driver = "local"
        env = {{ A = "file", B = "file" }}
        hooks.host.on_sandbox_ready = [{{ command = "touch {tmp_path}/ran" }}]
        [agent]
        command = "cat; echo $A $B $MINE"
        [run]
        prompt = "go "
        max_iterations = 2""")

    def run(*words):
        done = daemon.cli("run", "--json", *words, cwd=repository, env={"MINE": "mine"})
        return json.loads(done.stdout.splitlines()[-1]) if done.returncode == 0 else done.stderr

    assert "codework trust" in run() and not (tmp_path / "ran").exists()
    assert daemon.cli("exec", "--no-project", "echo $A", cwd=repository).stdout == "\n"
    assert "sandbox.hooks.host" in daemon.cli("trust", cwd=repository).stdout
    assert run()["stdout"].split() == ["go", "file", "file", "mine"] * 2
    assert (tmp_path / "ran").exists()
    said = run("hi ", "--max-iterations", "1", "--set", "sandbox.env.B=7")["stdout"]
    assert said.split() == ["hi", "file", "7", "mine"]
    result = await client.run(cwd=repository, project=True, max_iterations=1)
    assert result.stdout.split() == ["go", "file", "file"]


def test_every_param_can_be_set():
    for table, shape in TABLES.items():
        for field in msgspec.structs.fields(shape):
            assert list(settings([f"{table}.{field.name}=1"])[table]) == [field.encode_name]
    words = [
        "sandbox.limits.tasks=8",
        "sandbox.labels.a.b=1",
        "sandbox.copy_to_worktree=x",
        "sandbox.hooks=null",
    ]
    assert settings(words)["sandbox"] == {
        "limits": {"tasks": 8},
        "labels": {"a.b": "1"},
        "copyToWorktree": ["x"],
        "hooks": None,
    }
    with pytest.raises(InvalidParams, match=r"Did you mean `run\.max_tokens`"):
        settings(["run.max_token=1"])
