"""A jail from create to close: restarts, forks, limits, and a daemon that is not root."""

import asyncio
import os
import shutil
import signal
import subprocess
from pathlib import Path

import pytest

from codework_client import command, errors, jail
from codework_server.sandboxes.real.runtimes.jail.process import JailProcess
from tests.rigs.repositories import git, make_repository

from ..contract import output
from ..real.choices import hooks
from .processes import first_pid

USER = 4321
COMMIT = "git commit -q --allow-empty -m Work"


async def test_it_outlives_the_daemon_and_starts_again_after_its_own_end(new_daemon, repository):
    daemon = new_daemon().start()
    async with daemon.connect() as client:
        sandbox = await client.create_sandbox(sandbox=jail(), cwd=repository, branch="b")
        await output(sandbox, "echo kept >/tmp/file; sleep 600 & echo $! >~/pid")
        run = await sandbox.start_run(
            "Go", agent=command(f">~/in; until [ -e ~/go ]; do sleep .1; done; {COMMIT}")
        )
        await output(sandbox, "until [ -e ~/in ]; do sleep .1; done")
    daemon.kill()
    async with daemon.start().connect() as client:
        sandbox = await client.attach(sandbox.id)
        await output(sandbox, 'kill -0 "$(cat ~/pid)" && touch ~/go')
        assert (await (await client.attach_run(run.id)).wait()).status == "succeeded"

        waiting = asyncio.create_task(sandbox.exec(">~/waits; sleep 600"))
        await output(sandbox, "until [ -e ~/waits ]; do sleep .1; done")
        os.kill(first_pid(daemon), signal.SIGKILL)
        with pytest.raises(errors.SandboxFailed, match="The jail died"):
            await waiting
        result = await sandbox.exec("cat /tmp/file; sleep 600 &")
        assert result.stdout == "kept\n" and "started again" in result.notices[0]
        pid = first_pid(daemon)
        assert (await sandbox.close()).preserved_worktree_path is None
    assert git(repository, "log", "-1", "--format=%s", "b") == "Work"
    assert not os.path.exists(f"/proc/{pid}/root/workspace") and not list(daemon.home.glob("sandboxes/*"))


def test_a_pid_that_is_now_anothers_is_left_alone(tmp_path):
    with subprocess.Popen(["cat"], stdin=subprocess.PIPE) as stranger:
        (tmp_path / "bubblewrap.json").write_text(f'{{"child-pid": {stranger.pid}}}')
        JailProcess(tmp_path, "key").remove()
    assert stranger.returncode == 0


async def test_a_deleted_worktree_still_gives_its_commits(create, repository):
    sandbox = await create()
    await output(sandbox, f"git switch -qc side; {COMMIT}")
    shutil.rmtree((await sandbox.refresh()).worktree_path)
    [ref] = (await sandbox.close()).saved_refs
    assert git(repository, "log", "-1", "--format=%s", ref) == "Work"


async def test_a_fork_from_memory_and_one_that_keeps_what_is_installed(client):
    async with await client.create_sandbox(limits={"memoryBytes": 1 << 26}) as virtual:
        await virtual.write("tool.sh", "git --version")
        async with await virtual.fork(sandbox=jail()) as real:
            assert "git version" in await output(real, "touch ~/installed; bash tool.sh")
            async with await real.fork(keep_installed=True) as again:
                await output(again, "test -e ~/installed")


async def test_ten_creates_at_once_run_the_set_up_once(create):
    params = {"hooks": hooks("echo $SRANDOM | tee ~/tool >installed"), "setup_cache": {}}
    ten = await asyncio.gather(*(create(f"b{number}", **params) for number in range(10)))
    assert len({word for each in ten for word in (await output(each, "cat ~/tool installed")).split()}) == 1
    assert sum("from the cache" in str(each.info.notices) for each in ten) == 9


async def test_its_tmp_counts_as_its_workspace(create):
    sandbox = await create(limits={"workspaceBytes": 8 << 20})
    result = await sandbox.exec("for n in {1..200}; do head -c 1M /dev/zero >/tmp/$n; sleep .05; done")
    assert result.exit_code and "workspaceBytes" in " ".join(result.notices)


@pytest.mark.root
async def test_it_leaves_room_on_the_hosts_disk(create, repository):
    disk = repository / ".codework"
    disk.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=200m", "tmpfs", disk], check=True)
    try:
        sandbox, neighbour = await create(), await create("other")
        await output(neighbour, "sleep 100 & echo $! >pid")
        result = await sandbox.exec(
            "head -c 165M /dev/zero >0; for n in {1..200}; do head -c 256K /dev/zero >$n; sleep .1; done"
        )
        assert result.exit_code and "filling the host's disk" in " ".join(result.notices)
        assert shutil.disk_usage(disk).free > 0
        await output(neighbour, 'kill "$(cat pid)"')
        await output(sandbox, "git clean -qf")
        await asyncio.gather(sandbox.close(), neighbour.close())
    finally:
        subprocess.run(["umount", "-l", disk], check=True)


@pytest.mark.root
async def test_only_a_user_who_is_not_root_can_limit_pids(create, new_daemon, tmp_path):
    with pytest.raises(errors.Unsupported, match="pids"):
        await create(options={"pids": 64})
    daemon = new_daemon()
    repository = make_repository(daemon.folder / "repository")
    # Python may be in root's home, which the daemon must read. Bubblewrap refuses to inherit that right.
    wrapper = daemon.folder / "bin/bwrap"
    wrapper.parent.mkdir()
    wrapper.write_text(
        f'#!/bin/sh\nexec setpriv --inh-caps=-all --ambient-caps=-all {shutil.which("bwrap")} "$@"'
    )
    wrapper.chmod(0o755)
    daemon.env["PATH"] = f"{wrapper.parent}:{os.defpath}"
    subprocess.run(["chown", "-R", f"{USER}:{USER}", daemon.folder], check=True)
    as_user = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups"]
    reading = ["--inh-caps=+dac_read_search", "--ambient-caps=+dac_read_search"]
    async with daemon.start(prefix=[*as_user, *reading]).connect() as client:
        sandbox = await client.create_sandbox(sandbox=jail(pids=40), cwd=repository, branch="b")
        assert await output(sandbox, f"{COMMIT}; echo work >draft; whoami; id -u") == f"codework\n{USER}\n"
        result = await sandbox.exec("sh -c 'for n in $(seq 100); do sleep 600 & done'")
        assert result.exit_code and "fork" in result.stderr
        kept = (await sandbox.close()).preserved_worktree_path
    assert Path(kept, "draft").read_text() == "work\n"
    assert git(repository, "-c", "safe.directory=*", "log", "-1", "--format=%s", "b") == "Work"
