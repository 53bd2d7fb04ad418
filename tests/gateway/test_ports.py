"""Reaching a server in a sandbox through the daemon."""

import asyncio
import os
import re

import aiohttp
import pytest

from codework_client import DriverChoice
from codework_client.forwarding import forwarding
from codework_protocol.errors import Unsupported
from tests.agents.steps import eventually
from tests.daemons import CODEWORK

from .hosts import tool_options

SERVER = """python3 -m http.server 3000 &>/dev/null &
until (: </dev/tcp/127.0.0.1/3000) 2>/dev/null; do sleep 0.05; done; head -c 5000000 /dev/urandom >large"""


@pytest.mark.parametrize("transport", ["http", "websocket"])
@pytest.mark.slow
async def test_requests_and_websockets(daemon, plain, transport, tmp_path):
    large, errors = os.urandom(3 << 20), []
    async with (
        daemon.connect(transport) as client,
        await client.create_sandbox(sandbox="local", cwd=tmp_path) as sandbox,
        forwarding(client, sandbox.id, plain.port, on_error=errors.append) as port,
        aiohttp.ClientSession(f"http://127.0.0.1:{port}") as http,
    ):
        async with http.ws_connect("/socket") as connection:
            assert await (await http.post("/body", data=large)).read() == large
            await connection.send_str("hi")
            assert await connection.receive_str() == "hi None"
        async with http.get("/stream") as response:
            await response.content.readline()
        await plain.left.wait()
    assert errors == []


async def test_a_virtual_sandbox_has_no_ports(client):
    async with await client.create_sandbox() as sandbox:
        with pytest.raises(Unsupported, match="runs no servers"):
            await client.port_connect(sandbox_id=sandbox.id, port=3000)


async def test_the_command_reaches_a_container_with_no_network(engines_daemon, docker_engine):
    daemon = engines_daemon
    async with daemon.connect() as client, aiohttp.ClientSession() as http:
        choice = DriverChoice("docker", tool_options(docker_engine, scratch=True, network="none"))
        async with await client.create_sandbox(sandbox=choice) as sandbox:
            await sandbox.exec(SERVER)
            arguments = ["forward", sandbox.id, "0:3000", "0:3001", "--server", daemon.url]
            pipes = dict.fromkeys(("stdout", "stderr"), asyncio.subprocess.PIPE)
            process = await asyncio.create_subprocess_exec(CODEWORK, *arguments, env=daemon.env, **pipes)
            url, unused = [re.match(r"\S+", (await process.stdout.readline()).decode())[0] for _ in "12"]
            assert len(await (await http.get(f"{url}/large")).read()) == 5_000_000
            with pytest.raises(aiohttp.ClientError):
                await http.get(unused)

            async def is_tidy():
                return (
                    "/dev/tcp"
                    not in (await sandbox.exec("cat /proc/*/cmdline | grep -a 'port.300[01]'")).stdout
                )

            await eventually(is_tidy)
        assert b"Nothing in the sandbox listens on port 3001" in (await process.communicate())[1]
        assert process.returncode == 0
