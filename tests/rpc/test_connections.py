"""What a connection that stays open can do: concurrent calls, cancelling and notifications."""

import asyncio

import pytest

from codework_client import errors

from . import wires
from .wires import request

duplex = pytest.mark.parametrize("kind", wires.DUPLEX)


@duplex
@pytest.mark.slow
async def test_calls_run_concurrently_and_can_be_cancelled(daemon, kind):
    async with wires.open_wire(kind, daemon) as wire:
        box = {"sandboxId": (await wire.call("sandbox.create"))["sandboxId"]}
        await wire.send(request("sandbox.exec", "slow", **box, command="sleep 100; touch late"))
        assert (await wire.call("sandbox.exec", **box, command="echo quick"))["stdout"] == "quick\n"
        await wire.send(b'{"jsonrpc": "2.0", "method": "$/cancelRequest", "params": {"id": "slow"}}')
        answer = await wire.receive()
        assert (answer["id"], answer["error"]["code"]) == ("slow", -32800)
        await wire.call("sandbox.close", **box)


@duplex
@pytest.mark.slow
async def test_a_subscriber_gets_each_event_in_order_until_the_end(daemon, kind):
    async with wires.open_wire(kind, daemon) as wire:
        box = {"sandboxId": (await wire.call("sandbox.create"))["sandboxId"]}
        await wire.call("sandbox.exec", **box, command="echo é", stream=True, execId="e")
        name = (await wire.call("events.subscribe", **box))["subscriptionId"]
        await wire.send(request("sandbox.close", **box))
        events, ended = [], False
        while not ended:
            if (message := await wire.receive()).get("method") == "events":
                assert message["params"]["subscriptionId"] == name
                events, ended = events + message["params"]["events"], message["params"]["ended"]
    assert [(event["seq"], event["type"], event.get("text")) for event in events] == [
        (1, "sandbox.created", None),
        (2, "exec.output", "é\n"),
        (3, "exec.ended", None),
        (4, "sandbox.closed", None),
    ]


async def test_plain_http_polls_for_events(daemon):
    async with daemon.connect("http") as client, await client.create_sandbox() as sandbox:
        with pytest.raises(errors.Unsupported, match=r"events\.read"):
            await client.events_subscribe(sandbox_id=sandbox.id)
        assert (await client.events_read(sandbox_id=sandbox.id, after=1, wait_ms=10)).events == []
        poll = asyncio.ensure_future(client.events_read(sandbox_id=sandbox.id, after=1, wait_ms=60_000))
        await client.sandbox_exec(sandbox_id=sandbox.id, command="echo hi", stream=True)
        assert (await poll).events[0].text == "hi\n"


@pytest.mark.slow
async def test_a_subscriber_that_does_not_read_stalls_nobody_and_is_told_of_the_gap(daemon, client):
    async with await client.create_sandbox() as sandbox, wires.open_wire("relayed lines", daemon) as stalled:
        stalled.process.stdout._limit = 1 << 16
        await stalled.call("events.subscribe", sandboxId=sandbox.id, after=1)
        seen = []
        flood = "yes | head -c 100000000"
        result = await sandbox.exec(flood, on_output=lambda _, text: seen.append(len(text)))
        assert (result.exit_code, sum(seen)) == (0, 100_000_000)
        stalled.process.stdout._limit = 1 << 28
        types = []
        while "exec.ended" not in types:
            types += [event["type"] for event in (await stalled.receive())["params"]["events"]]
        assert "gap" in types


@pytest.mark.parametrize("transport", ["http", "websocket"])
async def test_a_caller_that_goes_away_takes_its_command_with_it(daemon, client, transport):
    async with await client.create_sandbox() as sandbox:
        async with daemon.connect(transport) as other:
            call = asyncio.ensure_future(
                other.sandbox_exec(sandbox_id=sandbox.id, command="touch up; sleep 100", exec_id="e")
            )
            await sandbox.exec("until [ -e up ]; do sleep 0.01; done")
            call.cancel()
            await asyncio.wait([call])
        async with asyncio.timeout(30):
            while True:
                try:
                    assert (await sandbox.exec("true", exec_id="e")).exit_code == 0
                    break
                except errors.InvalidParams:
                    await asyncio.sleep(0.01)


async def test_past_capacity_a_caller_is_told_to_retry(new_daemon):
    daemon = new_daemon(config="[limits]\nconcurrentCalls = 2\n").start()
    async with daemon.connect(reconnect_seconds=0.2) as client, await client.create_sandbox() as sandbox:
        busy = [asyncio.ensure_future(sandbox.exec("sleep 100", exec_id=name)) for name in "ab"]
        await asyncio.sleep(0)
        with pytest.raises(errors.Overloaded, match="Retry"):
            await sandbox.exec("true")
        assert await sandbox.cancel("a") and await sandbox.cancel("b")
        assert all(result.cancelled for result in await asyncio.gather(*busy))
        assert (await sandbox.exec("true")).exit_code == 0


async def test_a_relay_shares_sandboxes_and_outlives_a_restart(new_daemon):
    daemon = new_daemon().start()
    async with wires.open_wire("relayed lines", daemon) as wire:
        await wire.call("sandbox.create", sandboxId="kept", driver="sqldb", options={"persist": True})
        async with daemon.connect("http") as client:
            await (await client.attach("kept")).write("f", "shared")
        await wire.send(request("sandbox.exec", "cut", sandboxId="kept", command="sleep 100"))
        await wire.call("sandbox.list")
        daemon.kill()
        assert (await wire.receive())["error"]["data"]["kind"] == "connection_lost"
        daemon.start()
        assert (await wire.call("fs.read", sandboxId="kept", path="f"))["content"] == "shared"
