"""The built-in agent with MCP servers from config.toml, made with the real SDK."""

import os
import socket
import subprocess
import sys

import pytest

from codework_client import builtin
from codework_server.config import ConfigError, load_config
from tests.daemons import serving

from .model import Call, Reply
from .steps import events_of

SERVER = """
import os, sys, anyio
from mcp.server.mcpserver import Context, Image, MCPServer

server = MCPServer("test")

@server.tool()
def whoami() -> str:
    return f"{os.getpid()} {os.environ.get('ITS_TOKEN')} {os.environ.get('ANTHROPIC_API_KEY')}"

@server.tool(name="draw.dot")
def draw():
    return Image(data=b"GIF89a", format="gif")

@server.tool()
def crash():
    os._exit(1)

@server.tool()
async def hang():
    await anyio.sleep(600)

@server.tool()
def header(context: Context) -> str:
    return context.request_context.request.headers["authorization"]

if sys.argv[1:]:
    import uvicorn
    uvicorn.run(server.streamable_http_app(), fd=int(sys.argv[1]), log_level="error")
else:
    server.run()
"""
CONFIG = """
[mcp.near]
command = "{python}"
args = ["{script}"]
env = {{ ITS_TOKEN = "${{TOKEN}}" }}
timeout_seconds = 3
[mcp.far]
url = "http://127.0.0.1:{port}/mcp"
headers = {{ Authorization = "Bearer ${{TOKEN}}" }}
[mcp.broken]
command = "sh"
args = ["-c", "echo no database >&2"]
[mcp.unset]
command = "true"
env = {{ A = "${{NOT_SET}}" }}
"""


@pytest.fixture(scope="module")
def daemon(model_server, tmp_path_factory):
    (script := tmp_path_factory.mktemp("mcp") / "server.py").write_text(SERVER)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        config = CONFIG.format(python=sys.executable, script=script, port=listener.getsockname()[1])
        command = [sys.executable, script, str(listener.fileno())]
        with subprocess.Popen(command, env={}, pass_fds=[listener.fileno()]) as far:
            try:
                with serving(env={**model_server.env, "TOKEN": "token-12345678"}, config=config) as shared:
                    yield shared
            finally:
                far.kill()


@pytest.mark.slow
async def test_a_server_that_hangs_or_crashes_costs_one_call(client, model, memory):
    def calls(request):
        draw = next(name for name in request.tools if name.startswith("near__draw_dot_"))
        names = ["near__whoami", draw, "near__hang", "near__crash", "near__whoami"]
        return Reply(calls=[Call(name, {}) for name in names])

    model.script(calls, Reply("Done."))
    result = await memory.run("Go", agent=builtin(tools=["near", "bash"]), check=True)
    first, _, hung, crashed, second = (
        event for event in await events_of(client, result) if event.type == "tool.result"
    )
    assert first.text.endswith(" [redacted] None") and "R0lGODlh" in model.requests[1].text
    assert hung.is_error and "within 3 s" in hung.text and crashed.is_error and not second.is_error
    assert first.text != second.text
    with pytest.raises(ProcessLookupError):
        os.kill(int(second.text.split()[0]), 0)


async def test_a_run_goes_on_without_what_is_broken(client, model, memory):
    model.script(Reply(calls=[Call("far__header", {})]), Reply("Done."))
    result = await memory.run("Go", agent=builtin(tools=["far__header", "far__nil", "broken", "unset"]))
    assert (result.status, model.requests[0].tools) == ("succeeded", ["far__header"])
    assert "Bearer token-12345678" in model.requests[1].text
    assert "token-12345678" not in str(await events_of(client, result))
    for notice, named in zip(result.notices, ("no database", "NOT_SET", "far__nil"), strict=True):
        assert named in notice


@pytest.mark.parametrize("table", ["[mcp.a]", '[mcp.a]\nurl = "u"\nargs = ["x"]', '[mcp.a__b]\nurl = "u"'])
def test_a_server_that_is_badly_described(tmp_path, table):
    (tmp_path / "config.toml").write_text(table)
    with pytest.raises(ConfigError, match="mcp"):
        load_config(tmp_path)
