import asyncio

import aiohttp
import pytest

from codework_client import connect, errors
from codework_protocol import methods
from codework_protocol.users import CreateToken
from codework_server.config import Config
from codework_server.daemon.assembly import open_daemon
from codework_server.principal import HOME
from codework_server.store.users import UserTable


async def test_a_token_is_stored_as_a_hash_and_outlives_a_crash(new_daemon):
    daemon = new_daemon().start("--log-level", "debug")
    async with daemon.connect() as admin:
        await admin.sandbox_create(sandbox_id="admins", driver="sqldb", options={"persist": True})
        kept, revoked, guest = [await admin.token_create(user=user) for user in ("alice", "alice", "bob")]
        await admin.token_revoke(token_id=revoked.token_id)
    async with connect(daemon.url, token=kept.token) as alice:
        await alice.sandbox_create(sandbox_id="hers", driver="sqldb", options={"persist": True})
        await alice.sandbox_share(sandbox_id="hers", user="bob", access="view")
    daemon.kill()
    stored = b"".join(path.read_bytes() for path in daemon.folder.rglob("*") if path.is_file())
    assert kept.token_id.encode() in stored and kept.token.encode() not in stored
    daemon.start()
    for token in (kept, guest):
        async with connect(daemon.url, token=token.token) as user:
            [found] = (await user.sandbox_list()).sandboxes
            assert (found.sandbox_id, found.user, found.shares) == ("hers", "alice", {"bob": "view"})
    with pytest.raises(errors.Unauthorized):
        await connect(daemon.url, token=revoked.token)


async def test_a_token_makes_only_narrower_ones_which_end_with_it(people):
    alice = await people("alice", expires_seconds=1000)
    box, other = [(await alice.sandbox_create()).sandbox_id for _ in range(2)]
    for user in ("admin", "somebody"):
        with pytest.raises(errors.Forbidden):
            await alice.token_create(user=user)
    child = await people.connect(
        await alice.token_create(sandbox_id=box, read_only=True, expires_seconds=9999)
    )
    assert child.token.expires_at == alice.token.expires_at
    for wider in ({"sandbox_id": box}, {"read_only": True}, {"sandbox_id": other, "read_only": True}):
        with pytest.raises((errors.Forbidden, errors.SandboxNotFound)):
            await child.token_create(**wider)
    with pytest.raises(errors.TokenNotFound):
        await child.token_revoke(token_id=alice.token.token_id)
    grandchild = await people.connect(await child.token_create(sandbox_id=box, read_only=True), duplex=False)
    assert [len((await each.token_list()).tokens) for each in (alice, child, grandchild)] == [3, 2, 1]
    await alice.token_revoke(token_id=alice.token.token_id)
    with pytest.raises(errors.Unauthorized):
        await grandchild.sandbox_get(sandbox_id=box)


async def test_a_held_token_stays_with_its_sandbox_and_not_with_the_id(people):
    admin = people.admin
    await admin.sandbox_create(sandbox_id="held")
    for held in (await people("admin", sandbox_id="held"), await people("guest", sandbox_id="held")):
        assert (await held.sandbox_exec(sandbox_id="held", command="echo hi")).stdout == "hi\n"
        with pytest.raises(errors.Forbidden, match="held"):
            await held.run_start(sandbox={}, prompt="x", agent={"kind": "command", "command": "true"})
        with pytest.raises(errors.Forbidden):
            await held.sandbox_close(sandbox_id="held")
    await admin.sandbox_close(sandbox_id="held")
    async with await admin.create_sandbox(sandbox_id="held"):
        with pytest.raises(errors.SandboxNotFound):
            await held.sandbox_get(sandbox_id="held")


@pytest.mark.parametrize("duplex", [True, False])
async def test_revoking_cuts_off_what_is_under_way(people, duplex):
    alice = await people("alice")
    box = (await alice.sandbox_create()).sandbox_id
    victim = await people.connect(await alice.token_create(), duplex)
    running = asyncio.ensure_future(
        victim.sandbox_exec(sandbox_id=box, command="echo up; sleep 999", stream=True)
    )
    await alice.events_read(sandbox_id=box, after=1, wait_ms=60_000)
    await alice.token_revoke(token_id=victim.token.token_id)
    with pytest.raises(errors.Unauthorized, match="revoked"):
        await running


@pytest.mark.slow
async def test_a_browsers_websocket_signs_in_with_a_token_and_closes_when_that_expires(people):
    alice = await people("alice")
    async with aiohttp.ClientSession(people.daemon.url) as http:
        async with http.ws_connect("/rpc", protocols=["codework", alice.token.token]) as socket:
            await socket.send_json({"jsonrpc": "2.0", "id": 1, "method": methods.TOKEN_SELF.name})
            assert (await socket.receive_json())["result"]["user"] == alice.user
        brief = await alice.token_create(expires_seconds=0.5)
        with pytest.raises(aiohttp.WSServerHandshakeError, match="401"):
            async with http.ws_connect("/rpc", protocols=["codework", brief.token]) as socket:
                assert (await socket.receive()).data == aiohttp.WSCloseCode.POLICY_VIOLATION
            await http.ws_connect("/rpc", protocols=["codework", brief.token])


async def test_a_users_token_counts_on_the_socket_too(people):
    alice = await people("alice")
    async with connect(people.daemon.socket, token=alice.token.token) as local:
        info = await local.server_info(drivers=False)
        assert ((await local.token_self()).user, info.home, info.workers) == (alice.user, "", [])


async def test_revoking_closes_a_terminal(people, repository):
    alice = await people("alice", policy={"drivers": ["local"], "repositories": [str(repository)]})
    box = (await alice.sandbox_create(driver="local", cwd=str(repository))).sandbox_id
    victim, bob = await people.connect(await alice.token_create()), await people("bob")
    terminal = (await victim.terminal_open(sandbox_id=box)).terminal_id
    await alice.sandbox_share(sandbox_id=box, user=bob.user)
    with pytest.raises(errors.TerminalNotFound):
        await bob.terminal_write(terminal_id=terminal, data=b"x")
    await alice.token_revoke(token_id=victim.token.token_id)
    with pytest.raises(errors.TerminalNotFound):
        offset = 0
        while True:  # Reading keeps its lease, so only the revocation can close it.
            offset = (await alice.terminal_read(terminal_id=terminal, offset=offset, wait_ms=60_000)).offset


async def test_a_revocation_holds_on_a_full_disk_and_reaches_other_processes(tmp_path, monkeypatch):
    async def full(*_):
        raise errors.StorageFailed("full")

    async with (
        open_daemon(tmp_path, Config(), embedded=True) as first,
        open_daemon(tmp_path, Config(), embedded=True) as second,
    ):
        made = await first.tokens.create(HOME, CreateToken(user="alice"))
        seen = await second.tokens.find(made.token)
        with monkeypatch.context() as patch, pytest.raises(errors.StorageFailed):
            patch.setattr(UserTable, "delete_tokens", full)
            await first.tokens.revoke(HOME, made.token_id)
        assert await first.tokens.find(made.token) is None and not seen.ended
        await first.tokens.delete_ended()
        await second.tokens.refresh()
        assert seen.ended
