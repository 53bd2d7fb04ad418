"""A jail behind the gateway, and a port forwarded into one."""

import asyncio
import os
import signal

import aiohttp
import pytest

from codework_client import errors, jail
from codework_client.forwarding import forwarding
from tests.agents.steps import eventually
from tests.gateway.hosts import SECRET, Trust, serve
from tests.gateway.processes import gateway_pids
from tests.gateway.test_ports import SERVER

from ..contract import output
from .processes import first_pid


async def test_only_the_list_is_reachable_whatever_restarts(new_daemon, setup, tmp_path):
    trust = Trust(tmp_path)
    daemon = new_daemon(env={**setup.env, "SSL_CERT_FILE": str(trust.path)}).start()
    async with serve(trust.server()) as secure, serve() as plain:
        async with daemon.connect() as client:
            secrets = {"TOKEN": {"value": SECRET, "hosts": [secure.entry]}}
            sandbox = await client.create_sandbox(
                sandbox=jail(scratch=True), egress={"allow": [secure.entry]}, secrets=secrets
            )
            call = f'curl -sS -H "Authorization: $TOKEN" {secure.url}'
            assert (await output(sandbox, call), secure.seen[0]["Authorization"]) == ("hello", SECRET)
            assert (await sandbox.exec(f"env | grep -rF {SECRET} - /codework/state /tmp")).stdout == ""
            assert (await sandbox.exec(f"curl -sS --noproxy '*' {secure.url}")).exit_code == 7
            refused = await sandbox.exec(f"curl -sSf {plain.url}")
            assert "403" in refused.stderr and plain.entry in refused.notices[0] and not plain.seen
            await output(sandbox, f"while :; do {call}; sleep 0.1; done &>/dev/null &")
        daemon.kill()
        secure.seen.clear()
        await eventually(lambda: asyncio.sleep(0, len(secure.seen) > 2))

        os.kill(first_pid(daemon), signal.SIGKILL)
        async with (await asyncio.to_thread(daemon.start)).connect() as client:
            sandbox = await client.attach(sandbox.id)
            assert await output(sandbox, call) == "hello"
            await sandbox.close()
    await eventually(lambda: asyncio.sleep(0, not gateway_pids(daemon.home)))
    assert (daemon.home / "gateway.log").read_text() == ""


async def test_the_hosts_network_would_go_round_the_gateway(create):
    with pytest.raises(errors.InvalidParams, match="only way out"):
        await create(options={"network": "host"}, egress={})


async def test_a_port_is_forwarded(client, create):
    sandbox = await create()
    await output(sandbox, SERVER)
    async with forwarding(client, sandbox.id, 3000) as port, aiohttp.ClientSession() as http:
        assert len(await (await http.get(f"http://127.0.0.1:{port}/large")).read()) == 5_000_000
