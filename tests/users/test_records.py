"""The audit log, and deleting a user."""

import msgspec
import pytest

from codework_client import errors, local, sqldb
from tests.agents.model import Reply

from .conftest import command


async def test_the_audit_log_has_who_changed_what_and_no_content(people):
    alice, bob = await people("alice"), await people("bob")
    box = (await alice.sandbox_create(env={"A": "hush"}, labels={"hush": "hush"})).sandbox_id
    await alice.fs_write(sandbox_id=box, path="hush", content="hush")
    await alice.fs_read(sandbox_id=box, path="hush")
    for _ in range(3):
        await alice.sandbox_exec(sandbox_id=box, command="echo hush")
    child = await alice.token_create()
    with pytest.raises(errors.SandboxNotFound):
        await bob.sandbox_close(sandbox_id=box)
    entries = (await people.admin.audit_list(user=alice.user)).entries[::-1]
    assert [each.method for each in entries for _ in range(each.count)] == [
        *("sandbox.create", "fs.write", "sandbox.exec", "sandbox.exec", "sandbox.exec", "token.create")
    ]
    assert (entries[0].token_id, entries[0].subjects["sandboxId"]) == (alice.token.token_id, box)
    assert entries[-1].subjects["tokenId"] == child.token_id
    page = await people.admin.audit_list(limit=1)
    assert (page.entries[0].user, page.entries[0].outcome) == (bob.user, "sandbox_not_found")
    assert (await people.admin.audit_list(limit=1, cursor=page.next_cursor)).entries == entries[-1:]
    assert not any(secret in msgspec.json.encode(entries).decode() for secret in ("hush", child.token))


async def test_a_deleted_user_leaves_nothing_to_a_namesake(people, repository, model):
    policy = {"drivers": ["*"], "repositories": [str(repository)], "modelKeys": ["*"]}
    alice, bob, admin = await people("alice", policy=policy), await people("bob"), people.admin
    mark = f"the private words of {alice.user}"
    stored = await alice.create_sandbox(sandbox=sqldb(persist=True))
    scratch = await alice.create_sandbox(sandbox=local(scratch=True))
    worktree = await alice.create_sandbox(sandbox="local", branch="work", cwd=repository)
    for box in (stored, scratch, worktree):
        await box.write("f", mark)
    model.script(Reply(mark))
    await stored.run(mark, agent={"model": "anthropic/scripted"}, labels={"note": mark})
    await alice.run_start(sandbox={}, prompt=mark, agent=command("cat; sleep 999"))
    bobs = await bob.create_sandbox()
    await bob.sandbox_share(sandbox_id=bobs.id, user=alice.user)

    deleted = await admin.user_delete(user=alice.user)

    assert deleted.runs == 2 and deleted.sandboxes >= 3
    assert deleted.notices == [f"Uncommitted work is kept at {worktree.worktree_path}."]
    files = [path for path in people.daemon.home.rglob("*") if path.is_file()]
    assert [path for path in files if mark.encode() in path.read_bytes()] == []
    with pytest.raises(errors.Unauthorized):
        await people.connect(alice.token)
    with pytest.raises(errors.UserNotFound):
        await admin.user_delete(user=alice.user)
    namesake = await people("alice")
    assert (await namesake.user_get()).policy.drivers == ["memory", "sqldb"]
    assert (await namesake.sandbox_list()).sandboxes == (await namesake.run_list()).runs == []
    assert (await namesake.session_list()).sessions == (await namesake.events_read()).events == []
    assert (await namesake.usage_get()).runs == 0
    with pytest.raises(errors.SandboxNotFound):
        await namesake.events_read(sandbox_id=stored.id)
    assert (await bobs.exec("echo hi")).stdout == "hi\n"
