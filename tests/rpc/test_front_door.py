"""Connections that take up room, and messages that are too much at once."""

import asyncio
import json
import socket
from contextlib import ExitStack, suppress

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codework_protocol.errors import Overloaded
from codework_server import in_flight
from codework_server.in_flight import Budget, Claim
from codework_server.rpc import parsing
from tests.daemons import TRANSPORTS, serving

from . import wires
from .wires import request

MB = 1_000_000
CONFIG = f"""
[server]
connections = 40
request_seconds = 1.5
[limits]
in_flight_bytes = {8 * MB}
json_values = 50_000
"""
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def narrow():
    with serving(config=CONFIG) as daemon:
        yield daemon


def dial(daemon, sent=b""):
    connection = socket.create_connection(("127.0.0.1", int(daemon.url.rpartition(":")[2])), timeout=60)
    connection.sendall(sent)
    return connection


def post(daemon, body, length=None):
    head = f"POST /rpc HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {daemon.token}\r\n"
    return f"{head}Content-Length: {length or len(body)}\r\n\r\n".encode() + body


def until_closed(connection):
    data = b""
    with connection, suppress(ConnectionError):
        while part := connection.recv(MB):
            data += part
    return data


def kind_of(answer):
    return answer["error"]["data"]["kind"] if "error" in answer else "ok"


def test_silent_and_half_sent_connections_are_closed_and_an_idle_caller_is_not(narrow):
    whole = post(narrow, request("sandbox.list"))
    with dial(narrow, whole) as idle, dial(narrow, whole) as second:
        assert b"200 OK" in idle.recv(MB) and b"200 OK" in second.recv(MB)
        second.sendall(b"POST /rpc HT")
        silent, head, body = dial(narrow), dial(narrow, whole[:30]), dial(narrow, whole[:-5])
        assert until_closed(silent) == until_closed(head) == b""
        until_closed(second)
        with body:
            assert b" 408 " in body.recv(MB)
        idle.sendall(whole)
        assert b"200 OK" in idle.recv(MB)


async def test_strangers_cannot_take_every_place_or_fill_the_log(new_daemon):
    daemon = new_daemon(config="[server]\nrequest_seconds = 600\n")
    daemon.start(prefix=("prlimit", "--nofile=150"))
    async with daemon.connect() as early:
        with ExitStack() as stack:
            for number in range(400):
                stack.enter_context(dial(daemon, (b"", b"POST /r", b"\0\r\n\r\n")[number % 3]))
            async with daemon.connect("http") as late, await late.create_sandbox() as sandbox:
                assert (await sandbox.exec("echo in")).stdout == "in\n"
            assert await early.call_untyped("sandbox.list")
    assert len(daemon.log().splitlines()) < 15 and "Traceback" not in daemon.log()


async def test_past_the_cap_on_connections_the_client_waits_for_its_turn(narrow):
    async with narrow.connect("http") as client, await client.create_sandbox() as sandbox:
        await asyncio.gather(*(sandbox.exec("sleep .2; echo >> log") for _ in range(60)))
        assert (await sandbox.exec("wc -l < log")).stdout == "60\n"


@pytest.mark.parametrize("transport", TRANSPORTS)
async def test_large_calls_take_turns_and_all_succeed(narrow, transport):
    async with narrow.connect(transport) as client, await client.create_sandbox() as sandbox:

        async def there_and_back(letter):
            at = {"sandboxId": sandbox.id, "path": letter}
            await client.call_untyped("fs.write", {**at, "content": letter * 3 * MB})
            return (await client.call_untyped("fs.read", at))["content"] == letter * 3 * MB

        assert all(await asyncio.gather(*map(there_and_back, "abcdefgh")))


async def test_callers_that_go_away_midway_leave_nothing_in_the_budget(narrow):
    async with narrow.connect() as client, await client.create_sandbox() as sandbox:
        await sandbox.exec(f"yes | head -c {3 * MB} > f")
        read = request("fs.read", sandboxId=sandbox.id, path="f")
        sleep = request("sandbox.exec", sandboxId=sandbox.id, command="sleep 100", stdin="x" * MB)
        for body, length in ((read, None), (b"[%b,%b]" % (read, sleep), None), (b" " * MB, 2 * MB)):
            with dial(narrow, post(narrow, body, length)):
                await asyncio.sleep(0.1)
            async with wires.open_wire("websocket", narrow) as wire:
                await wire.send(body)
        page = (
            post(narrow, b"")
            .replace(b"POST /rpc", b"GET /metrics")
            .replace(b"Host:", b"Connection: close\r\nHost:")
        )
        async with asyncio.timeout(30):
            while b"\ncodework_bytes_in_flight 0.0" not in until_closed(dial(narrow, page)):
                await asyncio.sleep(0.05)


@pytest.mark.parametrize("kind", ["http", "websocket", "lines", "relayed lines"])
async def test_a_batch_and_a_message_of_many_values_are_bounded(narrow, kind):
    async with wires.open_wire(kind, narrow) as wire:

        async def ask(data):
            if kind == "http":
                return await wire.ask(data)
            await wire.send(data)
            return await wire.receive()

        async def batch(method, **params):
            return await ask(
                b"[%b]" % b",".join(request(method, n, sandboxId=box, **params) for n in range(8))
            )

        box = (await wire.call("sandbox.create"))["sandboxId"]
        await wire.call("fs.write", sandboxId=box, path="f", content="[]," * (2 * MB // 3))
        assert sorted(map(kind_of, await batch("fs.read", path="f"))) == ["ok"] * 2 + ["overloaded"] * 6
        execs = await batch("sandbox.exec", command="cat f")
        assert sum("result" in each for each in execs) in (3, 4)
        assert all(each["error"]["data"]["carriedOut"] for each in execs if "error" in each)
        refused = await ask(request("fs.export", 7, sandboxId=box, paths=[[]] * 30_000))
        assert (refused["id"], refused["error"]["data"]["limit"]) == (7, "jsonValues")
        assert len((await ask(request("sandbox.list", **{"k" * MB: 1})))["error"]["message"]) < MB / 10
        await wire.call("sandbox.close", sandboxId=box)


async def test_a_peer_that_sits_on_a_large_message_gives_way(new_daemon):
    daemon = new_daemon(config=CONFIG.replace("1.5", "600")).start()
    async with daemon.connect() as client, await client.create_sandbox() as sandbox:
        await sandbox.exec(f"yes | head -c {12 * MB} > f")
        read = {"sandboxId": sandbox.id, "path": "f"}
        half_sent = dial(daemon, post(daemon, b" " * 3 * MB, 4 * MB))
        with half_sent, dial(daemon, post(daemon, request("fs.read", **read))) as unread:
            assert b"200 OK" in unread.recv(100)
            assert len((await client.call_untyped("fs.read", read))["content"]) == 12 * MB
            assert len(until_closed(unread)) < 18 * MB and until_closed(half_sent) == b""


async def test_a_request_that_finds_no_room_is_told_to_retry_by_its_id(monkeypatch):
    monkeypatch.setattr(in_flight, "WAIT_SECONDS", 0.01)
    budget, limits = Budget(MB), parsing.ServerLimits()
    holder, claim = Claim(budget), Claim(budget)
    holder.add(MB)
    large = request("fs.write", "a", content="x" * 100_000)
    for data, ids in ((large, "a"), (b'[%b,{"method":"x"},%b]' % (large, request("x", "b")), "ab")):
        with pytest.raises(parsing.Refused) as refusal:
            await parsing.decode(data, limits, claim)
        answer = json.loads(refusal.value.answer)
        answers = answer if len(ids) > 1 else [answer]
        assert [(each["id"], kind_of(each)) for each in answers] == [(each, Overloaded.kind) for each in ids]
    assert await parsing.decode(request("sandbox.list"), limits, claim)
    holder.close()
    assert await parsing.decode(large, limits, claim)
    claim.close()
    assert (budget.used, budget.holders) == (0, set())


TEXTS = st.text('\\",:[{a')
VALUES = st.recursive(TEXTS, lambda inner: st.lists(inner) | st.dictionaries(TEXTS, inner), max_leaves=12)


def punctuation(value):
    if isinstance(value, str):
        return 0
    members = [*value, *value.values()] if isinstance(value, dict) else value
    return max(1, len(members)) + sum(map(punctuation, members))


@given(VALUES, st.integers(1, 9))
def test_values_are_counted_wherever_the_slices_fall(value, size):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(parsing, "SLICE", size)
        assert asyncio.run(parsing.count_values(json.dumps(value).encode(), MB)) == punctuation(value)
