import asyncio

import pytest

from codework_client import errors
from codework_shell.runtime.rota import Rota
from tests.agents.model import Reply, bash

from .conftest import command

MB = 1_000_000


async def refusal(call):
    with pytest.raises(errors.LimitExceeded) as caught:
        await call
    assert caught.value.details["quota"] in caught.value.message
    return caught.value.details["quota"]


async def test_sandboxes_also_when_made_at_once_by_a_fork_or_by_a_run(people):
    alice, bob = await people("alice", quota={"sandboxes": 3}), await people("bob")
    made = await asyncio.gather(*(alice.create_sandbox() for _ in range(10)), return_exceptions=True)
    first, _, _ = [each for each in made if not isinstance(each, errors.LimitExceeded)]
    assert await refusal(first.fork()) == "sandboxes"
    assert await refusal(alice.run_start(sandbox={}, prompt="x", agent=command("true"))) == "sandboxes"
    await bob.sandbox_create()
    await first.close()
    with pytest.raises(errors.InvalidParams):
        await alice.sandbox_create(driver="sqldb", options={"persist": "maybe"})
    assert await alice.sandbox_create()


async def test_runs(people):
    alice = await people("alice", quota={"runs": 2})
    starts = [alice.run_start(sandbox={}, prompt="x", agent=command("sleep 999")) for _ in range(5)]
    first, _ = [
        each for each in await asyncio.gather(*starts, return_exceptions=True) if hasattr(each, "run_id")
    ]
    assert await refusal(alice.run_start(sandbox={}, prompt="x", agent=command("true"))) == "runs"
    assert (await alice.user_get()).used.runs == 2
    await alice.run_cancel(run_id=first.run_id)
    assert await alice.run_start(sandbox={}, prompt="x", agent=command("true"))


async def test_calls_and_that_a_cancel_still_gets_through(people):
    alice = await people("alice", quota={"calls": 1})
    box = (await alice.sandbox_create()).sandbox_id
    slow = asyncio.ensure_future(
        alice.sandbox_exec(sandbox_id=box, command="echo; sleep 999", exec_id="x", stream=True)
    )
    await people.admin.events_read(sandbox_id=box, after=1, wait_ms=60_000)
    assert await refusal(alice.sandbox_list()) == "calls"
    await alice.sandbox_cancel(sandbox_id=box, exec_id="x")
    assert (await slow).cancelled and await alice.sandbox_list()


@pytest.mark.parametrize(
    ("quota", "create"),
    [("memoryBytes", {}), ("diskBytes", {"driver": "sqldb", "options": {"persist": True}})],
)
async def test_space_is_of_all_of_a_users_sandboxes_together(people, quota, create):
    alice = await people("alice", quota={quota: 3 * MB})
    first, second = [(await alice.sandbox_create(**create)).sandbox_id for _ in range(2)]
    await alice.fs_write(sandbox_id=first, path="f", content="x" * 2 * MB)
    assert await refusal(alice.fs_write(sandbox_id=second, path="f", content="x" * 2 * MB)) == quota
    flood = await alice.sandbox_exec(sandbox_id=second, command="yes > f")
    assert "No space left" in flood.stderr and quota in flood.notices[0]
    info = await alice.user_get()
    assert 2 * MB <= info.used.disk_bytes <= 3 * MB
    assert {each.sandbox_id: each.disk_bytes for each in info.sandboxes}[first] == 2 * MB
    await people.admin.user_set(user=alice.user, quota={quota: 2 * MB})
    assert await refusal(alice.sandbox_create()) == quota
    await alice.sandbox_exec(sandbox_id=first, command="rm f")
    await alice.fs_write(sandbox_id=second, path="f", content="x" * 2 * MB)


async def test_the_files_of_a_real_sandbox_count(people):
    alice = await people("alice", quota={"diskBytes": MB}, policy={"drivers": ["local"]})
    box = (await alice.sandbox_create(driver="local", options={"scratch": True})).sandbox_id
    await alice.sandbox_exec(sandbox_id=box, command=f"head -c {2 * MB} /dev/urandom > f")
    assert (await alice.user_get()).used.disk_bytes >= 2 * MB
    assert await refusal(alice.run_start(sandbox_id=box, prompt="x", agent=command("true"))) == "diskBytes"


@pytest.mark.slow
async def test_cost_stops_a_run_and_refuses_the_next(people, model):
    alice = await people("alice", quota={"costUsdPerDay": 0.25}, policy={"modelKeys": ["*"]})
    start = {"sandbox": {}, "prompt": "x", "agent": {"model": "anthropic/scripted"}}
    model.script(*(Reply(calls=[bash(f"echo {number}")]) for number in range(9)))
    ended = await alice.run_wait(run_id=(await alice.run_start(**start)).run_id)
    assert ended.error.kind == "cost_limit" and "costUsdPerDay" in ended.error.message
    assert len(model.requests) == 3
    assert await refusal(alice.run_start(**start)) == "costUsdPerDay"
    assert (await alice.user_get()).used.cost_usd_per_day == pytest.approx(0.3)
    assert (await (await people("bob")).usage_get()).runs == 0


def test_parties_take_turns_before_their_members():
    rota = Rota()
    for member in ("a1", "a2", "a3", "b1", "c1", "c2"):
        rota.add(member[0], member)
    assert [rota.take() for _ in range(6)] == ["a1", "b1", "c1", "a2", "c2", "a3"] and not rota


async def test_a_long_script_goes_before_the_many_of_another_user(people):
    """With turns by sandbox, it would end after all of them, since it has ten times the work of each."""
    hog, alice = await people("hog"), await people("alice")
    source = await hog.create_sandbox()
    await hog.sandbox_share(sandbox_id=source.id, user=alice.user)
    # Forks stay on their source's worker.
    hers, many = await alice.sandbox_fork(sandbox_id=source.id), [await source.fork() for _ in range(100)]
    count = "for ((i = 0; i < {}; i++)); do :; done"
    others = [asyncio.ensure_future(box.exec(count.format(5000))) for box in many]
    await alice.sandbox_exec(sandbox_id=hers.sandbox_id, command=count.format(50_000))
    assert sum(each.done() for each in others) < 50
    await asyncio.gather(*(box.close() for box in many), *others)


async def test_trust_in_a_project_takes_room(people):
    alice, file = await people("alice", {"diskBytes": 1000}), {"cwd": "/x" * 1000, "text": "version = 1"}
    with pytest.raises(errors.LimitExceeded, match="diskBytes"):
        await alice.project_trust(**file, digest=(await alice.project_get(**file)).digest)
