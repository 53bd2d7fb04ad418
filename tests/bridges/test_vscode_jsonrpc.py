"""`codework serve --stdio`, driven by the real `vscode-jsonrpc` package."""

import asyncio
import json
import subprocess
from pathlib import Path

import pytest

from codework_protocol.errors import SandboxNotFound
from tests.daemons import CODEWORK
from tests.rigs import node

pytestmark = pytest.mark.toolchain

EXPECTED = {
    "files": "é 漢 🙂",
    "output": "begun\n",
    "event": "begun\n",
    "cancelled": {"code": -32800, "kind": "request_cancelled"},
    "late": 1,
    "missing": {"code": SandboxNotFound.code, "kind": "sandbox_not_found"},
    "status": 0,
}


def run_editor(daemon, sandbox_id, version="9"):
    program, env = node.node_modules(f"vscode-jsonrpc@{version}")
    command = [program, Path(__file__).with_name("editor.js"), CODEWORK, sandbox_id]
    done = subprocess.run(command, env={**env, **daemon.env}, capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return json.loads(done.stdout)


@pytest.mark.parametrize("version", ["8", "9"])
def test_with_an_embedded_daemon(new_daemon, version):
    seen = run_editor(new_daemon(), "mine", version)
    assert seen == {**EXPECTED, "embedded": True, "made": seen["made"]}


async def test_sandboxes_are_shared_with_http_clients(daemon):
    async with daemon.connect("http") as client, await client.create_sandbox() as sandbox:
        await sandbox.write("from-http", " and more")
        seen = await asyncio.to_thread(run_editor, daemon, sandbox.id)
        await (await client.attach(seen.pop("made"))).close()
        assert seen == {**EXPECTED, "embedded": False, "files": "é 漢 🙂 and more"}
        assert await sandbox.read("notified") == "é 漢 🙂"
