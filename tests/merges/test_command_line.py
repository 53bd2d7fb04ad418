from codework_client import command
from tests.agents.steps import committing, until
from tests.rigs.repositories import commit, git


def test_from_a_run_to_main_with_no_daemon(new_daemon, repository):
    daemon = new_daemon()

    def codework(*arguments, status=0):
        done = daemon.cli(*arguments, cwd=repository)
        assert done.returncode == status, done.stderr
        return done.stdout + done.stderr

    agent = ("--agent", "command", "--command", f"grep -q 'no a' && {committing('a')}; true")
    said = codework("run", "Go", "-d", "local", "-b", "work", *agent, "--check", "ls a || ! echo no a")
    assert "The check passed, after 1 fix." in said
    commit(repository, {"b": ""})
    assert codework("branches").splitlines()[1].split()[:4] == ["work", "main", "1", "1"]
    assert "has not moved" in codework("merge", "work", "--check", "[ ! -e b ]", status=1)
    assert "Merged work into main" in codework(
        "merge", "work", "--check=ls a", "--strategy=squash", "-m", "All"
    )
    assert (git(repository, "log", "-1", "--format=%s"), codework("branches")) == (
        "All",
        "codework: no unmerged work\n",
    )


async def test_a_conflict_says_how_to_go_on(daemon, create, repository):
    sandbox = await create(script=committing("a"))
    commit(repository, {"a": "theirs"})
    merged, updated = (
        daemon.cli("merge", sandbox.id),
        daemon.cli("update", sandbox.id, "--strategy", "rebase"),
    )
    assert (merged.returncode, updated.returncode) == (1, 1)
    assert "conflicts in a" in merged.stderr and "git rebase --continue" in updated.stderr


async def test_a_run_that_waits_its_turn_is_shown_as_waiting(daemon, create):
    sandbox = await create()
    first = await sandbox.start_run("Go", agent=command("echo begun; sleep 600"))
    await until(first, "text", "begun")
    second = await sandbox.start_run("Go", agent=command("true"))
    await until(second, "notice", "Waiting")
    rows = daemon.cli("runs", "-s", sandbox.id).stdout.splitlines()[1:]
    assert [row.split()[1] for row in rows] == ["waiting", "running"]
    await first.cancel()
    assert ((await second.wait()).status, second.info.queued) == ("succeeded", False)
