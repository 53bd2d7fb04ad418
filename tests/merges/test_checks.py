"""Checks: of a merge, while other things go on, and of a run."""

import asyncio
import os
import random
import signal
from pathlib import Path

import pytest

from codework_client import command
from tests.agents.steps import DONE, committing, eventually, subjects
from tests.rigs.repositories import commit, git, make_repository


def held(folder):
    """A check that says that it has begun, and waits to be let go."""
    return f"echo run >>{folder}/runs; until [ -e {folder}/go ]; do sleep 0.02; done"


async def begun(folder):
    await eventually(lambda: asyncio.to_thread((folder / "runs").exists))


async def test_two_that_pass_alone_and_fail_together(create, repository):
    sandboxes = [await create(name, committing(name)) for name in "ab"]
    results = await asyncio.gather(*(each.merge(check="[ ! -e a ] || [ ! -e b ]") for each in sandboxes))
    assert sorted(each.status for each in results) == ["check_failed", "merged"]
    assert (repository / "a").exists() != (repository / "b").exists()


async def test_the_target_moves_and_a_write_waits_during_the_check(create, repository, tmp_path):
    sandbox = await create(script=committing("a"))
    merging = asyncio.ensure_future(sandbox.merge(check=f"{held(tmp_path)}; ls"))
    await begun(tmp_path)
    writing = asyncio.ensure_future(sandbox.write("draft", "kept"))
    commit(repository, {"later": ""})
    (tmp_path / "go").touch()
    result, _ = await asyncio.gather(merging, writing)
    assert (result.status, result.output.split()) == ("merged", ["README.md", "a", "later"])
    assert ((tmp_path / "runs").read_text(), await sandbox.read("draft")) == ("run\nrun\n", "kept")


async def test_a_check_that_hangs_or_floods(create):
    sandbox = await create(script=committing("a"))
    hung = await sandbox.merge(check="sleep 100", check_timeout_ms=100)
    assert (hung.status, hung.check.exit_code) == ("check_failed", 124) and "checkTimeoutMs" in hung.output
    assert (await sandbox.merge(check="yes | head -c 30000000; echo end")).output[-32768:][-6:] == "y\nend\n"


@pytest.mark.parametrize("ending", ["kill", "close", "cancel"])
async def test_work_comes_back_when_a_check_is_cut_short(new_daemon, repository, tmp_path, ending):
    daemon = new_daemon().start()
    async with daemon.connect(reconnect_seconds=120, duplex=True) as client:
        sandbox = await client.create_sandbox(sandbox="local", cwd=repository, branch="work")
        await sandbox.exec(f"{committing('a')}; echo draft >draft; echo edit >>a")
        commit(repository, {"later": ""})
        merging = asyncio.ensure_future(sandbox.merge(check=held(tmp_path), strategy="squash"))
        await begun(tmp_path)
        if ending == "close":
            await sandbox.close()
        else:
            merging.cancel()
        await asyncio.wait([merging])
        if ending == "kill":
            await asyncio.to_thread(daemon.stop, signal.SIGKILL)
            await asyncio.to_thread(daemon.start)
        assert merging.cancelled() or "closed" in str(merging.exception())
        (tmp_path / "go").touch()
        kept = Path((await sandbox.close()).preserved_worktree_path)
        assert git(kept, "status", "--porcelain", "--branch").split("\n") == ["## work", " M a", "?? draft"]
        assert not (repository / "a").exists()


async def test_kills_at_random_moments_merge_once_and_lose_nothing(new_daemon, repository):
    daemon, chance = new_daemon().start(), random.Random(7)
    async with daemon.connect(reconnect_seconds=120) as client:
        sandbox = await client.create_sandbox(sandbox="local", cwd=repository, branch="work")
        await sandbox.write("draft", "draft")
        for number in range(int(os.environ.get("CODEWORK_TEST_MERGE_KILLS", 3))):
            await sandbox.exec(f"echo {number} >>list; git add list; git commit -qm {number}")
            merging = asyncio.ensure_future(sandbox.merge(check="[ ! -e draft ]", strategy="squash"))
            await asyncio.wait([merging], timeout=chance.uniform(0, 1.2))
            await asyncio.to_thread(daemon.kill)
            await asyncio.to_thread(daemon.start)
            result = await merging
            assert (result.commit or result.merged_before) == git(repository, "rev-parse", "main"), result
            assert git(repository, "rev-list", "--count", "main") == str(number + 2)
            assert (await sandbox.exec("git status -sb; cat draft")).stdout == "## work\n?? draft\ndraft"
        await sandbox.close()


async def test_two_merges_of_a_branch_that_was_left(client, create):
    sandbox = await create(script=committing("a"))
    await sandbox.close()
    results = await asyncio.gather(*(sandbox.merge(check="ls a") for _ in range(2)))
    assert sorted(each.status for each in results) == ["merged", "nothing"]
    assert not (await client.branch_get(sandbox_id=sandbox.id)).live


async def test_the_check_has_the_results_submodule(create, repository):
    library = make_repository(repository.with_name("library"))
    git(repository, "-c", "protocol.file.allow=always", "submodule", "add", "-q", str(library), "lib")
    git(repository, "commit", "-qm", "Add a submodule")
    sandbox = await create(script=f"{committing('a')}; echo draft >lib/README.md")
    commit(repository / "lib", {"README.md": "newer\n"})
    git(repository, "commit", "-qam", "Update the submodule")
    assert (await sandbox.merge(check="cat lib/README.md")).output == "newer\n"
    assert (await sandbox.exec("cat lib/README.md; git -C lib log --format=%s")).stdout == "draft\nStart\n"


@pytest.mark.parametrize("strategy", ["merge", "rebase"])
async def test_an_update_works_around_uncommitted_work(create, repository, strategy):
    sandbox = await create(script=f"{committing('a')}; echo staged >s; git add s; echo draft >>a; touch b")
    commit(repository, {"b": "b"})
    blocked = await sandbox.update("main", strategy=strategy)
    assert (blocked.status, blocked.paths) == ("blocked", ["b"])
    await sandbox.exec("rm b")
    updated = await sandbox.update("main", strategy=strategy)
    assert (updated.status, updated.commit) == ("updated", git(repository, "rev-parse", "work"))
    assert bool(git(repository, "rev-list", "--merges", "work")) == (strategy == "merge")
    assert (await sandbox.exec("cat s a b")).stdout == "staged\na\ndraft\nb"


async def test_a_failure_goes_back_to_the_agent_without_secrets(client):
    async with await client.create_sandbox(env={"API_KEY": "very-secret-key"}) as sandbox:
        check = "echo lacks-$((6 * 7)) $API_KEY; grep -q 'lacks-42 .redacted' heard"
        result = await sandbox.run("Go", agent=command("cat >heard"), check=check)
        assert (result.status, result.check.passed, result.fixes) == ("succeeded", True, 1)
        failed = await sandbox.run("Go", agent=command("echo >>tries"), check="false", max_fixes=3)
        assert (failed.error.kind, failed.check.passed) == ("check_failed", False)
        assert await sandbox.read("tries") == "\n" * 4


@pytest.mark.parametrize(
    ("script", "options", "error", "notice"),
    [
        ("", {}, None, "no completion signal"),
        ("", {"require_signal": True}, "no_signal", "nothing was merged"),
        (f"echo '{DONE}'", {"require_signal": True}, None, ""),
        ("", {"check": "test -e a"}, None, ""),
        ("", {"check": "false", "max_fixes": 0}, "check_failed", "nothing was merged"),
        ("touch uncommitted", {"check": "test -e uncommitted"}, "merge_failed", ""),
    ],
)
async def test_what_holds_a_one_shot_back(client, repository, script, options, error, notice):
    where = {"sandbox": "local", "cwd": repository, "branch_strategy": "merge-to-head"}
    result = await client.run("Go", agent=command(f"{committing('a')}; {script}"), **where, **options)
    assert (result.error and result.error.kind, subjects(result)) == (error, ["a"])
    assert (result.merged_into, (repository / "a").exists()) == ((None, False) if error else ("main", True))
    assert notice in result.notices[-1] if notice else not result.notices
    assert (result.branch in git(repository, "for-each-ref")) == bool(error)
