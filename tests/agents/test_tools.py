"""The standard tools, and those of plugins, called with no model."""

import json

import pytest

from codework_client import errors
from codework_protocol import methods
from tests.daemons import serving

from .model import Call, Reply

PLUGIN = '''
from __future__ import annotations

import asyncio, dataclasses, functools, subprocess, sys
from os.path import join
from typing import Literal

from codework_server.agents.tools import BlockingToolContext, ToolContext, ToolError

@dataclasses.dataclass
class Point:
    x: int

def shout(context: BlockingToolContext, path: str, times: int = 1) -> str:
    """Shout a file."""
    context.write(path, context.read(path).upper() * times)
    return context.exec(f"cat {path}").stdout

async def spawn(context: ToolContext) -> str:
    return (await context.spawn(["echo", "$real"])).stdout

def direct(points: list[Point]):
    return {"said": subprocess.check_output(["echo", str(points[0].x)], text=True)}

async def fail(how: Literal["kindly", "badly", "exit", "interrupt", "cancel"]):
    errors = {"exit": SystemExit(1), "interrupt": KeyboardInterrupt(), "cancel": asyncio.CancelledError()}
    raise {"kindly": ToolError("Try less."), "badly": KeyError("k"), **errors}[how]

def _logged(function):
    return functools.wraps(function)(lambda **given: function(**given))

@_logged
async def decorated(context: ToolContext | None = None, words: list[str] = ["default"]) -> bytes:
    return (await context.exec(f"echo {words[0]}")).stdout.encode()

def untyped(value): ...
def bash(command: str): ...
'''
ADAPTER = """
from codework_server.agents.adapters import Adapter, Command, said

class Parrot(Adapter):
    program = "parrot"

    def command(self, launch):
        return Command(["sed", 's/.*/{"word": "&"}/'])

    def parse(self, record, reading):
        yield said(record["word"].upper())

def double(number: int) -> int:
    return 2 * number
"""
ENTRY_POINTS = """
[codework.tools]
twice = installed:double
gone = no_such_module:tool
[codework.agents]
parrot = installed:Parrot
broken = installed:double
"""


@pytest.fixture(scope="module")
def daemon(model_server, tmp_path_factory):
    site = tmp_path_factory.mktemp("site")
    (site / "installed.py").write_text(ADAPTER)
    (site / "installed-1.dist-info").mkdir()
    (site / "installed-1.dist-info" / "METADATA").write_text("Name: installed\nVersion: 1\n")
    (site / "installed-1.dist-info" / "entry_points.txt").write_text(ENTRY_POINTS)
    config = '[plugins]\ntools = ["exits.py", "mine.py", "installed:double", "missing.py"]'
    with serving(env={**model_server.env, "PYTHONPATH": str(site)}, config=config) as shared:
        (shared.home / "mine.py").write_text(PLUGIN)
        (shared.home / "exits.py").write_text("raise SystemExit(3)")
        yield shared


@pytest.fixture(params=["memory", "local"])
async def sandbox(request, client, tmp_path):
    cwd = tmp_path if request.param == "local" else None
    async with await client.create_sandbox(sandbox=request.param, cwd=cwd) as made:
        yield made


@pytest.fixture
def call(client, sandbox):
    async def call(name, **arguments):
        return await client.tool_call(sandbox_id=sandbox.id, name=name, input=arguments)

    return call


async def test_read_in_ranges(sandbox, call):
    await sandbox.exec(r"seq 300000 >long; printf 'a\0' >binary; touch empty; printf '%05000d\nz' 0 >wide")
    assert (await call("read", path="long", offset=299_999)).text == "299999\t299999\n300000\t300000"
    assert (
        await call("read", path="long", limit=1)
    ).text == "1\t1\n[The file goes on: read it with offset 2.]"
    assert (await call("read", path="wide")).text.endswith("see the rest with bash]\n2\tz")
    assert (await call("read", path="empty")).text == "[The file is empty.]"
    for arguments, why in (
        ({"path": "binary"}, "binary"),
        ({"path": "."}, "directory"),
        ({"path": "long", "offset": 300_001}, "fewer"),
    ):
        result = await call("read", **arguments)
        assert result.is_error and why in result.text


async def test_grep_and_glob_give_paths_that_read_takes(sandbox, call):
    await sandbox.exec(
        r"mkdir -p src/in out; echo out >.gitignore; "
        r"printf 'a\nhit\nHit\nz\n' >src/in/x.py; echo hit >out/y.py"
    )
    top = sandbox.info.workdir.rstrip("/")
    for name, arguments, text in (
        ("grep", {"pattern": "h.t"}, "src/in/x.py:2:hit"),
        ("grep", {"pattern": "h.t", "literal": True}, "[No matches, outside ignored files.]"),
        ("grep", {"pattern": "hit", "files_only": True, "include_ignored": True}, "out/y.py\nsrc/in/x.py"),
        (
            "grep",
            {"pattern": "hit", "path": "src", "ignore_case": True, "context_lines": 2},
            "src/in/x.py-1-a\nsrc/in/x.py:2:hit\nsrc/in/x.py:3:Hit\nsrc/in/x.py-4-z",
        ),
        (
            "grep",
            {"pattern": ".", "path": "src/in/x.py", "limit": 1},
            "src/in/x.py:1:a\n[There are more: narrow the search, or raise `limit`.]",
        ),
        ("glob", {"pattern": "**/*.py"}, "src/in/x.py"),
        ("glob", {"pattern": f"{top}/src/*/*.py"}, f"{top}/src/in/x.py"),
    ):
        assert (await call(name, **arguments)).text == text
    for arguments, why in (({"pattern": "("}, "pattern"), ({"pattern": "a", "path": "no"}, "No such file")):
        result = await call("grep", **arguments)
        assert result.is_error and why in result.text


async def test_edit_is_exact_and_unique(sandbox, call):
    await sandbox.write("file", b"\xff\r\n1\r\n2\r\n3\r\n4\r\nsame\r\nsame\r\n", mode=0o755)
    assert "occurs 2 times" in (await call("edit", path="file", old_text="same", new_text="x")).text
    assert "is not in" in (await call("edit", path="file", old_text="other", new_text="x")).text
    change = (await call("edit", path="file", old_text="same\nsame", new_text="$1\n\\1")).change
    assert (change.line, change.old_text) == (3, "2\r\n3\r\n4\r\nsame\r\nsame\r\n")
    assert await sandbox.read_bytes("file") == b"\xff\r\n1\r\n2\r\n3\r\n4\r\n$1\r\n\\1\r\n"
    assert (await sandbox.exec("test -x file")).exit_code == 0


async def test_bash_reports_status_and_timeouts(call):
    failed = await call("bash", command="echo oops >&2; exit 3")
    assert (failed.text, failed.is_error) == ("oops\n[Exit code 3]", True)
    assert "NUL" in (await call("bash", command="echo \0")).text
    assert "NUL" in (await call("write", path="a\0b", content="")).text
    assert "timed out" in (await call("bash", command="sleep 600", timeout_seconds=0.1)).text


async def test_bash_streams_on_request(client, sandbox):
    seen = []
    with client.listening(methods.SANDBOX_OUTPUT, seen.append):
        result = await client.tool_call(
            sandbox_id=sandbox.id, name="bash", input={"command": "echo hi"}, exec_id="x"
        )
    assert [(output.exec_id, output.text) for output in seen] == [("x", result.text)]


async def test_broken_plugins_are_reported_and_stop_nothing(client):
    found = await client.tool_list()
    names = [tool.name for tool in found.tools]
    assert names == [
        "read",
        "write",
        "edit",
        "bash",
        "grep",
        "glob",
        "diff",
        "twice",
        "shout",
        "spawn",
        "direct",
        "fail",
        "decorated",
        "double",
    ]
    assert [plugin.source for plugin in found.broken] == [
        *("no_such_module:tool", "exits.py", "mine.py (untyped)", "mine.py (bash)", "missing.py")
    ]
    shout = found.tools[8]
    assert (shout.description, shout.input_schema["required"]) == ("Shout a file.", ["path"])
    assert shout.input_schema["properties"]["times"] == {"type": "integer", "default": 1}


async def test_a_plugin_reaches_files_and_shell_but_spawns_only_where_real(sandbox, call):
    await sandbox.write("file", "hi ")
    assert (await call("shout", path="file", times=2)).text == "HI HI "
    spawned = await call("spawn")
    if sandbox.info.driver == "memory":
        assert spawned.is_error and "virtual" in spawned.text
    else:
        assert spawned.text == "$real\n"
    assert (await call("decorated")).text == "default\n"
    assert json.loads((await call("direct", points=[{"x": 4}])).text) == {"said": "4\n"}


async def test_a_tools_failure_is_a_result(call):
    results = [
        await call("fail", how=how) for how in ("kindly", "badly", "exit", "interrupt", "cancel", "other")
    ]
    assert all(result.is_error for result in results)
    assert [result.text[:21] for result in results] == [
        *("Try less.", "fail failed: KeyError", "fail failed: SystemEx"),
        *("fail failed: Keyboard", "fail failed: Cancelle", "Invalid arguments for"),
    ]
    with pytest.raises(errors.ToolNotFound, match="no_such_module"):
        await call("gone")


@pytest.mark.slow
async def test_the_model_can_call_a_plugin(model, memory):
    model.script(Reply(calls=[Call("twice", {"number": 21_000})]), Reply("Done."))
    result = await memory.run("Go")
    assert "42000" in model.requests[1].text and "no_such_module" in result.notices[0]


async def test_an_agent_can_come_from_a_plugin(worktree):
    assert (await worktree.run("one\ntwo", agent="parrot")).stdout == "ONE\nTWO\n"
    with pytest.raises(errors.AgentUnavailable, match="failed to load"):
        await worktree.run("go", agent="broken")


def test_a_plugin_may_print_in_an_embedded_daemon(new_daemon):
    alone = new_daemon(config='[plugins]\ntools = ["noisy.py"]')
    (alone.home / "noisy.py").write_text("def noisy():\n    print('noise', flush=True)\n    return 'signal'")
    assert alone.cli("tool", "call", "noisy").stdout == "signal\n"


@pytest.mark.slow
def test_the_command_line(daemon):
    listed = daemon.cli("tool", "list")
    assert "Shout a file." in listed.stdout and "exits.py is broken" in listed.stderr
    assert daemon.cli("tool", "call", "twice", "number=4").stdout == "8\n"
    assert daemon.cli("tool", "call", "bash", "command=false").returncode == 1
    assert daemon.cli("tool", "call", "bash", '{"command": "echo hi"}').stdout == "hi\n"


@pytest.mark.parametrize("sandbox", ["memory"], indirect=True)
@pytest.mark.parametrize("home", ["~", "$HOME"])
async def test_a_tilde_is_the_home_and_never_a_new_folder(call, sandbox, home):
    await call("write", path=f"{home}/memo", content="one")
    await call("edit", path=f"{home}/memo", old_text="one", new_text="two")
    assert (await call("read", path=f"{home}/memo")).text == "1\ttwo"
    assert (await sandbox.exec(f"test ! -e './{home}' && cat ~/memo")).stdout == "two"
    assert (await call("write", path="~root/memo", content="")).is_error
    with pytest.raises(errors.InvalidParams, match="not expanded"):
        await sandbox.write("~/memo", "")
    await sandbox.write("./~/memo", "meant")
    await sandbox.write("~/memo", "as a listing names it")


@pytest.mark.parametrize("sandbox", ["memory"], indirect=True)
async def test_an_edit_does_not_garble_another_encoding(call, sandbox):
    for data, old, new in (
        ("café = 1".encode("latin-1"), "1", "é"),
        ("a = 1".encode("utf-16"), "1", "22"),
        ("表".encode("shift-jis"), "\\", "/"),
    ):
        await sandbox.write("f", data)
        assert (await call("edit", path="f", old_text=old, new_text=new)).is_error
        assert (await call("write", path="f", content=data.decode(errors="replace"))).is_error
        with pytest.raises(errors.EditFailed, match="with a command"):
            await sandbox.edit("f", old, new)
        assert await sandbox.read_bytes("f") == data
    await sandbox.write("f", b"caf\xe9 = 1")
    await sandbox.edit("f", "1", "2")
    assert await sandbox.read_bytes("f") == b"caf\xe9 = 2"
