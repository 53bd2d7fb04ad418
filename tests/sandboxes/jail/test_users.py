"""Jails of users."""

from codework_client import jail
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
