"""`codework mcp`, driven by the SDK's own client."""

import asyncio
import json
import signal
import subprocess
import sys
from contextlib import asynccontextmanager

import pytest
from mcp import Client, StdioServerParameters, stdio_client

from tests.daemons import CODEWORK
from tests.rigs.repositories import git

from .advice import follow

PLUGIN = '''
async def shout(context, path: str) -> str:
    """Reads a file aloud."""
    return (await context.read(path)).upper()

def diff() -> str:
    return "a plugin's"
'''


class Host:
    def __init__(self, client, log):
        self.client, self.log = client, log

    async def call(self, tool, failing=False, **arguments):
        result = await self.client.call_tool(tool, arguments)
        text = "\n".join(block.text for block in result.content)
        assert result.is_error == failing, text
        return text

    async def tools(self):
        return {tool.name: tool for tool in (await self.client.list_tools()).tools}


@pytest.fixture
def host(tmp_path):
    @asynccontextmanager
    async def start(daemon, *flags, cwd=None, mode="auto"):
        log = tmp_path / "stderr"
        server = StdioServerParameters(
            command=CODEWORK, args=["mcp", *map(str, flags)], env=daemon.env, cwd=cwd or daemon.folder
        )
        with log.open("w") as stderr:
            async with Client(stdio_client(server, stderr), mode=mode) as client:
                yield Host(client, log)
        assert "Traceback" not in log.read_text(), log.read_text()

    return start


@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_the_tools_work_on_a_copy_and_its_changes_outlive_the_host(host, new_daemon, project, mode):
    daemon = new_daemon()
    async with host(daemon, "--copy-in", project, mode=mode) as mcp:
        assert list(await mcp.tools()) == [
            *("read", "write", "edit", "bash", "grep", "glob", "diff", "snapshot", "restore")
        ]
        assert await mcp.call("grep", pattern="'old'") == "src/app.py:1:print('old')"
        assert await mcp.call("read", path="src/app.py") == "1\tprint('old')"
        assert "No such file" in await mcp.call("read", failing=True, path=".env")
        told = await mcp.call("edit", path="src/app.py", old_text="old", new_text="né")
        await mcp.call("write", path="notes/a b.txt", content="note\n")
        await mcp.call("bash", command=r"printf '\0\377' > blob; rm README.md; cd src")
        assert await mcp.call("bash", command="pwd") == "/src\n"
        assert "are cut here" in await mcp.call("bash", command="seq 100000")
        assert "+print('né')" in await mcp.call("diff")
    assert git(project, "status", "--short") == ""
    assert told.count("Apply them with") == 1
    follow(mcp.log.read_text(), "Apply them with", daemon)
    assert git(project, "status", "--short").split("\n") == [
        *("D README.md", " M src/app.py", "?? blob", "?? notes/")
    ]
    assert (project / "blob").read_bytes() == b"\0\377"


async def test_snapshots_and_mistakes(host, daemon, client):
    async with host(daemon) as mcp:
        await mcp.call("write", path="a", content="one\n")
        first = await mcp.call("snapshot", label="with one")
        await mcp.call("write", path="a", content="two\n")
        assert "-one\n+two\n" in await mcp.call("diff")
        assert "new file" in await mcp.call("diff", snapshot_id="start")
        replaced = (await mcp.call("restore", snapshot_id=first)).split()[-1].rstrip(".")
        assert "Nothing changed" in await mcp.call("diff")
        await mcp.call("restore", snapshot_id=replaced)
        assert await mcp.call("read", path="a") == "1\ttwo"

        assert f"Choose from: start, {first}" in await mcp.call("restore", failing=True, snapshot_id="x")
        assert "snapshot_id" in await mcp.call("restore", failing=True)
        assert "Exit code 3" in await mcp.call("bash", failing=True, command="(exit 3)")
        assert "Choose from read" in await mcp.call("missing", failing=True)
        await mcp.call("bash", command="seq 20000 > big")
        assert "The patch is cut here" in (cut := await mcp.call("diff")) and len(cut) < 31_000
        await mcp.call("restore", snapshot_id="start")
        (made,) = await client.sandboxes({"codework.bridge": "mcp"})
    assert await client.sandboxes({"codework.bridge": "mcp"}) == []
    assert not (daemon.home / "patches" / f"{made.sandbox_id}.patch").exists()


async def test_no_argument_widens_the_choice(host, daemon, client, tmp_path):
    (tmp_path / "private").write_text("the host's")
    async with await client.create_sandbox() as mine, await client.create_sandbox() as other:
        await other.write("a", "theirs")
        theirs = await other.snapshot()
        wider = {"sandbox_id": other.id, "sandboxId": other.id, "driver": "local", "hooks": {}, "mounts": []}
        valid = {
            "bash": {"command": "touch ran"},
            "read": {"path": "a"},
            "write": {"path": "a", "content": ""},
            "edit": {"path": "a", "old_text": "theirs", "new_text": ""},
            "grep": {"pattern": "theirs"},
            "glob": {"pattern": "*"},
            "diff": {},
            "snapshot": {},
            "restore": {"snapshot_id": theirs},
        }
        async with host(daemon, "--sandbox-id", mine.id) as mcp:
            for name, tool in (await mcp.tools()).items():
                assert tool.input_schema["additionalProperties"] is False
                for key, value in wider.items():
                    assert "unknown field" in await mcp.call(name, True, **valid[name], **{key: value})
            await mcp.call("sandbox.create", failing=True, driver="local")
            await mcp.call("restore", failing=True, snapshot_id=theirs)
            await mcp.call("read", failing=True, path=str(tmp_path / "private"))
        assert await other.read("a") == "theirs"
        assert (await mine.exec("find . -type f")).stdout == ""


async def test_a_named_sandbox_is_shared_and_left_open(host, daemon, client, tmp_path):
    async with await client.create_sandbox(sandbox="sqldb") as sandbox:
        await sandbox.write("before", "x\n")
        async with host(daemon, "--sandbox-id", sandbox.id) as mcp:
            await mcp.call("bash", command="cp before after")
        assert await sandbox.read("after") == "x\n"
        assert (await client.session_list(sandbox_id=sandbox.id)).sessions == []
        (target := tmp_path / "target").mkdir()
        follow(mcp.log.read_text(), "stays open", daemon, cwd=target)
        assert [path.name for path in target.iterdir()] == ["after"]


async def test_progress_and_cancellation(host, daemon, client):
    async with await client.create_sandbox() as sandbox, host(daemon, "-s", sandbox.id) as mcp:
        reports = asyncio.Queue()

        async def on_progress(progress, total, message):
            reports.put_nowait((progress, message))

        command = "kept=yes; echo first; echo halfway; sleep 1000; touch late"
        call = asyncio.create_task(
            mcp.client.call_tool("bash", {"command": command}, progress_callback=on_progress)
        )
        seen = [await reports.get()]
        while len(seen) < 3 or seen[-1][1] != "halfway":
            seen.append(await reports.get())
        assert [each for each, _ in seen] == sorted({each for each, _ in seen})
        call.cancel()
        # A session runs one command at a time, so this answers only if the other was stopped.
        assert await mcp.call("bash", command="ls; echo $kept", timeout_seconds=60) == "yes\n"


async def test_plugin_tools(host, new_daemon):
    daemon = new_daemon(config='[plugins]\ntools = ["mine.py", "absent.py"]\n')
    (daemon.home / "mine.py").write_text(PLUGIN)
    async with host(daemon) as mcp:
        assert (await mcp.tools())["shout"].description == "Reads a file aloud."
        await mcp.call("write", path="a", content="quiet")
        assert await mcp.call("shout", path="a") == "QUIET"
        await mcp.call("write", path="dot", content="GIF89a")
        assert (await mcp.client.call_tool("read", {"path": "dot"})).content[1].mime_type == "image/gif"
        assert "+quiet" in await mcp.call("diff")
        described = (await mcp.tools())["bash"].description
        assert "no network" in described and " jq " in described and " compgen " not in described
        assert "cannot build or run tests" in mcp.client.instructions
    assert "absent.py is broken" in mcp.log.read_text() and "diff of mine.py" in mcp.log.read_text()


async def test_a_worktree(host, daemon, project):
    async with host(daemon, "--sandbox-driver", "local", "--branch", "agent/mcp", cwd=project) as mcp:
        assert "not isolated" in (await mcp.tools())["bash"].description
        await mcp.call("bash", command="echo new > new && git add new && git commit -qm New && touch draft")
        assert "git merge agent/mcp" in await mcp.call("diff")
    assert git(project, "show", "agent/mcp:new") == "new" and not (project / "new").exists()
    assert "uncommitted work is kept at" in mcp.log.read_text()


@pytest.mark.parametrize("copying", [False, True])
async def test_a_container(host, new_daemon, docker_engine, project, copying):
    daemon = new_daemon(env=docker_engine.env).start()
    options = [f"--option={name}={json.dumps(value)}" for name, value in docker_engine.options().items()]
    async with host(daemon, "-d", "docker", *options, "--copy-in" if copying else "--repo", project) as mcp:
        assert "real programs" in (text := (await mcp.tools())["bash"].description) and "no network" in text
        told = await mcp.call(
            "bash", command="echo more >> README.md" + "; git commit -qam More" * (not copying)
        )
        told += await mcp.call("diff")
    follow(told, "(?:Apply|take) them with", daemon, cwd=project)
    assert (project / "README.md").read_text() == "hello\nmore\n"


@pytest.mark.parametrize("signals", [["SIGKILL"], ["SIGINT", "SIGTERM", "SIGHUP"]])
def test_an_answered_change_survives_any_end(new_daemon, project, signals):
    daemon, pipe = new_daemon(), subprocess.PIPE
    hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "x", "version": "1"}}
    command = [CODEWORK, "mcp", "--copy-in", project / "src"]
    with subprocess.Popen(command, env=daemon.env, stdin=pipe, stdout=pipe, stderr=pipe, text=True) as server:

        def send(**message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)

        send(id=1, method="initialize", params=hello)
        server.stdout.readline()
        send(method="notifications/initialized")
        send(id=2, method="tools/call", params={"name": "bash", "arguments": {"command": "echo x > app.py"}})
        told = json.loads(server.stdout.readline())["result"]["content"][1]["text"]
        send(id=3, method="tools/call", params={"name": "bash", "arguments": {"command": "sleep 1000"}})
        for name in signals:
            server.send_signal(getattr(signal, name))
        stderr = server.stderr.read()
        assert server.wait() == (-signal.SIGKILL if "SIGKILL" in signals else 0), stderr
    follow(told, "Apply them with", daemon)
    assert (project / "src/app.py").read_text() == "x\n"


@pytest.mark.parametrize("running", [False, True])
async def test_changes_that_cannot_be_saved_stay_in_a_sandbox(host, new_daemon, project, running):
    daemon = new_daemon().start() if running else new_daemon()
    (daemon.home / "patches").write_text("in the way")
    async with host(daemon, "--copy-in", project) as mcp:
        assert "could not be saved" in await mcp.call("write", path="new", content="work\n")
    follow(mcp.log.read_text(), "stays open", daemon, cwd=project)
    assert (project / ("new" if running else "FOLDER/new")).read_text() == "work\n"


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--sandbox-id", "absent"], "absent"),
        (["--sandbox-id", "x", "--copy-in", "."], "only one of"),
        (["--sandbox-driver", "local", "--copy-in", "."], "would overwrite"),
        (["--sandbox-driver", "dokcer"], "Choose from"),
        (["--branch", "work"], "branch"),
        (["--copy-in", "absent"], "does not exist"),
    ],
)
@pytest.mark.slow
def test_bad_flags(daemon, flags, message):
    done = daemon.cli("mcp", *flags)
    assert done.returncode and not done.stdout and message in done.stderr and "Traceback" not in done.stderr


@pytest.mark.parametrize("name", ["mcp", "acp"])
def test_without_the_extra(daemon, name):
    code = f"import sys; sys.modules[{name!r}] = None; from codework_server.cli.main import main; main()"
    done = subprocess.run([sys.executable, "-c", code, name], env=daemon.env, capture_output=True, text=True)
    assert done.returncode == 1 and f"pip install '.[{name}]'" in done.stderr


async def test_a_lost_sandbox_leaves_its_patch(host, daemon, client, project):
    async with host(daemon, "--copy-in", project) as mcp:
        await mcp.call("write", path="kept", content="kept\n")
        await client.sandbox_close(
            sandbox_id=(await client.sandboxes({"codework.bridge": "mcp"}))[-1].sandbox_id
        )
        told = await mcp.call("bash", failing=True, command="true")
    assert "restart this MCP server" in told and "is gone. The changes are saved in" in told
    assert "could not be" not in mcp.log.read_text()
