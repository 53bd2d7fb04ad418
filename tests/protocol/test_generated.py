import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import msgspec
import pytest

from codework_protocol.generate.outputs import generated_files
from codework_protocol.methods import METHODS
from codework_server.config import Config
from codework_server.daemon.assembly import open_daemon
from codework_shell.commands import reference
from tests.rigs.node import node_modules

ROOT = Path(__file__).parents[2]
DOCUMENT = ROOT / "protocol" / "openrpc.json"


def test_nothing_generated_is_stale():
    wanted = {**generated_files(ROOT), ROOT / "docs" / "commands.md": reference.page()}
    stale = [path.name for path, content in wanted.items() if path.read_text("utf-8") != content]
    assert not stale, "run `make generate`"


async def test_every_method_has_a_handler(tmp_path):
    async with open_daemon(tmp_path, Config(), embedded=True) as daemon:
        assert daemon.dispatcher.methods.keys() == METHODS.keys()


@pytest.mark.toolchain
def test_the_document_is_valid_openrpc():
    script = """
        const { validateOpenRPCDocument } = require("@open-rpc/schema-utils-js");
        const verdict = validateOpenRPCDocument(require(process.argv[1]));
        console.log(verdict === true ? "valid" : verdict.message);
    """
    node, env = node_modules("@open-rpc/schema-utils-js@2")
    assert (
        subprocess.run([node, "-e", script, DOCUMENT], env=env, capture_output=True, text=True).stdout
        == "valid\n"
    )


async def test_the_daemon_serves_it_and_keeps_to_it(client):
    document = await client.rpc_discover()
    assert document == json.loads(DOCUMENT.read_text())
    async with await client.create_sandbox() as sandbox:
        results = {"SandboxInfo": sandbox.info, "ExecResult": await sandbox.exec("true")}
    for name, result in results.items():
        schema = {"$ref": f"#/components/schemas/{name}", "components": document["components"]}
        jsonschema.Draft7Validator(schema).validate(msgspec.to_builtins(result))


def test_the_client_loads_nothing_of_the_server():
    script = "import sys, codework_client; print(*sys.modules)"
    loaded = subprocess.run(
        [sys.executable, "-c", script], env={}, capture_output=True, text=True, check=True
    ).stdout
    assert (
        "codework_protocol" in loaded and "codework_server" not in loaded and "codework_shell" not in loaded
    )
