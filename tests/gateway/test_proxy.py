"""The proxy itself, in this process, between a real HTTP client and the tests' own hosts."""

import base64
import os
import socket
import time

import aiohttp
import pytest

from codework_server.config import Price
from codework_server.gateway.grants import Allowance, Spent, read_ledger
from codework_server.gateway.peers import LONG_BODY
from tests.agents.model import Reply

from .hosts import SECRET, serve
from .proxies import PLACEHOLDER, Gateway

BEARER = {"Authorization": f"Bearer {PLACEHOLDER}"}


@pytest.fixture
async def gateway(tmp_path, trust):
    async with Gateway(tmp_path, trust) as started:
        yield started


@pytest.fixture(params=["plain", "tunnelled", "plain with a secret", "TLS with a secret"])
async def reached(request, gateway, plain, secure):
    """A host, by each way that the gateway has."""
    chosen = plain if "plain" in request.param else secure
    await gateway.grant(chosen.entry, secret_for=[chosen.entry] if "secret" in request.param else [])
    return chosen


async def test_bodies_pass_whole_on_a_kept_connection(gateway, reached):
    async def pieces():
        yield b"one"
        yield b"two"

    large = os.urandom(1 << 20).hex()
    assert await gateway.get(f"{reached.url}/body", "POST", data=large, expect100=True) == (200, large)
    assert await gateway.get(f"{reached.url}/body", "PUT", data=pieces()) == (200, "onetwo")
    assert await gateway.get(reached.url, "HEAD") == (200, "")
    assert len(gateway.tasks) == 2


@pytest.mark.parametrize("path", ["long?sized", "long?chunked"])
async def test_a_long_body_is_whole_and_masked_or_plainly_cut_short(gateway, reached, path):
    status, text = await gateway.get(f"{reached.url}/{path}")
    is_masked = bool(gateway.tenant.grant.keys[PLACEHOLDER].hosts)
    assert (status, text[LONG_BODY:]) == (200, "*" * len(SECRET) if is_masked else SECRET)
    assert await gateway.get(f"{reached.url}/{path}", "HEAD") == (200, "")
    assert await gateway.get(reached.url) == (200, "hello")
    with pytest.raises(aiohttp.ClientPayloadError):
        await gateway.get(f"{reached.url}/{path}&missing")


async def test_a_stream_is_not_held_back_and_ends_with_its_reader(gateway, reached):
    async with gateway.http.get(f"{reached.url}/stream") as response:
        assert await response.content.readuntil(b"\n\n") == b"data: first\n\n"
    await reached.left.wait()


async def test_taking_a_host_off_the_list_cuts_its_connections(gateway, reached):
    async with gateway.http.get(f"{reached.url}/stream") as response:
        await gateway.grant()
        with pytest.raises(aiohttp.ClientPayloadError):
            await response.read()
    assert (await gateway.get(reached.url))[0] == 403


async def test_a_refusal_names_the_host_and_the_cure(gateway, plain, secure):
    await gateway.grant(f"localhost:{plain.port}")
    for each in (plain, secure):
        status, text = await gateway.get(each.url, "POST", data="x" * 300_000)
        assert status == 403 and f"codework egress allow sb {each.entry}" in text
    status, text = await gateway.get(f"http://localhost:{plain.port}")
    assert status == 403 and "127.0.0.1 is a local or private address" in text
    assert plain.seen == secure.seen == []

    await gateway.grant(f"localhost:{plain.port}", plain.entry)
    assert await gateway.get(f"http://localhost:{plain.port}") == (200, "hello")
    gateway.daemon_port = plain.port
    assert "the daemon's own port" in (await gateway.get(plain.url))[1]


async def test_a_secret_goes_to_its_own_host_only(gateway, secure, trust):
    async with serve(trust.server()) as other:
        await gateway.grant(secure.entry, other.entry, secret_for=[secure.entry])
        await gateway.get(
            f"{secure.url}/redirect?to={other.url}", headers={"X-Key": PLACEHOLDER, "Host": "b.test"}
        )
    assert (secure.seen[0]["X-Key"], secure.seen[0]["Host"]) == (SECRET, secure.entry)
    assert other.seen[0]["X-Key"] == PLACEHOLDER


@pytest.mark.parametrize("path", ["echo", "echo?gzip"])
@pytest.mark.parametrize("basic", [False, True])
async def test_an_echo_does_not_come_back(gateway, secure, path, basic):
    def authorization(value):
        return f"Basic {base64.b64encode(f'me:{value}'.encode()).decode()}" if basic else f"Bearer {value}"

    await gateway.grant(secure.entry, secret_for=["127.0.0.1"])
    headers = {"Authorization": authorization(PLACEHOLDER)}
    async with gateway.http.get(f"{secure.url}/{path}", headers=headers) as response:
        echoes = {await response.text(), response.headers["X-Echo"]}
    scheme, sent = authorization(SECRET).split()
    assert (secure.seen[0]["Authorization"], echoes) == (f"{scheme} {sent}", {f"{scheme} {'*' * len(sent)}"})


async def test_a_websocket_gets_the_secret_and_cannot_echo_it(gateway, secure):
    await gateway.grant(secure.entry, secret_for=[secure.entry])
    async with gateway.http.ws_connect(f"{secure.url}/socket", headers=BEARER, compress=15) as connection:
        await connection.send_str("hi")
        assert await connection.receive_str() == f"hi Bearer {'*' * len(SECRET)}"
    async with gateway.http.ws_connect(
        f"{secure.url}/socket", headers={"Authorization": "real"}
    ) as connection:
        await connection.send_str("It only starts like the secret:")
        assert await connection.receive_str() == "It only starts like the secret: real"


async def test_a_rotation_reaches_a_kept_connection(gateway, secure):
    for value in ("first-value", "second-value"):
        await gateway.grant(secure.entry, secret_for=[secure.entry], value=value)
        await gateway.get(secure.url, headers=BEARER)
        assert secure.seen[-1]["Authorization"] == f"Bearer {value}"


async def test_no_secret_goes_to_a_host_that_cannot_prove_its_name(gateway, trust):
    async with serve(trust.server("other.test")) as impostor:
        await gateway.grant(impostor.entry, secret_for=[impostor.entry])
        status, text = await gateway.get(impostor.url, headers=BEARER)
    assert (status, impostor.seen) == (502, []) and "does not trust the certificate" in text


async def test_the_users_proxy_is_passed_through(gateway, reached, tmp_path, trust):
    async with Gateway(tmp_path / "upstream", trust) as upstream:
        await upstream.grant(reached.entry)
        proxies = dict.fromkeys(("http", "https"), f"http://me:password@127.0.0.1:{upstream.port}")
        gateway.tenant.unstored.proxies = proxies
        assert await gateway.get(reached.url) == (200, "hello")
        assert [each.allowed for each in await upstream.tenant.asked.listed(None, 0)] == [1]
    assert "Proxy-Authorization" not in reached.seen[0]


@pytest.mark.parametrize(
    ("request_line", "status"),
    [
        ("GET / HTTP/1.1", 400),
        ("nonsense", 400),
        ("CONNECT a:b:c HTTP/1.1", 400),
        ("GET ftp://a/ HTTP/1.1", 400),
    ],
)
async def test_what_is_no_proxy_request_is_answered(gateway, request_line, status):
    assert await gateway.raw(f"{request_line}\r\nHost: a\r\n\r\n") == status


async def test_a_host_that_is_down_is_a_502(gateway):
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        entry = f"127.0.0.1:{unused.getsockname()[1]}"
        await gateway.grant(entry)
        status, text = await gateway.get(f"http://{entry}")
    assert status == 502 and entry in text


@pytest.mark.parametrize(
    ("caps", "answered", "why"),
    [
        ({"max_tokens": 200}, 2, "used 220 tokens"),
        ({"max_cost_usd": 0.25, "prices": {"m": Price(input=1000, output=0)}}, 3, "cost $0.3000"),
        ({"max_cost_usd": 100}, 1, "cannot be enforced"),
        ({"ends_at": time.time()}, 0, "timeoutSeconds"),
    ],
)
async def test_a_call_past_a_cap_never_reaches_the_model(gateway, model, caps, answered, why):
    model.script(*[Reply("Yes.")] * 5)
    call = {"model": "m", "max_tokens": 9, "messages": [], "tools": [{"name": "bash"}]}
    for _ in range(5):
        # Each call meets a new meter, as after a restart of the gateway.
        await gateway.grant()
        await gateway.grant(model.url.removeprefix("http://"), allowance=Allowance(hosts=[], **caps))
        status, text = await gateway.get(f"{model.url}/v1/messages", "POST", json=call)
    assert status == 400 and why in text
    spent = [line for line, _ in read_ledger(gateway.folder.ledger("run")) if isinstance(line, Spent)]
    assert len(model.requests) == len(spent) == answered


async def test_dropped_streams_count_towards_a_cap_by_a_guess(gateway, model):
    model.script(*[Reply("Yes.", breaks=True)] * 3)
    await gateway.grant(model.url.removeprefix("http://"), allowance=Allowance(hosts=[], max_tokens=1500))
    call = {"model": "m", "input": [{"role": "user", "content": "four" * 1000}], "tools": [{"name": "bash"}]}
    for _ in range(2):
        with pytest.raises(aiohttp.ClientPayloadError):
            await gateway.get(f"{model.url}/v1/responses", "POST", json=call)
    status, text = await gateway.get(f"{model.url}/v1/responses", "POST", json=call)
    assert (status, len(model.requests)) == (400, 2) and "`maxTokens` is 1500" in text
    assert not any(isinstance(line, Spent) for line, _ in read_ledger(gateway.folder.ledger("run")))
