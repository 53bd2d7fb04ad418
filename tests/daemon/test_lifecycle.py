import asyncio
import json
import os
import signal
import socket
import sqlite3
import subprocess
import time

import pytest

from codework_client import errors
from codework_protocol.discovery import running_daemon
from tests.rpc import wires
from tests.sandboxes.contract import started


def refusal(daemon, *arguments):
    done = daemon.cli("serve", *arguments)
    assert done.returncode == 1 and "Traceback" not in done.stderr
    return done.stderr


def test_it_announces_itself_and_logs_json(daemon):
    announced = json.loads((daemon.home / "server.json").read_text())
    assert (announced["url"], announced["pid"]) == (daemon.url, daemon.process.pid)
    assert any(daemon.url in json.loads(line)["message"] for line in daemon.log().splitlines())


@pytest.mark.slow
def test_a_second_daemon_on_a_home_is_refused_and_harms_nothing(daemon):
    assert f"pid {daemon.process.pid}" in refusal(daemon, "--port", "0")
    assert running_daemon(daemon.home).pid == daemon.process.pid


def test_a_port_or_socket_in_use(daemon, new_daemon, tmp_path):
    assert "already in use" in refusal(new_daemon(), "--port", daemon.url.rpartition(":")[2])
    assert "already in use" in refusal(new_daemon(), "--port", "0", "--socket", daemon.socket)
    (tmp_path / "file").write_text("mine")
    assert "not a socket" in refusal(new_daemon(), "--port", "0", "--socket", tmp_path / "file")
    assert daemon.socket.exists() and (tmp_path / "file").read_text() == "mine"


@pytest.mark.parametrize(
    ("config", "named"),
    [
        ("[server", "line 1|end of document"),
        ("[server]\nprot = 1", "prot"),
        ("[server]\nport = 'x'", "server.port"),
        ("[limits]\nsandbox = 1", "sandboxes"),
        ("[limits]\nsandboxes = 0", "sandboxes"),
        ("version = 2\nnew = 1", "newer"),
    ],
)
def test_a_bad_config_is_named(new_daemon, config, named):
    message = refusal(new_daemon(config=config), "--port", "0")
    assert "config.toml" in message and any(word in message for word in named.split("|"))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_config_as_windows_saves_it(new_daemon, encoding):
    daemon = new_daemon()
    (daemon.home / "config.toml").write_bytes("[limits]\r\ncall_depth = 7\r\n".encode(encoding))
    assert json.loads(daemon.cli("rpc", "server.info", "drivers:=false").stdout)["limits"]["callDepth"] == 7


def test_a_damaged_or_newer_state_file_is_left_alone(new_daemon):
    daemon = new_daemon()
    state = daemon.home / "state.db"
    state.write_bytes(b"not a database" * 100)
    assert "damaged" in refusal(daemon, "--port", "0") and state.read_bytes() == b"not a database" * 100
    state.unlink()
    with sqlite3.connect(state) as connection:
        connection.execute("PRAGMA user_version = 99")
    assert "Upgrade" in refusal(daemon, "--port", "0")


def test_serving_beyond_loopback_without_tls_draws_a_warning(new_daemon):
    private_network = ["unshare", "--map-root-user", "--net"]
    if subprocess.run([*private_network, "true"], capture_output=True).returncode:
        pytest.skip("cannot make a private network namespace")
    daemon = new_daemon().start("--host", "0.0.0.0", prefix=private_network)
    assert "without TLS" in daemon.log()


async def test_a_graceful_shutdown_lets_commands_finish(new_daemon):
    daemon = new_daemon().start()
    async with daemon.connect(reconnect_seconds=0) as client:
        running = await started(await client.create_sandbox(), "echo a; sleep 1; echo b")
        assert await asyncio.to_thread(daemon.stop) == 0
        assert (await running).stdout == "a\nb\n"
    assert not (daemon.home / "server.json").exists() and not daemon.socket.exists()
    assert "Traceback" not in daemon.log()


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
async def test_a_memory_sandbox_says_that_it_ended_with_its_process(new_daemon, how):
    daemon = new_daemon().start()
    async with daemon.connect() as client:
        sandbox = await client.create_sandbox(sandbox_id="brief")
        await asyncio.to_thread(lambda: (daemon.stop(how), daemon.start()))
        with pytest.raises(errors.SandboxNotFound, match="ended with its process") as raised:
            await sandbox.refresh()
        assert raised.value.details == {"ended": True} and await client.sandboxes() == []
        await client.create_sandbox(sandbox_id="brief")


def test_detach_starts_one_daemon_and_finds_it_again(new_daemon):
    daemon = new_daemon()
    first = daemon.cli("serve", "--detach", "--port", "0")
    found = running_daemon(daemon.home)
    try:
        assert first.stdout == daemon.cli("serve", "--detach").stdout == found.url + "\n"
    finally:
        os.kill(found.pid, signal.SIGTERM)
        while running_daemon(daemon.home):
            time.sleep(0.02)
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in refusal(daemon, "--detach", "--port", str(taken.getsockname()[1]))


async def test_embedded_daemons_share_a_home_but_not_their_sandboxes(new_daemon):
    daemon = new_daemon()
    async with wires.open_wire("lines", daemon) as one, wires.open_wire("lines", daemon) as two:
        await one.call("sandbox.create", sandboxId="mine")
        for method, kind in [
            ("get", "sandbox_busy"),
            ("close", "sandbox_busy"),
            ("create", "sandbox_exists"),
        ]:
            answer = await two.ask(wires.request(f"sandbox.{method}", sandboxId="mine"))
            assert answer["error"]["data"]["kind"] == kind
        assert (await two.call("sandbox.list"))["sandboxes"] == []
        assert (await one.call("sandbox.get", sandboxId="mine"))["state"] == "running"
