"""What becomes of a task, on the local driver."""

import pytest

from codework_client import command, errors
from codework_protocol.backlogs import MOST_TASKS
from tests.agents.steps import committing
from tests.rigs.repositories import commit, git

from .tasks import branches, files_on, on_feedback, outcomes, task, until_exists, until_task, writing


async def test_a_failure_stops_only_those_that_wait_and_can_be_retried(start, repository, tmp_path):
    cure = tmp_path / "cure"
    backlog = await start(
        task("last", "ls a next", after=["next"]),
        task("next", after=["a"]),
        task("a", f"if ls draft; then ls {cure} && {committing('a')}; else {committing('draft')}; false; fi"),
    )
    lost = await backlog.wait()
    skipped = ("skipped", "dependency")
    assert list(outcomes(lost).values()) == [skipped, skipped, ("failed", "agent_failed")]
    assert (lost.status, files_on(repository, lost.tasks[2].branch)) == ("failed", {"draft"})
    with pytest.raises(errors.InvalidParams, match="waits for 'a'"):
        await backlog.retry("next")
    cure.touch()
    await backlog.retry("a")
    assert list(outcomes(await backlog.wait()).values()) == [("failed", "no_commits"), "merged", "merged"]
    assert files_on(repository) == {"draft", "a", "next"}


async def test_work_that_passes_alone_and_fails_together_goes_back_to_its_agent(client, start, repository):
    script = on_feedback("too many", "git mv b c; git commit -qm c", '"$CODEWORK_ASK" Which? >b')
    check = "! ls a b || ! echo too many"
    backlog = await start(task("b", script), check=check, strategy="squash", run={"ask": True})
    await until_task(backlog, "b", lambda each: "codework send" in (each.waiting_for or ""))
    commit(repository, {"a": ""})
    await client.run_send(run_id=backlog.info.tasks[0].run_ids[0], text="blue")
    [ended] = (await backlog.wait()).tasks
    assert (ended.status, ended.fixes, ended.commit) == ("merged", 1, git(repository, "rev-parse", "main"))
    assert (files_on(repository), branches(repository)) == ({"a", "c"}, set())
    assert (repository / "c").read_text() == "blue\n"


@pytest.mark.parametrize("answer", ["git commit -qam markers; true", "true"])
async def test_a_conflict_that_is_not_resolved_does_not_land(start, repository, tmp_path, answer):
    go = tmp_path / "go"
    script = on_feedback("onflict", answer, f"{writing('README.md', 'mine')}; {until_exists(go)}")
    backlog = await start(task("a", script), max_fixes=1)
    await until_task(backlog, "a", lambda each: each.run_ids)
    theirs = commit(repository, {"README.md": "theirs\n"})
    go.touch()
    assert outcomes(await backlog.wait()) == {"a": ("failed", "conflict")}
    assert (git(repository, "rev-parse", "main"), backlog.info.tasks[0].notices) == (theirs, [])


async def test_a_reviewer_rejects_and_mends_and_its_commits_are_checked(start, repository):
    reviewer = (
        f"cat; if ! ls tests; then echo '**REJECT:** no tests'; elif ls odd; then {committing('bad')}; fi"
    )
    backlog = await start(
        task("fixed", on_feedback("no tests", committing("tests"), committing("a"))),
        task("stubborn", "git commit -q --allow-empty -m again\nREJECT: is only a word here"),
        task("spoilt", on_feedback("check", "true", f"{committing('odd')}; {committing('tests')}")),
        review=command(reviewer),
        check="! ls bad",
        max_fixes=1,
        parallel=3,
        finish="ready",
    )
    ended = await backlog.wait()
    assert list(outcomes(ended).values()) == ["ready", ("failed", "rejected"), ("failed", "check_failed")]
    assert ended.tasks[1].error.message == "The reviewer rejected the work: no tests"
    assert (files_on(repository, ended.tasks[0].branch), files_on(repository)) == ({"a", "tests"}, set())


async def test_uncommitted_changes_are_committed_but_not_those_of_the_set_up(client, start, repository):
    (repository / "secret").write_text("private")
    hooks = {"sandbox": {"onSandboxReady": [{"command": "touch made"}]}}
    create = client.create_params("local", repository, hooks=hooks, copy_to_worktree=["secret"])
    name = "--a $(b) `c` é/..lock"
    first = task(name, "ls made secret && echo >'* x' && git rm -q README.md")
    backlog = await start(
        first, task("b", f"ls '* x' made && {committing('b')}", [name]), sandbox=create, finish="ready"
    )
    a, b = (await backlog.wait()).tasks
    assert (
        git(repository, "show", "--format=%s", "--name-status", a.branch) == f"{name}\n\nA\t* x\nD\tREADME.md"
    )
    assert files_on(repository, b.branch) == {"* x", "b"}
    assert "runs the set-up itself" in a.notices[0]
    assert branches(repository) == {a.branch, b.branch}


async def test_a_set_up_is_moved_to_each_task_and_follows_the_lock_file(client, start, repository, tmp_path):
    install = f"""echo set-up >>{tmp_path}/log; mkdir node_modules; ln -s "$PWD" node_modules/link
        echo "cat '$PWD/lock'" >node_modules/tool"""
    hooks = {"sandbox": {"onSandboxReady": [{"command": install}]}}
    create = client.create_params("local", repository, hooks=hooks, setup_cache={"files": ["**/lock"]})
    check = f"echo check >>{tmp_path}/log; sh node_modules/tool && ls node_modules/link/a"
    tasks = (task("a", f"{committing('a')}; {committing('lock')}"), task("b"), task("c"))
    backlog = await start(*tasks, sandbox=create, check=check, max_fixes=0)
    assert (await backlog.wait()).status == "succeeded"
    assert (tmp_path / "log").read_text().split() == ["set-up", "check", "set-up", "check", "check"]
    assert branches(repository) == set()


async def test_the_users_edit_blocks_a_merge_and_a_retry_does_not_redo_the_work(start, repository):
    (repository / "a").write_text("mine")
    backlog = await start(task("a"), task("b", writing("a", "b")), strategy="rebase")
    assert list(outcomes(await backlog.wait()).values()) == [("failed", "blocked")] * 2
    (repository / "a").unlink()
    git(repository, "branch", "-D", backlog.info.tasks[1].branch)
    await backlog.retry()
    assert [(each.status, len(each.run_ids)) for each in (await backlog.wait()).tasks] == [
        ("merged", 1),
        ("merged", 2),
    ]


async def test_tasks_are_added_and_cancelled_while_it_runs(client, start, repository, tmp_path):
    slow = task("slow", f"{committing('a')}; touch {tmp_path}/done; sleep 600")
    backlog = await start(slow, task("queued"), task("later", after=["slow"]))
    await until_task(backlog, "slow", lambda _: (tmp_path / "done").exists())
    assert [(each.status, each.waiting_for) for each in backlog.info.tasks[1:]] == [
        ("waiting", "a free place"),
        ("waiting", "slow"),
    ]
    with pytest.raises(errors.InvalidParams, match="More than one"):
        await backlog.add([task("slow")])
    await backlog.add([task("added")])
    await backlog.cancel("queued", "slow")
    ended = await backlog.wait()
    assert [each.status for each in ended.tasks] == ["cancelled", "cancelled", "skipped", "merged"]
    assert (ended.status, files_on(repository, ended.tasks[0].branch)) == ("cancelled", {"a"})
    assert (await client.run_get(run_id=ended.tasks[0].run_ids[0])).status == "cancelled"
    await backlog.add([task("more", after=["added"])])
    assert outcomes(await backlog.wait())["more"] == "merged"


@pytest.mark.parametrize(
    ("tasks", "options", "message"),
    [
        ([], {}, "empty"),
        ([task(str(number)) for number in range(MOST_TASKS + 1)], {}, "at most"),
        ([task("a"), task("a")], {}, "named 'a'"),
        ([task("a", after="b")], {}, "no task has that name"),
        ([task("a", after="a")], {}, "cycle"),
        ([task("a", after="b"), task("b", after="c"), task("c", after="a")], {}, "'b', which waits for 'c'"),
        ([task("a")], {"into": "absent"}, "no branch 'absent'"),
        ([task("a")], {"sandbox": "memory"}, "has no branch"),
        ([task("a")], {"review": "nobody"}, "nobody"),
        ([task("a")], {"finish": "push"}, "no remote"),
        ([task("a")], {"max_cost_usd": 1}, "cannot stop it"),
        ([task("a")], {"max_tokens": 1}, "cannot stop it"),
        ([task("a")], {"run": {"closeSandbox": True}}, "closeSandbox"),
        ([task("a")], {"run": {"promptFile": __file__.replace("test_tasks", "conftest")}}, "has no {{TASK}}"),
    ],
)
async def test_refused_before_anything_starts(client, start, repository, tasks, options, message):
    before = (await client.backlog_list()).backlogs
    with pytest.raises(errors.CodeworkError, match=message):
        await start(*tasks, **options)
    assert (len((await client.backlog_list()).backlogs), branches(repository)) == (len(before), set())
