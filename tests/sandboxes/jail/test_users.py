"""Jails of users."""

import io

from codework_client import jail
from codework_server.principal import Account, Principal, acting_as
from codework_server.sandboxes.real.setups.store import KEPT_FOR_A_USER, SetupStore, setup_folders
from tests.users.conftest import people

__all__ = ["people"]


async def test_a_fork_of_a_shared_one_has_no_secrets_and_a_memory_quota_refuses_none(setup, people):
    policy = {"drivers": ["jail"], "hosts": ["api.invalid"]}
    alice = await people("alice", {"memoryBytes": 1 << 30}, policy)
    bob = await people("bob", policy=policy)
    sandbox = await alice.create_sandbox(
        sandbox=jail(scratch=True),
        egress={"allow": ["api.invalid"]},
        secrets={"TOKEN": {"value": "hers", "hosts": ["api.invalid"]}},
    )
    await alice.sandbox_share(sandbox_id=sandbox.id, user=bob.user)
    for client, names in ((alice, ["TOKEN"]), (bob, [])):
        fork = await client.sandbox_fork(sandbox_id=sandbox.id)
        found = await client.egress_get(sandbox_id=fork.sandbox_id)
        assert (found.allow, list(found.secrets)) == (["api.invalid"], names)


async def test_cached_set_ups_are_few_and_go_with_their_user(setup, people):
    hooks = {"sandbox": {"onSandboxReady": [{"command": "echo $RANDOM$RANDOM >made"}]}}
    alice, bob = [await people(name, policy={"drivers": ["jail"]}) for name in ("alice", "bob")]

    async def made(client):
        async with await client.create_sandbox(
            sandbox=jail(scratch=True), hooks=hooks, setup_cache={}
        ) as box:
            return await box.read("made")

    assert await made(alice) == await made(alice) != await made(bob)
    home, store = people.daemon.home, SetupStore(people.daemon.home, "jail")
    with acting_as(Principal(Account(alice.user))):
        for key in range(KEPT_FOR_A_USER):
            store.write(str(key), io.BytesIO())
    [folder] = setup_folders(home, alice.user)
    assert len(list(folder.glob("*.tar"))) == KEPT_FOR_A_USER
    await people.admin.user_delete(user=alice.user)
    assert not folder.exists() and setup_folders(home, bob.user)
