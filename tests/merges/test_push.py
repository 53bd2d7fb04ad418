"""Pushes to a real git server, and the real gh and glab against a mock."""

import asyncio
import os
import shutil

import pytest

from codework_client import command, errors
from tests.agents.steps import DONE, committing
from tests.backlogs.tasks import start_backlog, task
from tests.rigs.forge import HOST, PASSWORD, Forge
from tests.rigs.repositories import git, track_with_lfs

TOOLS = f"{os.environ.get('ORACLE_PREFIX', '/opt/codework-oracle')}/bin"
SUMMARY = '--web $(touch ran) `touch ran` "é"\n/merge'


@pytest.fixture
def idle_daemon(new_daemon):
    daemon = new_daemon()
    daemon.env["PATH"] += f":{TOOLS}"
    return daemon


@pytest.fixture
async def forge(idle_daemon, repository):
    async with Forge(idle_daemon.folder / "forge").serving() as running:
        running.log_in(idle_daemon)
        git(repository, "remote", "add", "origin", f"https://{HOST}/team/project.git")
        yield running


@pytest.fixture
async def client(idle_daemon, forge):
    async with idle_daemon.start().connect() as connected:
        yield connected


async def test_a_push_is_forced_only_when_asked(create, forge, repository, idle_daemon):
    track_with_lfs(repository, {"large.dat": "large\n"})
    sandbox = await create(script=committing("a"))
    first = await sandbox.push()
    assert (first.status, first.commit) == ("pushed", git(forge.bare, "rev-parse", "work"))
    assert (list(forge.large_files.values()), (await sandbox.push()).status) == ([b"large\n"], "nothing")

    await sandbox.exec("git commit -q --amend -m Amended")
    refused = await asyncio.to_thread(idle_daemon.cli, "push", "work", cwd=repository)
    assert (refused.returncode, git(forge.bare, "rev-parse", "work")) == (1, first.commit)
    assert "set --force" in refused.stderr
    await sandbox.close()
    assert (await sandbox.push(force=True)).status == "forced"

    with pytest.raises(errors.InvalidParams, match="one of origin"):
        await sandbox.push(f"http://{forge.address}/team/project.git")
    git(
        repository, "remote", "add", "other", f"http://user:wrong-{PASSWORD}@{forge.address}/team/project.git"
    )
    with pytest.raises(errors.GitFailed, match="not pushed to other") as failure:
        await sandbox.push("other")
    assert PASSWORD not in str(failure.value) + idle_daemon.log()


@pytest.mark.toolchain
@pytest.mark.parametrize("tool", ["gh", "glab"])
async def test_a_pull_request_is_opened_and_then_updated(create, forge, repository, idle_daemon, tool):
    if not shutil.which(tool, path=idle_daemon.env["PATH"]):
        pytest.skip(f"{tool} is not installed")
    sandbox = await create()
    agent = command(f"{committing('a')}; cat <<'END'\n{SUMMARY}\n{DONE}\nEND")
    await sandbox.run("Go", agent=agent, check="true")
    url = (await sandbox.push(pull_request={"tool": tool})).pull_request_url
    [pull] = forge.pulls
    assert (pull["head"], pull["base"], pull["title"], url[-2:]) == ("work", "main", "a", "/1")
    assert pull["body"].startswith(SUMMARY if tool == "gh" else SUMMARY.replace("/merge", r"\/merge"))
    assert "check passed" in pull["body"] and DONE not in pull["body"] and not (repository / "ran").exists()

    await sandbox.exec(committing("second"))
    again = await asyncio.to_thread(
        idle_daemon.cli, "push", sandbox.id, "--pr", "--tool", tool, "--title=--web"
    )
    assert again.stdout.endswith(f"{url}\n"), again.stderr
    assert (len(forge.pulls), pull["title"]) == (1, "--web") and " second\n" in pull["body"]


@pytest.mark.toolchain
async def test_a_backlog_opens_a_pull_request_with_its_authors_summary(
    client, forge, repository, idle_daemon
):
    if not shutil.which("gh", path=idle_daemon.env["PATH"]):
        pytest.skip("gh is not installed")
    first = task("a", f"echo the-author; {committing('a')}")
    options = {"finish": "pull-request", "check": "true", "review": command("echo the-reviewer")}
    [ended] = (await (await start_backlog(client, repository, first, **options)).wait()).tasks
    [pull] = forge.pulls
    assert (ended.status, ended.pull_request_url[-2:], pull["head"]) == ("ready", "/1", ended.branch)
    assert pull["body"].startswith("the-author") and "check passed" in pull["body"]
