"""The SDK has no conformance suite, so this uses a session the way that its runner and tools do."""

import io
import json
import re
from pathlib import Path

import pytest
from agents.sandbox import LocalSnapshotSpec, Manifest, errors
from agents.sandbox.capabilities.tools.shell_tool import (
    ExecCommandArgs,
    ExecCommandTool,
    WriteStdinArgs,
    WriteStdinTool,
)
from agents.sandbox.entries import Dir, File, LocalDir
from agents.sandbox.manifest import Environment
from agents.testing import ModelStep, ScriptedModel, assistant_message, function_call
from target import DRIVER, SQUARES, VIRTUAL, run_example

from codework_client import connect, local
from codework_client.integrations.openai_agents import CodeworkSandboxClient

pytestmark = pytest.mark.anyio
client = CodeworkSandboxClient(DRIVER)


@pytest.fixture
async def session():
    async with await client.create() as made:
        yield made


async def start(session, command, user=None, **arguments):
    return await ExecCommandTool(session=session, user=user).run(ExecCommandArgs(cmd=command, **arguments))


async def send(session, started, chars, wait_ms=30_000):
    number = int(re.search(r"session ID (\d+)", started)[1])
    return await WriteStdinTool(session=session).run(
        WriteStdinArgs(session_id=number, chars=chars, yield_time_ms=wait_ms)
    )


async def stored(state):
    return client.deserialize_session_state(json.loads(json.dumps(client.serialize_session_state(state))))


def test_the_example(capsys):
    def repeat(call):
        return [assistant_message(call.input[-1]["output"])]

    command = function_call("exec_command", {"cmd": SQUARES, "yield_time_ms": 30_000}, call_id="1")
    run_example("openai_agents", ScriptedModel([[command], ModelStep.respond(repeat)]))
    assert capsys.readouterr().out.endswith("Process exited with code 0\nOutput:\n1\n4\n9\n\n")


async def test_a_manifest_is_laid_out(tmp_path):
    (tmp_path / "run.sh").write_text('#!/bin/sh\necho "$GREETING"; cat src/a.txt\n')
    (tmp_path / "run.sh").chmod(0o755)
    manifest = Manifest(
        entries={"src": Dir(children={"a.txt": File(content=b"\xff\n")}), "bin": LocalDir(src=tmp_path)},
        environment=Environment(value={"GREETING": "hello"}),
    )
    async with await client.create(manifest=manifest) as session:
        done = await session.exec("bin/run.sh", shell=False)
        assert (done.exit_code, done.stdout, done.stderr) == (0, b"hello\n\xff\n", b"")
        assert {Path(entry.path).name: entry.is_dir() for entry in await session.ls(".")} == {
            "src": True,
            "bin": True,
        }


async def test_files(session):
    await session.apply_patch({"type": "create_file", "path": "a b/c.txt", "diff": "+one\n+two\n"})
    await session.apply_patch({"type": "update_file", "path": "a b/c.txt", "diff": "@@\n one\n-two\n+2\n"})
    await session.mv("a b/c.txt", "d.txt")
    assert (await session.read(Path("d.txt"))).read().split() == [b"one", b"2"]
    await session.rm("d.txt")
    with pytest.raises(errors.WorkspaceReadNotFoundError):
        await session.read(Path("d.txt"))
    with pytest.raises(errors.WorkspaceArchiveWriteError):
        await session.write(Path("a b"), io.BytesIO(b"x"))
    await session.exec("ln -s /tmp out")
    with pytest.raises(errors.InvalidManifestPathError):
        await session.write(Path("out/x"), io.BytesIO(b"x"))


async def test_a_command_goes_on_after_it_yields(session):
    started = await start(
        session, "until [ -e go ]; do sleep 0.05; done; echo a; echo b >&2; exit 3", yield_time_ms=0
    )
    assert "stdin is not available" in await send(session, started, "text")
    await session.write(Path("go"), io.BytesIO())
    assert (await send(session, started, "")).endswith("Process exited with code 3\nOutput:\na\nb\n")
    assert "write_stdin failed" in await send(session, started, "")


async def test_input_and_control_keys(session):
    started = await start(session, "sort", tty=True, yield_time_ms=0)
    assert "Process running" in await send(session, started, "b\n", wait_ms=0)
    assert (await send(session, started, "a\n\x04")).endswith("code 0\nOutput:\na\nb\n")
    started = await start(session, "sleep 600", tty=True, yield_time_ms=0)
    assert "code 130" in await send(session, started, "\x03")
    assert "code 0" in await start(session, "cat", yield_time_ms=30_000)


async def test_a_timeout_and_a_closed_sandbox(session):
    with pytest.raises(errors.ExecTimeoutError):
        await session.exec("sleep 600", timeout=0.2)
    await start(session, "sleep 600", yield_time_ms=0)
    await client.delete(session)
    assert not await session.running()
    with pytest.raises(errors.ExecTransportError):
        await session.exec("true")


async def test_another_user(session):
    if VIRTUAL:
        with pytest.raises(errors.ExecTransportError, match="user"):
            await session.exec("id -u", user="root")
    else:
        assert (await start(session, "id -u", user="root", yield_time_ms=30_000)).endswith("\n0\n")


async def test_resuming_takes_the_open_sandbox_or_else_the_snapshot(tmp_path):
    manifest = Manifest(entries={"secret": File(content=b"given", ephemeral=True)})
    first = await client.create(snapshot=LocalSnapshotSpec(base_path=tmp_path), manifest=manifest)
    await first.start()
    await first.exec("echo old >work; chmod 750 work; ln -s /bin/sh link; echo changed >secret")
    await first.stop()
    await first.exec("echo newer >>work")
    async with await client.resume(await stored(first.state)) as second:
        assert second.state.sandbox_id == first.state.sandbox_id
    async with await client.resume(await stored(second.state)) as third:
        assert third.state.sandbox_id != first.state.sandbox_id
        done = await third.exec("cat work; stat -c %a work; readlink link; cat secret")
        assert done.stdout == b"old\nnewer\n750\n/bin/sh\ngiven"


async def test_resuming_in_a_repository_keeps_work_that_came_later(repository, tmp_path):
    # A virtual sandbox has no repository, so that run tries `local`, in the checkout itself.
    where = {"cwd": repository} | (
        {"sandbox": local()} if VIRTUAL else {"sandbox": DRIVER, "branch": "agent"}
    )
    on_branch = CodeworkSandboxClient(**where)
    async with await on_branch.create(snapshot=LocalSnapshotSpec(base_path=tmp_path)) as first:
        await first.exec("echo uncommitted >work")
    async with connect() as codework, await codework.create_sandbox(**where) as sandbox:
        await sandbox.exec("echo later >>work")
    async with await on_branch.resume(await stored(first.state)) as second:
        assert (await second.exec("cat work")).stdout == b"uncommitted\nlater\n"
