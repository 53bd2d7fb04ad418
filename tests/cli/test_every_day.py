"""`codework status`, `stop`, and closing many sandboxes."""

import json

import pytest

from codework_protocol.errors import InvalidParams


def test_status_closing_and_stop(new_daemon):
    daemon = new_daemon().start()
    for name, label in (("a", "team=x"), ("b", "team=y"), ("c", "team=y")):
        daemon.cli("sandbox", "create", "--id", name, "-l", label)
    assert daemon.cli("sandbox", "close").returncode == 2
    assert daemon.cli("sandbox", "close", "-l", "team=y").stdout.split() == ["b", "c"]
    said = daemon.cli("status").stdout
    assert f"pid {daemon.process.pid}" in said and "Sandboxes: 1" in said
    assert daemon.cli("sandbox", "close", "--all", "--discard").stdout == "a\n"
    assert daemon.cli("stop").stdout.startswith("Stopped") and daemon.process.wait() == 0
    assert daemon.cli("stop").stdout == "No daemon is running.\n"
    assert json.loads(daemon.cli("status", "--json").stdout)["daemon"] is None


async def test_a_fork_is_named_by_new_sandbox_id(client):
    async with await client.create_sandbox() as sandbox:
        with pytest.raises(InvalidParams, match="new_sandbox_id"):
            await sandbox.fork(sandbox_id="copy")
