"""`codework ui`, tickets and keys."""

import os
import signal
import time

import aiohttp
import pytest
from playwright.async_api import expect

from codework_protocol.discovery import is_claimed, running_daemon
from codework_server.principal import HOME
from codework_server.rpc.sign_in import TICKET_SECONDS, Tickets

from .browser import Console, link_to

pytestmark = pytest.mark.asyncio(loop_scope="session")


async def test_the_link_signs_in_once_and_leaves_no_secret_behind(signed_out, new_daemon):
    daemon, page = new_daemon().start("--log-level", "debug"), signed_out.page
    link = link_to(daemon)
    await page.goto(link)
    await signed_out.shows("Nothing here yet")
    assert page.url == f"{daemon.url}/"
    await page.reload()
    await expect(signed_out.connection).to_have_text("Connected")

    key = await page.evaluate("localStorage.getItem('codework.key')")
    assert daemon.token not in link + key
    assert await page.context.cookies() == []
    for secret in (daemon.token, key, link.partition("=")[2]):
        assert secret not in daemon.log() + "".join(signed_out.requests)

    await signed_out.press("Sign out")
    await signed_out.shows("paste the token")
    copied = await page.request.post(f"{daemon.url}/rpc", headers={"Authorization": f"Bearer {key}"})
    assert copied.status == 401
    await page.goto(link)
    await signed_out.shows("has been used already")


async def test_pasting_the_token_and_signing_out_everywhere(signed_out, new_daemon):
    daemon = new_daemon(env={"CODEWORK_TOKEN": "sésame ouvre-toi"}).start()
    await signed_out.page.goto(daemon.url)
    await signed_out.shows("codework ui")
    await signed_out.page.get_by_label("paste the token").fill("wrong ✓")
    await signed_out.press("Sign in")
    await signed_out.shows("does not know that token")
    await signed_out.sign_in(daemon)

    other = Console(await signed_out.page.context.new_page())
    await other.page.goto(daemon.url)
    await other.press("Sign out")
    await signed_out.shows("paste the token")
    await other.page.close()


async def test_a_new_token_signs_the_console_out(console, daemon):
    daemon.stop()
    (daemon.home / "token").unlink()
    daemon.start()
    await console.shows("the token has changed")


async def test_what_a_ticket_and_a_key_open(daemon):
    async with aiohttp.ClientSession(daemon.url) as http:

        async def post(path, secret):
            call = {"jsonrpc": "2.0", "id": 1, "method": "sandbox.list"}
            async with http.post(path, json=call, headers={"Authorization": f"Bearer {secret}"}) as answer:
                return await answer.json() if answer.ok else answer.status

        assert await post("/console/ticket", "") == await post("/console/key", "") == 401
        ticket = (await post("/console/ticket", daemon.token))["ticket"]
        assert await post("/rpc", ticket) == await post("/console/ticket", ticket) == 401
        key = (await post("/console/key", ticket))["key"]
        assert (await post("/rpc", key))["result"]["sandboxes"] == []
        assert await post("/console/ticket", key) == await post("/console/key", key) == 401

        async with http.ws_connect("/rpc", protocols=["codework", key]) as socket:
            assert socket.protocol == "codework"
        for protocols in (["codework"], ["codework", f"{key}0"], [key]):
            with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
                await http.ws_connect("/rpc", protocols=protocols)
        with pytest.raises(aiohttp.WSServerHandshakeError, match="403"):
            await http.ws_connect("/rpc", protocols=["codework", key], origin="http://other.example")


async def test_tickets_expire():
    now = 1000
    tickets = Tickets(lambda: now)
    early, late = tickets.new(HOME), tickets.new(HOME)
    now += TICKET_SECONDS - 1
    assert tickets.spend(early) is HOME and not tickets.spend(early)
    now += 1
    assert not tickets.spend(late)


async def test_the_files_come_with_a_strict_policy(daemon):
    async with aiohttp.ClientSession(daemon.url) as http:
        for path in ("/", "/console/views/start.js", "/console/styles/icon.svg"):
            async with http.get(path) as answer:
                policy = answer.headers["Content-Security-Policy"]
                assert answer.status == 200
                assert policy.startswith("default-src 'none';") and "unsafe" not in policy
        async with http.get("/console/missing.js") as answer:
            assert answer.status == 401


async def test_ui_starts_a_daemon_and_a_browser(new_daemon, tmp_path):
    browser = tmp_path / "browser"
    browser.write_text('#!/bin/sh\necho "$@" >"$0.arguments"\n')
    browser.chmod(0o755)
    daemon = new_daemon(config="[server]\nport = 0\n")
    try:
        done = daemon.cli("ui", env={"BROWSER": str(browser)})
        url = running_daemon(daemon.home).url
        assert (done.returncode, done.stdout) == (0, f"The console is at {url}/\n")
        opened = (tmp_path / "browser.arguments").read_text()
        assert opened.startswith(f"{url}/#ticket=") and daemon.token not in opened

        done = daemon.cli("ui", env={"BROWSER": "false"})
        assert "#ticket=" in done.stdout and "No browser" in done.stderr
    finally:
        if started := running_daemon(daemon.home):
            os.kill(started.pid, signal.SIGTERM)
        while is_claimed(daemon.home):
            time.sleep(0.02)


@pytest.mark.slow
async def test_ui_says_what_is_wrong_with_a_server(daemon):
    assert daemon.cli("ui", "--no-open", "--server", daemon.url).stdout.startswith(daemon.url)
    assert "refused the token" in daemon.cli("ui", "--server", daemon.url, env={"CODEWORK_TOKEN": "x"}).stderr
    assert "unix socket" in daemon.cli("ui", "--server", daemon.socket).stderr
    daemon.stop()
    assert "Cannot reach" in daemon.cli("ui", "--server", daemon.url).stderr
