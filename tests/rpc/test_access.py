import ssl
import subprocess

import aiohttp
import pytest
from aiohttp import web

from codework_client import connect, errors
from codework_server.config import Config
from codework_server.daemon.assembly import open_daemon
from codework_server.rpc.access import Access
from codework_server.rpc.http import Endpoints
from codework_server.rpc.metrics import Metrics

from .wires import request

TOKEN = {"Authorization": "Bearer secret"}


@pytest.fixture
async def http(aiohttp_client, tmp_path):
    async with open_daemon(tmp_path, Config(), embedded=False) as daemon:
        access = Access("secret", daemon.tokens, ["127.0.0.1"], ["box.example"], ["https://app.example"])
        metrics = Metrics(daemon.dispatcher.counters, daemon.dispatcher.budget, daemon.registry, daemon.runs)
        client = await aiohttp_client(Endpoints(daemon.dispatcher, metrics, access).application())
        yield client
        await client.close()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 401),
        ({"Authorization": "Bearer secre"}, 401),
        ({"Authorization": "Bearer é"}, 401),
        ({"Authorization": "Basic secret"}, 401),
        ({"Authorization": "bearer secret"}, 200),
        ({**TOKEN, "Host": "evil.example"}, 403),
        ({**TOKEN, "Host": "127.0.0.1.evil.example"}, 403),
        ({**TOKEN, "Host": "[::1"}, 403),
        ({**TOKEN, "Host": "box.example:7433"}, 200),
        ({**TOKEN, "Origin": "https://evil.example"}, 403),
        ({**TOKEN, "Origin": "null"}, 403),
        ({**TOKEN, "Host": "localhost:1", "Origin": "http://localhost:2"}, 403),
        ({**TOKEN, "Host": "localhost:1", "Origin": "http://localhost:1"}, 200),
        ({**TOKEN, "Origin": "https://app.example"}, 200),
    ],
)
async def test_who_may_call(http, headers, status):
    response = await http.post("/rpc", data=request("sandbox.list"), headers=headers)
    assert response.status == status
    if status == 200:
        await (await http.ws_connect("/rpc", headers=headers)).close()
        return
    assert (await response.json())["error"]["data"]["kind"] == "unauthorized"
    with pytest.raises(aiohttp.WSServerHandshakeError):
        await http.ws_connect("/rpc", headers=headers)


async def test_health_is_open_and_metrics_are_not(http):
    assert (await http.get("/healthz")).status == web.HTTPOk.status_code
    assert (await http.get("/metrics")).status == 401
    await http.post("/rpc", data=request("sandbox.create"), headers=TOKEN)
    page = await (await http.get("/metrics", headers=TOKEN)).text()
    assert 'codework_calls_total{method="sandbox.create",outcome="ok"} 1.0' in page
    assert 'codework_sandboxes{driver="memory"} 1.0' in page


def test_what_holds_secrets_is_private(daemon):
    modes = [
        path.stat().st_mode & 0o777
        for path in (daemon.socket, daemon.home / "token", daemon.home / "state.db")
    ]
    assert modes == [0o600] * 3


@pytest.mark.parametrize("scheme", ["http", "ws"])
async def test_the_token_can_come_from_the_environment(new_daemon, scheme):
    daemon = new_daemon(env={"CODEWORK_TOKEN": "from-the-environment"}).start()
    url = daemon.url.replace("http", scheme)
    async with connect(url, token="from-the-environment") as client:
        assert await client.sandboxes() == []
    with pytest.raises(errors.Unauthorized, match="CODEWORK_TOKEN"):
        await connect(url, token="wrong")
    assert not (daemon.home / "token").exists() and "from-the-environment" not in daemon.log()


async def test_tls(new_daemon, tmp_path):
    cert, key = tmp_path / "cert.pem", tmp_path / "key.pem"
    make = (
        "openssl req -x509 -newkey rsa:2048 -nodes -days 1 -subj /CN=test -addext subjectAltName=IP:127.0.0.1"
    )
    subprocess.run(
        [*make.split(), "-out", cert, "-keyout", key],
        check=True,
        capture_output=True,
        env={"PATH": "/usr/bin"},
    )
    daemon = new_daemon().start("--tls-cert", cert, "--tls-key", key)
    async with aiohttp.ClientSession() as session:
        assert (await session.get(f"{daemon.url}/healthz", ssl=ssl.create_default_context(cafile=cert))).ok
    with pytest.raises(errors.ConnectionFailed, match="certificate"):
        await daemon.connect("http")
    assert (
        daemon.cli("exec", "--server", daemon.url, "echo hi", env={"SSL_CERT_FILE": str(cert)}).stdout
        == "hi\n"
    )
    refused = new_daemon().cli("serve", "--port", "0", "--tls-cert", key, "--tls-key", key)
    assert refused.returncode == 1 and "PEM" in refused.stderr
