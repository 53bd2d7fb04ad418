import asyncio

import pytest

from codework_client import errors
from codework_protocol import methods

from .conftest import command


async def test_use_then_view_then_nothing(people):
    alice, bob = await people("alice"), await people("bob")
    box = (await alice.sandbox_create()).sandbox_id
    await alice.sandbox_share(sandbox_id=box, user=bob.user)
    session = (await bob.session_create(sandbox_id=box)).session_id
    await bob.sandbox_exec(session_id=session, command="echo bob > f")
    assert [each.sandbox_id for each in (await bob.sandbox_list()).sandboxes] == [box]
    with pytest.raises(errors.SessionNotFound):
        await alice.session_get(session_id=session)
    for owners_only in (
        bob.sandbox_close(sandbox_id=box),
        bob.sandbox_share(sandbox_id=box, user=alice.user),
        bob.run_start(session_id=session, close_sandbox=True, prompt="x", agent=command("true")),
    ):
        with pytest.raises(errors.Forbidden, match="owner"):
            await owners_only

    run = await bob.run_start(sandbox_id=box, prompt="x", agent=command("sleep 999"))
    await alice.sandbox_share(sandbox_id=box, user=bob.user, access="view")
    assert (await bob.run_get(run_id=run.run_id)).status == "cancelled"
    assert (await bob.fs_read(sandbox_id=box, path="f")).content == "bob\n"
    for using in (bob.sandbox_exec(session_id=session, command="true"), bob.run_undo(run_id=run.run_id)):
        with pytest.raises(errors.Forbidden, match="only view"):
            await using

    pages = asyncio.Queue()
    with bob.listening(methods.EVENTS, pages.put_nowait):
        await bob.events_subscribe(sandbox_id=box)
        await alice.sandbox_share(sandbox_id=box, user=bob.user, access="none")
        while not (await pages.get()).ended:
            pass
    with pytest.raises(errors.SandboxNotFound):
        await bob.fs_read(sandbox_id=box, path="f")


async def test_each_has_a_daemon_stream_of_their_own(people):
    alice, bob = await people("alice"), await people("bob")
    watching = asyncio.ensure_future(alice.events_read(sandbox_id=alice.user, wait_ms=60_000))
    await bob.run_wait(run_id=(await bob.run_start(sandbox={}, prompt="x", agent=command("true"))).run_id)
    await alice.sandbox_create(sandbox_id=alice.user)
    assert [event.type for event in (await watching).events] == ["sandbox.created"]
    assert [(event.seq, event.sandbox_id) for event in (await alice.events_read()).events] == [
        (1, alice.user)
    ]


async def test_an_id_that_another_takes_later_leads_nowhere(people):
    alice, bob = await people("alice"), await people("bob")
    name = {"sandbox_id": alice.user}
    await alice.sandbox_create(**name)
    run = await alice.run_start(**name, session_id=alice.user, prompt="x", agent=command("touch mine"))
    await alice.run_wait(run_id=run.run_id)
    for _ in range(2):
        await alice.session_close(session_id=alice.user)
        await alice.sandbox_close(**name)
    await bob.sandbox_create(**name)
    await bob.session_create(**name, session_id=alice.user)
    for reaching in (
        alice.run_start(resume=run.run_id, prompt="x", agent=command("touch mine")),
        alice.run_undo(run_id=run.run_id),
    ):
        with pytest.raises((errors.RunNotFound, errors.SessionNotFound)):
            await reaching
    await bob.session_close(session_id=alice.user)
    await bob.sandbox_close(**name)
    await alice.sandbox_create(**name)
    await bob.sandbox_create(sandbox_id=bob.user)
    await bob.session_create(sandbox_id=bob.user, session_id=alice.user)
    with pytest.raises(errors.SessionNotFound):
        await alice.run_start(resume=run.run_id, prompt="x", agent=command("touch mine"))
    assert "mine" in (await alice.run_diff(run_id=run.run_id)).patch


async def test_a_watch_and_a_process_go_with_the_share(people):
    alice, bob = await people("alice"), await people("bob")
    box = (await alice.sandbox_create()).sandbox_id
    process = (await alice.process_start(sandbox_id=box, command="cat")).process_id
    await alice.sandbox_share(sandbox_id=box, user=bob.user, access="view")
    with pytest.raises(errors.Forbidden):
        await bob.process_write(process_id=process, content="x")
    waiting, seen = asyncio.ensure_future(bob.process_wait(process_id=process)), []
    with bob.listening(methods.FS_CHANGED, seen.append):
        await bob.fs_watch(sandbox_id=box)
        hers = await alice.fs_watch(sandbox_id=box, notify=False)
        await alice.sandbox_share(sandbox_id=box, user=bob.user, access="none")
        with pytest.raises(errors.ProcessNotFound):
            await waiting
        for name in "ab":
            await alice.fs_write(sandbox_id=box, path=name, content="x")
            assert (await alice.fs_changes(sandbox_id=box, watch_id=hers.watch_id, timeout_ms=60_000)).changes
        await bob.token_self()
    assert seen == []


async def test_a_branch_tells_its_next_user_nothing_of_the_last_ones_run(people, repository):
    policy = {"drivers": ["local"], "repositories": [str(repository)]}
    alice, bob = await people("alice", policy=policy), await people("bob", policy=policy)
    where = {"sandbox": "local", "branch": "x", "cwd": repository}
    run = await alice.run("x", agent=command("git commit --allow-empty -m x"), check="echo hers", **where)
    hers = await alice.branch_get(branch="x", cwd=str(repository))
    assert (hers.run_id, hers.check.output) == (run.run_id, "hers\n")
    his = await bob.branch_get(sandbox_id=(await bob.create_sandbox(**where)).id)
    assert his.run_id is his.check is None
