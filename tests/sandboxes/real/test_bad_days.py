"""Sandboxes that are stuck, disks that are full, and hosts that lack something."""

import asyncio
import json
import os
from pathlib import Path

import pytest

from codework_client import command, errors
from tests.rigs.repositories import git

from ..contract import output
from .choices import both_kinds, containers, hooks, host_side, one_container

MIB = 1 << 20
OLD_BASH = """#!/bin/sh
[ "$1" = --version ] && exec echo 'GNU bash, version 3.2.57'
exec dash "$@"
"""
# Only what has the sandbox's tag, which is the first nine digits of the limit on file locks.
STOP_OTHERS = r"""me=$BASHPID tag=$(ulimit -S -x); [[ $tag =~ ^[0-9]{18}$ ]] &&
for pid in $(grep -ls "^Max file locks  *${tag:0:9}" /proc/[0-9]*/limits | cut -d/ -f3); do
[ $pid = $me ] || kill -STOP $pid; done"""
WORK = "git commit -q --allow-empty -m Work; echo work >draft"


@one_container
async def test_a_close_needs_no_help_from_the_container(create, setup, daemon, repository):
    harms = {
        "no-free-pid": "for i in {1..100}; do sleep 900 & done",
        "all-stopped": STOP_OTHERS,
        "fifo": "rm /codework/git/HEAD; mkfifo /codework/git/HEAD",
    }

    async def case(name):
        sandbox = await create(name, {"pids": 64}, timeouts={"commitCollectionMs": 8000})
        files = Path((await sandbox.refresh()).worktree_path)
        wait = "until [ -e go ]; do sleep .05; done; rm go"
        await output(sandbox, f"{WORK}; ({wait}; {harms[name]}) >/dev/null 2>&1 &")
        (files / "go").touch()
        await asyncio.sleep(1.5)
        closed = await sandbox.close()
        assert Path(closed.preserved_worktree_path, "draft").read_text() == "work\n"
        assert git(repository, "log", "-1", "--format=%s", name) == "Work"
        return "could not be inspected" in " ".join(closed.notices)

    assert (await asyncio.gather(*map(case, harms)))[2]
    assert setup.containers(daemon) == []


@containers
async def test_a_container_without_tmp(create):
    sandbox = await create()
    await output(sandbox, "chmod u+w /; rm -rf /tmp; [ ! -e /tmp ]")
    session = await sandbox.session()
    await output(session, f"X=kept; {WORK}")
    assert (
        await asyncio.gather(*(output(each, "cat", stdin="fine") for each in [sandbox] * 3)) == ["fine"] * 3
    )
    assert await output(session, "echo $X") == "kept\n"
    assert (await sandbox.close()).notices == []


@one_container
async def test_a_long_command_runs_whole_on_a_full_disk(create):
    sandbox = await create()
    session = await sandbox.session()
    await output(sandbox, "rm -rf /tmp; ln -s /dev/shm /tmp")
    assert "No space left" in (await sandbox.exec("head -c 65M /dev/zero >/tmp/filler")).stderr
    for shell in (sandbox, session):
        assert await output(shell, f"echo first; : {'x' * 300_000}; echo last") == "first\nlast\n"
    with pytest.raises(errors.SandboxFailed, match="No space left"):
        await sandbox.exec("touch ran; cat", stdin="x" * 300_000)
    assert await output(session, "rm /tmp/filler; [ ! -e ran ]") == ""


@both_kinds
async def test_a_stop_leaves_git_no_lock(create):
    sandbox = await create()
    await output(sandbox, "mkdir hooks; echo 'echo in; sleep 100' >hooks/pre-commit; chmod +x hooks/*")
    await output(sandbox, "touch new; git add new; echo changed >new")
    result = await sandbox.exec("git -c core.hooksPath=hooks commit -qam Slow", timeout_ms=2500)
    assert (result.timed_out, result.stderr) == (True, "in\n")
    await output(sandbox, "git commit -qam Quick")


@one_container
@pytest.mark.parametrize(
    "writes",
    ["head -c 99M /dev/zero >big; true", "for n in {1..200}; do head -c 1M /dev/zero >$n; sleep .05; done"],
)
async def test_a_workspace_past_its_limit_stops_the_run(create, writes):
    sandbox = await create(limits={"workspaceBytes": 8 * MIB})
    run = await sandbox.start_run("Go", agent=command(writes))
    info = await run.wait()
    assert (info.status, info.error.kind) == ("failed", "limit_exceeded")
    assert "workspaceBytes" in info.error.message
    assert await output(sandbox, "git clean -qf; echo fine") == "fine\n"


@host_side
async def test_a_changed_env_file_reaches_a_live_sandbox(create, repository):
    file = repository / ".codework/.env"
    file.parent.mkdir()
    file.write_text("KEY=old\nGONE=old\nMINE=old\nOWN=old\n")
    sandbox = await create(env={"OWN": "callers"})
    session = await sandbox.session()
    await output(session, "MINE=sessions")
    file.write_text("KEY=rotated\nMINE=new\nOWN=new\nADDED=new\n")
    show = "echo $KEY ${GONE-none} $MINE $OWN $ADDED"
    result = await sandbox.exec(show)
    assert result.stdout == "rotated none new callers new\n"
    assert "ADDED, GONE, KEY, MINE." in result.notices[0] and "rotated" not in result.notices[0]
    assert await output(session, show) == "rotated none sessions callers new\n"
    file.write_text("not a line\n")
    result = await sandbox.exec("echo $KEY")
    assert result.stdout == "rotated\n" and "stay as they were" in result.notices[0]


@one_container
async def test_a_listing_with_no_daemon_asks_the_engine(new_daemon, setup, repository):
    daemon = new_daemon(env=setup.env).start()
    async with daemon.connect() as client:
        sandbox = await client.create_sandbox(sandbox=setup.choice(), cwd=repository, branch="b")
    daemon.stop()

    def state():
        return json.loads(daemon.cli("sandbox", "ls", "--json").stdout)["sandboxes"][0]["state"]

    try:
        assert state() == "running"
        setup.engine.api.kill(*setup.containers(daemon))
        assert state() == "stopped"
    finally:
        daemon.cli("sandbox", "close", sandbox.id)
    assert setup.containers(daemon) == []


@one_container
async def test_a_host_with_an_old_bash(new_daemon, setup, repository, tmp_path):
    old = tmp_path / "bin/bash"
    old.parent.mkdir()
    old.write_text(OLD_BASH)
    old.chmod(0o755)
    daemon = new_daemon(env={**setup.env, "PATH": f"{old.parent}:{os.defpath}"}).start()
    assert "version 3.2, and this driver needs bash 4.4" in daemon.cli("doctor", "--json").stdout
    async with daemon.connect() as client:
        params = {"cwd": repository, "branch": "b", "hooks": hooks(worktree=["echo hooked >made"])}
        with pytest.raises(errors.DriverUnavailable, match=r"needs bash 4\.4"):
            await client.create_sandbox(sandbox="local", **params)
        assert not (repository / ".codework").exists()
        async with await client.create_sandbox(sandbox=setup.choice(), **params) as sandbox:
            assert await output(sandbox, "cat made") == "hooked\n"


@host_side
@pytest.mark.slow
async def test_git_setup_is_only_limited_while_it_makes_no_progress(create, repository):
    (repository / ".gitattributes").write_text("slow filter=slow\n")
    (repository / "slow").write_text("text\n")
    git(repository, "add", ".")
    git(repository, "commit", "-m", "Filtered")
    git(repository, "config", "filter.slow.smudge", "for i in $(seq 45); do sleep .1; done; cat")
    assert await output(await create(timeouts={"gitSetupMs": 3000}), "cat slow") == "text\n"
    git(repository, "config", "filter.slow.smudge", "trap '' TERM; sleep 1000")
    with pytest.raises(errors.TimedOut, match="no progress"):
        await create("stuck", timeouts={"gitSetupMs": 1000})
