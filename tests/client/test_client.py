import asyncio
import subprocess
import sys

import pytest
from aiohttp import web

from codework_client import connect, connect_blocking, errors, sqldb
from tests.daemons import TRANSPORTS
from tests.sandboxes.contract import started

every_transport = pytest.mark.parametrize("transport", TRANSPORTS)


async def test_a_made_handle_closes_and_an_attached_one_does_not(client):
    with pytest.raises(ZeroDivisionError):
        async with await client.create_sandbox() as made:
            async with await client.attach(made.id):
                pass
            assert (await made.exec("true")).exit_code == 0
            raise ZeroDivisionError
    with pytest.raises(errors.SandboxNotFound) as raised:
        await client.attach(made.id)
    assert raised.value.kind == "sandbox_not_found"


@every_transport
async def test_output_is_streamed_as_it_comes(daemon, transport):
    async with daemon.connect(transport) as client, await client.create_sandbox() as sandbox:
        seen, first = [], asyncio.Event()

        def note(stream, text):
            seen.append((stream, text))
            first.set()

        script = r"printf 'caf\xc3'; until [ -e go ]; do sleep 0.01; done; printf '\xa9'; echo oops >&2"
        running = asyncio.ensure_future(sandbox.exec(script, on_output=note))
        await first.wait()
        await sandbox.write("go", "")
        assert (await running).stdout == "café"
        assert seen == [("stdout", "caf"), ("stdout", "é"), ("stderr", "oops\n")]


@every_transport
async def test_events_resume_after_a_restart_and_an_exec_is_not_repeated(new_daemon, transport):
    daemon = new_daemon().start()
    async with daemon.connect(transport) as client:
        sandbox = await client.create_sandbox(sandbox=sqldb(persist=True))
        events = sandbox.events()
        assert (await anext(events)).type == "sandbox.created"
        running = asyncio.ensure_future(sandbox.exec("echo once >> f; sleep 100"))
        await sandbox.exec("until [ -s f ]; do sleep 0.01; done")
        assert (await anext(events)).type == "exec.ended"
        following = asyncio.ensure_future(anext(events))
        await asyncio.to_thread(lambda: (daemon.kill(), daemon.start()))
        with pytest.raises(errors.ConnectionLost):
            await running
        assert (await following).type == "gap"
        assert await sandbox.read("f") == "once\n"
        await sandbox.close()
        assert [event.type async for event in events] == ["sandbox.changed", "sandbox.closed"]


async def test_a_hang_up_while_the_loop_was_blocked_loses_no_call(new_daemon, monkeypatch):
    monkeypatch.setattr("codework_client.transport.QUIET_SECONDS", 0)
    daemon = new_daemon(config="[server]\nworkers = 0\n").start()
    async with daemon.connect("websocket") as client:
        daemon.kill()
        daemon.start()
        assert (await client.create_sandbox()).info.state == "running"


async def test_only_a_call_without_effect_is_sent_again(aiohttp_server):
    seen = []

    async def hang_up_on_each_first_try(request):
        method = (await request.json())["method"]
        seen.append(method)
        if method != "server.info" and seen.count(method) == 1:
            request.transport.close()
        return web.json_response({"jsonrpc": "2.0", "id": 1, "result": {"sandboxes": [], "fromTheFuture": 1}})

    app = web.Application()
    app.router.add_post("/rpc", hang_up_on_each_first_try)
    async with connect(str((await aiohttp_server(app)).make_url("/")), token="dummy") as client:
        assert await client.sandboxes() == []
        with pytest.raises(errors.ConnectionLost):
            await client.sandbox_create()
    assert seen == ["server.info", "sandbox.list", "sandbox.list", "sandbox.create"]


@every_transport
async def test_a_request_that_is_too_large_fails_alone(new_daemon, transport):
    daemon = new_daemon(config="[limits]\nrequest_bytes = 100_000").start()
    async with daemon.connect(transport) as client, await client.create_sandbox() as sandbox:
        running = await started(sandbox, "echo up; until [ -e f ]; do sleep 0.01; done")
        with pytest.raises(errors.LimitExceeded, match="requestBytes"):
            await client.fs_write(sandbox_id=sandbox.id, path="f", content="x" * 150_000)
        await sandbox.write("f", "x")
        assert (await running).exit_code == 0


async def test_an_address_with_no_daemon(tmp_path):
    with pytest.raises(errors.ConnectionFailed, match="codework serve"):
        await connect(tmp_path / "sock")
    with pytest.raises(errors.ConnectionFailed, match="URL"):
        await connect("ftp://localhost")


def test_the_blocking_twin(daemon):
    with connect_blocking(daemon.socket) as client:
        with client.create_sandbox() as sandbox, sandbox.session() as session:
            sandbox.write("f", b"\xff")
            session.exec("x=1")
            assert (session.exec("echo $x").stdout, sandbox.read_bytes("f")) == ("1\n", b"\xff")
            with sandbox.fork() as fork:
                assert client.fs_stat(sandbox_id=fork.id, path="f").size == 1
        types = [event.type for event in sandbox.events()]
        assert types == ["sandbox.created", "exec.ended", "exec.ended", "sandbox.closed"]
        with pytest.raises(errors.SandboxNotFound):
            sandbox.exec("true")


def test_a_blocking_call_that_could_never_end_is_refused(daemon):
    with connect_blocking(daemon.socket) as client, client.create_sandbox() as sandbox:
        with pytest.raises(RuntimeError, match="callback"):
            sandbox.exec("echo hi", on_output=lambda *_: sandbox.exec("true"))
        assert sandbox.exec("echo on").stdout == "on\n"
    with pytest.raises(errors.ConnectionFailed, match="closed"):
        client.sandboxes()


def test_with_no_daemon_it_starts_a_child(new_daemon):
    script = """if True:
        from codework_client import connect_blocking
        with connect_blocking() as client:
            print(client.server_info(drivers=False).embedded, client.create_sandbox().exec("echo hi").stdout)
    """
    done = subprocess.run(
        [sys.executable, "-c", script], env=new_daemon().env, capture_output=True, text=True
    )
    assert (done.stdout, done.stderr) == ("True hi\n\n", "")


@pytest.mark.parametrize("early", [[], ["--server", ""]], ids=["started ahead", "started on demand"])
def test_a_child_that_cannot_start_says_why(new_daemon, early):
    done = new_daemon(config="x =").cli("exec", *early, "true")
    assert done.returncode == 1
    assert "config.toml" in done.stderr and "could not start" in done.stderr
