"""Install once, and containers that rest."""

import asyncio

import pytest

from tests.rigs.repositories import git

from ..contract import output
from .choices import containers, hooks, host_side, one_container

INSTALL = "mkdir -p node_modules/empty; echo $RANDOM$RANDOM | tee node_modules/m ~/.own > /tmp/made"
LOOK = "test -d node_modules/empty && cat node_modules/m ~/.own /tmp/made | uniq"


def commit(repository, name, text):
    (repository / name).write_text(text)
    git(repository, "add", name)
    git(repository, "commit", "-qm", name)


@containers
async def test_creates_share_one_set_up_until_its_key_changes(create, client, setup, repository):
    commit(repository, "a.lock", "1")
    (repository / ".env").write_text("API_TOKEN=copied-secret\n")
    params = {
        "hooks": hooks(INSTALL, {"command": "touch /tool", "sudo": True}),
        "setup_cache": {"files": ["*.lock"]},
        "options": {"user": "4321"},
    }
    first = await create("first", copy_to_worktree=[".env"], env={"API_KEY": "given-secret"}, **params)
    assert first.info.notices == []
    again = await create("again", **params)
    assert await output(again, f"test -f /tool -a ! -e .env && {LOOK}") == await output(first, LOOK)
    assert "from the cache" in str(again.info.notices)

    commit(repository, "a.lock", "2")
    many = await asyncio.gather(*(create(f"many{number}", **params) for number in range(3)))
    [made] = {await output(each, LOOK) for each in many}
    assert made != await output(first, LOOK)

    async def pruned():
        return [each.kind for each in (await client.sandbox_prune()).reclaimed].count("setup")

    for each in (first, *many):
        await each.close(discard=True)
    assert await pruned() == 1
    await again.close(discard=True)
    assert await pruned() == 1
    assert not any("codework-setup" in str(each["RepoTags"]) for each in setup.engine.api.images())


@one_container
@pytest.mark.parametrize(
    ("command", "why"),
    [
        ("echo $API_KEY > ~/.npmrc", ".npmrc holds the value of API_KEY"),
        ("echo $API_KEY > /tmp/left", "tmp/left holds the value of API_KEY"),
        (". ./.env; echo x$TOKEN > made", "made holds the value of TOKEN"),
        ("echo more >> .env", "changed .env, which they did not make"),
        ("echo 2 > tracked", "changed tracked in git"),
    ],
)
async def test_what_must_not_be_shared_is_not_cached(create, daemon, repository, command, why):
    commit(repository, "tracked", "1")
    (repository / ".env").write_text("TOKEN=copied-secret\n")
    sandbox = await create(
        hooks=hooks(command), setup_cache={}, copy_to_worktree=[".env"], env={"API_KEY": "given-secret"}
    )
    assert why in str(sandbox.info.notices)
    assert not list(daemon.home.glob("setups/*/*.tar"))


@one_container
@pytest.mark.parametrize(
    "more", [{"branch": None, "options": {"scratch": True}}, {"options": {"sharedFiles": False}}]
)
async def test_other_workspaces_are_cached_too(create, client, more):
    seen = set()
    for branch in ("one", "two"):
        sandbox = await create(**{"branch": branch, **more}, hooks=hooks(INSTALL), setup_cache={})
        seen.add(await output(sandbox, LOOK))
        await sandbox.close(discard=True)
    await client.sandbox_prune()
    assert len(seen) == 1


@host_side
async def test_a_driver_without_images_says_so(create):
    sandbox = await create(hooks=hooks("touch made"), setup_cache={}, idle_stop_seconds=5)
    assert "not cached" in str(sandbox.info.notices) and "no effect" in str(sandbox.info.notices)
    assert await output(sandbox, "ls made") == "made\n"


@containers
async def test_an_idle_container_stops_and_starts_again(create, setup, daemon):
    sandbox = await create(idle_stop_seconds=0.5)
    await output(sandbox, "sleep 1; echo kept > /tmp/file")
    async for event in sandbox.events((await sandbox.refresh()).last_seq - 1):
        if event.status == "stopped":
            break
    assert not setup.engine.api.inspect_container(*setup.containers(daemon))["State"]["Running"]
    again = await sandbox.exec("cat /tmp/file")
    assert again.stdout == "kept\n" and "idle" in str(again.notices)
