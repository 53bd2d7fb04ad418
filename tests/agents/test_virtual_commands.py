"""The `command` agent in a virtual sandbox, and what its runs leave in the patch."""

import pytest

from codework_client import claude_code, command, errors

from ..sandboxes.contract import output


@pytest.fixture(params=["memory", "sqldb"])
async def sandbox(client, request):
    async with await client.create_sandbox(sandbox=request.param) as made:
        yield made


async def test_it_gets_the_prompt_and_its_scratch_files_are_no_part_of_the_work(sandbox):
    script = 'tr a-z A-Z > /tmp/draft; cp /tmp/draft "$NAME"; echo note > $(mktemp); seq 100000 | tail -n 1'
    result = await sandbox.run("it's a prompt", agent=command(script, env={"NAME": "a b"}), check=True)
    assert result.stdout == "100000\n"
    assert await sandbox.read("a b") == "IT'S A PROMPT"
    assert [file.path for file in (await sandbox.diff()).files] == ["a b"]
    assert "draft" in [file.path for file in (await sandbox.diff(path="/tmp")).files]


async def test_a_failure_and_a_missing_program_are_told(sandbox):
    assert "exited with 3" in (await sandbox.run("go", agent=command("exit 3"))).error.message
    assert "node: command not found" in (await sandbox.run("go", agent=command("node x"))).error.message
    with pytest.raises(errors.Unsupported, match="virtual"):
        await sandbox.run("go", agent=claude_code())


@pytest.mark.slow
async def test_a_silent_command_is_stopped(sandbox):
    agent = command("while :; do echo >> beats; sleep 0.01; done")
    result = await sandbox.run("go", agent=agent, idle_timeout_seconds=0.3)
    assert result.error.kind == "idle_timeout"
    assert await output(sandbox, "sleep 0.1; : > beats; sleep 0.1; wc -l < beats") == "0\n"


async def test_a_copy_out_leaves_scratch_files_but_not_a_projects_own_tmp(sandbox, tmp_path):
    await output(sandbox, "echo a > /tmp/scratch; echo b > kept")
    await sandbox.copy_out("/", tmp_path / "first")
    assert [path.name for path in (tmp_path / "first").rglob("*")] == ["kept"]
    (tmp_path / "project/tmp").mkdir(parents=True)
    (tmp_path / "project/tmp/own").write_text("c")
    await sandbox.copy_in(tmp_path / "project", "/")
    await sandbox.copy_out("/", tmp_path / "second")
    assert (tmp_path / "second/tmp/own").read_text() == "c"
    assert "tmp/own" in [file.path for file in (await sandbox.diff()).files]
