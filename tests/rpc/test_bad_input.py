import asyncio
import json
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from codework_protocol.errors import CodeworkError
from codework_protocol.server import ServerLimits
from codework_server.rpc.framing import Framing
from tests.daemons import CODEWORK, Daemon

from . import wires
from .wires import request

CASES = [
    (b"{", "parse_error", "Parse error"),
    (b'{"jsonrpc": "2.0", "method": "\xff", "id": 1}', "parse_error", "UTF-8"),
    (b'{"jsonrpc": "2.0", "method": "\\ud800", "id": 1}', "parse_error", "Parse error"),
    (b'{"jsonrpc": "2.0", "method": "server.info", "id": NaN}', "parse_error", "Parse error"),
    (b'{"jsonrpc": "1.0", "method": "server.info", "id": 1}', "invalid_request", "jsonrpc"),
    (b'{"jsonrpc": "2.0", "method": "server.info", "id": true}', "invalid_request", "`id`"),
    (b'{"jsonrpc": "2.0", "method": "sandbox.get", "params": ["a"], "id": 1}', "invalid_params", "by name"),
    (request("sandbox.get"), "invalid_params", "sandboxId"),
    (request("sandbox.get", sandboxId=5), "invalid_params", "sandboxId"),
    (request("sandbox.get", sandboxId="a", call=1), "invalid_params", "unknown field `call`"),
    (
        request("sandbox.create", hooks={"host": {"onSandboxReady": [{"cmd": ""}]}}),
        "invalid_params",
        "from command, timeoutMs",
    ),
    (request("run.start", branchStrategy="head"), "invalid_params", "Choose from branch, merge-to-head"),
    (request("sandbox.create", driver="sqldb", options={"keep": 1}), "invalid_params", "persist"),
    (request("sandbox.create", sandboxId="../up"), "invalid_params", "sandboxId"),
    (request("sandbox.create", sandboxId="a\n"), "invalid_params", "sandboxId"),
    (request("sandbox.create", env={"A=B": ""}), "invalid_params", "env"),
    (request("sandbox.create", driver="vax"), "driver_unavailable", "memory"),
    (request("sandbox.exec", sandboxId="a", command="\0"), "invalid_params", "NUL"),
    (request("sandbox.exec", sandboxId="a", command="", timeoutMs=-1), "invalid_params", "timeoutMs"),
    (
        request("fs.write", sandboxId="a", path="f", content="*", encoding="base64"),
        "invalid_params",
        "base64",
    ),
    (request("session.list", cursor="x"), "invalid_params", "cursor"),
    (request("sandbox.get", sandboxId="x" * 300_000), "limit_exceeded", "requestBytes"),
    (request("sandbox.create", options=json.loads("[" * 130 + "]" * 130)), "limit_exceeded", "jsonDepth"),
    (b"[" * 45_000 + b"]" * 45_000, "limit_exceeded", "jsonDepth"),
    (json.dumps([1] * 1001).encode(), "limit_exceeded", "batchSize"),
]


@pytest.fixture(scope="module")
def strict_daemon():
    daemon = Daemon(config="[limits]\nrequest_bytes = 100_000\n").start()
    yield daemon
    log = daemon.log()
    daemon.remove()
    assert "Traceback" not in log


@pytest.mark.parametrize("kind", wires.ALL)
@pytest.mark.slow
async def test_each_gets_a_clear_error_and_the_connection_carries_on(strict_daemon, kind):
    async with wires.open_wire(kind, strict_daemon) as wire:
        for data, error_kind, named in CASES:
            error = (await wire.ask(data))["error"]
            assert error["data"]["kind"] == error_kind and named in error["message"], (data[:80], error)
        assert "result" in await wire.ask(request("sandbox.list"))


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 100\r\n\r\n{",
        b"Transfer-Encoding: chunked\r\n\r\nzz\r\n",
        b"Bad Header TOKEN\r\n\r\n",
    ],
)
async def test_a_broken_http_request_leaves_the_daemon_well(strict_daemon, rest):
    token = strict_daemon.token.encode()
    _, writer = await asyncio.open_connection("127.0.0.1", strict_daemon.url.rpartition(":")[2])
    head = b"POST /rpc HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer TOKEN\r\n"
    writer.write((head + rest).replace(b"TOKEN", token))
    await writer.drain()
    writer.close()
    async with wires.open_wire("http", strict_daemon) as wire:
        assert "result" in await wire.ask(request("sandbox.list"))
    assert strict_daemon.token not in strict_daemon.log()


@pytest.mark.parametrize("sent", [b'{"jsonrpc": "2.0", "me', b"Content-Length: 50\r\n\r\n{", b"Content-Len"])
def test_a_half_sent_frame_is_a_parse_error(new_daemon, sent):
    done = new_daemon().cli("serve", "--stdio", input=sent, text=False)
    assert (done.returncode, done.stderr) == (0, b"")
    assert json.loads(done.stdout[done.stdout.index(b"{") :])["error"]["code"] == -32700


def test_stdin_may_be_a_file_or_nothing(new_daemon, tmp_path):
    daemon = new_daemon()
    assert (daemon.cli("serve", "--stdio").returncode, daemon.cli("serve", "--stdio").stdout) == (0, "")
    lines = [
        request("sandbox.create", 1, sandboxId="a"),
        request("sandbox.exec", 2, sandboxId="a", command="echo hi"),
    ]
    (tmp_path / "in").write_bytes(b"\xef\xbb\xbf" + b"\r\n".join(lines))
    with (tmp_path / "in").open() as source, (tmp_path / "out").open("w") as sink:
        subprocess.run([CODEWORK, "serve", "--stdio"], stdin=source, stdout=sink, env=daemon.env, check=True)
    assert json.loads((tmp_path / "out").read_text().splitlines()[1])["result"]["stdout"] == "hi\n"


@given(
    st.lists(st.binary(max_size=60).map(lambda data: b"{" + data.hex().encode())),
    st.booleans(),
    st.integers(1, 90),
)
@pytest.mark.slow
def test_framing_does_not_depend_on_how_the_bytes_arrive(messages, headers, step):
    framing = Framing(ServerLimits(request_bytes=100))
    stream = b"".join(
        b"Content-Length: %d\r\n\r\n%b" % (len(m), m) if headers else m + b"\n" for m in messages
    )
    found = [
        each for start in range(0, len(stream), step) for each in framing.feed(stream[start : start + step])
    ]
    found += framing.finish()
    too_large = [isinstance(each, CodeworkError) or len(each) > 100 for each in found]
    assert too_large == [len(message) > 100 for message in messages]
    assert [each for each, large in zip(found, too_large, strict=True) if not large] == [
        m for m in messages if len(m) <= 100
    ]
