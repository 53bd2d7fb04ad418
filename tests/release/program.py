"""A program written for the first release: `python program.py REPOSITORY`. Add to it, and never adapt it."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

from codework_client import builtin, command, connect, connect_blocking, errors, local, run, sqldb
from codework_protocol.discovery import running_daemon

COMMIT = "echo $RANDOM >>made && git add made && git commit -qm Made && echo '<promise>COMPLETE</promise>'"


async def refused(error, call):
    try:
        await call
    except error:
        return
    raise AssertionError(f"no {error.__name__}")


async def files_and_shell(client, sandbox):
    await sandbox.write("notes/todo.txt", "pears\napples\n", mode=0o640)
    await sandbox.write("notes/raw", b"\0\xff")
    assert await sandbox.read_bytes("notes/raw") == b"\0\xff"
    assert await sandbox.edit("notes/todo.txt", "pears", "plums") == 1
    assert len(await sandbox.entries("notes")) == 2
    assert (await client.fs_stat(sandbox_id=sandbox.id, path="notes/todo.txt")).size == 13
    await refused(errors.FileNotFound, sandbox.read("absent"))

    done = await sandbox.exec(
        "sort - todo.txt; echo $A >&2; exit 3", cwd="notes", env={"A": "a"}, stdin="b\n"
    )
    assert (done.exit_code, done.stdout, done.stderr) == (3, "apples\nb\nplums\n", "a\n")
    late = await sandbox.exec("sleep 60", timeout_ms=50)
    assert (late.exit_code, late.timed_out) == (124, True)
    async with await sandbox.session() as session:
        await session.exec("cd notes; kept=yes")
        heard = []
        await session.exec("echo $kept; ls", on_output=lambda stream, text: heard.append(text))
        assert "".join(heard) == "yes\nraw\ntodo.txt\n"

    with tempfile.TemporaryDirectory() as folder:
        await sandbox.copy_out("notes", folder)
        assert Path(folder, "raw").read_bytes() == b"\0\xff"
        await sandbox.copy_in(folder, "again")
    assert await sandbox.read("again/todo.txt") == "plums\napples\n"


async def snapshots(sandbox):
    await sandbox.write("draft", "old\n")
    first = await sandbox.snapshot(label="first")
    await sandbox.write("draft", "new\n")
    assert "-old\n+new\n" in (await sandbox.diff(first)).patch
    async with await sandbox.fork(first, sandbox="memory") as twin:
        assert await twin.read("draft") == "old\n"
    await sandbox.restore(first)
    assert await sandbox.read("draft") == "old\n"
    assert "first" in [each.label for each in await sandbox.snapshots()]


async def builtin_agent(client):
    async with await client.create_sandbox() as sandbox:
        started, seen = await sandbox.start_run("Write", agent=builtin("anthropic/scripted")), []
        result = await started.wait(on_event=seen.append)
        assert (result.status, result.stdout) == ("succeeded", "Writing.\nDone.")
        assert {"run.started", "text"} <= {event.type for event in seen}
        assert "+written" in (await started.diff()).patch
        await started.undo()
        await refused(errors.FileNotFound, sandbox.read("file"))
        assert result.run_id in [each.run_id for each in (await client.run_list()).runs]
    assert [event.type async for event in client.events(sandbox_id=sandbox.id)][-1] == "sandbox.closed"


async def worktree(client, repository):
    hooks = {"sandbox": {"onSandboxReady": [{"command": "echo ready >.env"}]}}
    made = await client.create_sandbox(sandbox=local(), branch="agent/old", cwd=repository, hooks=hooks)
    async with made as sandbox:
        assert await sandbox.read(".env") == "ready\n"
        result = await sandbox.run("Commit", agent=command(COMMIT), max_iterations=3, check=True)
        assert ([each.subject for each in result.commits], result.branch) == (["Made"], "agent/old")
        await files_and_shell(client, sandbox)
        await snapshots(sandbox)
        assert (await sandbox.run("Fail", agent=command("exit 1"))).status == "failed"
    assert Path(sandbox.closed.preserved_worktree_path, "draft").read_text() == "old\n"

    options = {"sandbox": local(), "cwd": repository, "branch_strategy": "merge-to-head"}
    assert (await run("Commit", agent=command(COMMIT), **options)).merged_into == "main"
    assert Path(repository, "made").exists()


async def main(repository):
    url = running_daemon(Path(os.environ["CODEWORK_HOME"])).url
    for server, driver in ((url, "memory"), (url.replace("http", "ws"), sqldb(persist=True))):
        async with connect(server) as client, await client.create_sandbox(sandbox=driver) as sandbox:
            await files_and_shell(client, sandbox)
            await snapshots(sandbox)
            assert sandbox.id in [each.sandbox_id for each in await client.sandboxes()]
    async with connect() as client:
        assert (await client.server_info(drivers=False)).limits.call_depth > 0
        assert "bash" in [tool.name for tool in (await client.tool_list()).tools]
        await refused(errors.SandboxNotFound, client.attach("absent"))
        await builtin_agent(client)
        await worktree(client, repository)


asyncio.run(main(sys.argv[1]))
with connect_blocking() as blocking, blocking.create_sandbox() as one:
    assert one.exec("echo hi | wc -c").stdout == "3\n"
