"""Whose a backlog is, and what it may spend."""

import pytest

from codework_client import builtin, errors
from tests.agents.model import KEY, Reply, bash
from tests.agents.steps import committing
from tests.backlogs.tasks import files_on, outcomes, start_backlog, task, until_task


@pytest.fixture
def grants(repository):
    return {"drivers": ["local"], "repositories": [str(repository)], "mergeInto": ["main"]}


async def test_a_backlog_is_its_users_and_waits_for_room(client, people, repository, grants):
    alice, bob = (
        await people("alice", {"sandboxes": 1}, grants),
        await people("bob", None, grants | {"mergeInto": []}),
    )
    with pytest.raises(errors.Forbidden, match="mergeInto"):
        await start_backlog(bob, repository, task("a"))
    held = await alice.create_sandbox(sandbox="local", cwd=repository, branch="held")
    create = alice.create_params(
        "local", repository, hooks={"sandbox": {"onSandboxReady": [{"command": ":"}]}}
    )
    backlog = await start_backlog(alice, repository, task("a"), task("b"), sandbox=create, parallel=2)
    await until_task(
        backlog, "b", lambda each: each.status == "waiting" and "sandboxes" in (each.waiting_for or "")
    )
    assert (await bob.backlog_list()).backlogs == []
    for call in (bob.backlog_get, bob.backlog_cancel, bob.backlog_retry):
        with pytest.raises(errors.BacklogNotFound):
            await call(backlog_id=backlog.id)
    await held.close()
    assert (await backlog.wait()).status == "succeeded"
    assert {run.user for run in (await alice.run_list()).runs} == {alice.user}

    await backlog.add([task("slow", "sleep 600")])
    await until_task(backlog, "slow", lambda each: each.run_ids)
    await client.user_delete(user=alice.user)
    assert (await client.backlog_list(user=alice.user)).backlogs == []


async def test_a_budget_stops_all_tasks_and_a_higher_one_lets_them_go_on(client, daemon, model, repository):
    key = f"{KEY}-of-the-backlog"
    model.script(*[Reply(calls=[bash("sleep 600")])] * 2)
    agent, tasks = (
        builtin("anthropic/scripted", env={"ANTHROPIC_API_KEY": key}),
        [task(name) for name in "abc"],
    )
    backlog = await start_backlog(client, repository, *tasks, agent=agent, parallel=2, max_cost_usd=0.15)
    spent = await backlog.wait()
    assert list(outcomes(spent).values()) == [
        ("failed", "budget"),
        ("failed", "budget"),
        ("skipped", "budget"),
    ]
    assert (spent.status, spent.usage.cost_usd) == ("failed", pytest.approx(0.2))

    model.script(Reply(calls=[bash(committing("a"))]), Reply("Done."))
    await backlog.retry("a", max_cost_usd=1)
    assert (await backlog.wait()).usage.cost_usd == pytest.approx(0.4)
    assert files_on(repository) == {"a"}
    assert not [path for path in daemon.home.glob("state.db*") if key.encode() in path.read_bytes()]
    assert (daemon.home / "backlogs" / f"{backlog.id}.json").stat().st_mode & 0o777 == 0o600
