"""Secrets are hidden in what a run shows, and never in what a program takes from it."""

import json

import pytest

from codework_client import command

from .steps import events_of, until

SECRET = "sk-very-secret-value"
OBJECT = {"tag": "found", "schema": {"type": "object", "required": ["filename"]}, "maxRetries": 0}


async def test_the_structured_answer_is_not_rewritten(daemon, client, tmp_path):
    answer, env = {"filename": "db/postgres.py"}, {"POSTGRES_PASSWORD": "postgres", "SORT_KEY": "filename"}
    async with await client.create_sandbox(sandbox="local", cwd=tmp_path, env=env) as sandbox:
        result = await sandbox.run(
            "Go", agent=command(f"echo '<found>{json.dumps(answer)}</found>'"), output=OBJECT
        )
    assert (result.status, result.output) == ("succeeded", answer)
    assert result.stdout == '<found>{"[redacted]": "db/[redacted].py"}</found>\n'
    assert "show as [redacted]" in result.notices[0] and "given unchanged" in result.notices[1]
    assert not (daemon.home / "runs" / result.run_id / "speech").exists()


async def test_nor_is_an_answer_that_was_half_said_at_a_crash(new_daemon, tmp_path):
    daemon = new_daemon().start()
    script = """echo '<found>{"filename":'; until [ -e go ]; do sleep 0.05; done; echo '1}</found>'"""
    async with daemon.connect() as client:
        sandbox = await client.create_sandbox(sandbox="local", cwd=tmp_path, env={"SORT_KEY": "filename"})
        run = await sandbox.start_run("Go", agent=command(script), output=OBJECT)
        await until(run, "text", "<found>")
        daemon.kill()
        (tmp_path / "go").touch()
        daemon.start()
        assert (await run.wait()).output == {"filename": 1}
        await sandbox.close()


async def test_a_signal_that_holds_a_secret_is_found_in_pieces(worktree):
    script = "printf '<promise>COMPLETE<'; sleep 0.3; echo '/promise>'"
    result = await worktree.run("Go", agent=command(script, env={"STATUS_KEY": "COMPLETE"}))
    assert result.completion_signal == "<promise>COMPLETE</promise>"


@pytest.mark.parametrize("source", ["env", "file", "one shot"])
async def test_a_secret_of_the_sandbox_is_hidden_in_the_prompt(client, repository, source):
    create = {"sandbox": "local", "cwd": repository, "env": {"MY_TOKEN": SECRET} if source == "env" else {}}
    if source != "env":
        (repository / ".codework").mkdir()
        (repository / ".codework" / ".env").write_text(f"MY_TOKEN={SECRET}\n")
    if source == "one shot":
        result = await client.run(f"Use {SECRET}.", agent=command("true"), **create)
    else:
        async with await client.create_sandbox(**create) as sandbox:
            run = await sandbox.start_run(f"Use {SECRET}.", agent=command("true"))
            assert run.info.prompt_preview == "Use [redacted]."
            result = await run.wait()
    assert result.prompt_preview == (await events_of(client, result))[0].text == "Use [redacted]."
