"""Fills each disk at successive points of each step of a sandbox's life, as SQLite's tests do.

A step is tried with no room, then with a little more each time, until it works. A step that fails must say so
with an error of the protocol and leave the files as they were, and all must work once there is room.
"""

import asyncio
import os
import shutil
import subprocess
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path

import pytest

from codework_client import DriverChoice, command, errors
from tests.rigs.engines import own_engine
from tests.rigs.repositories import git, make_repository

pytestmark = pytest.mark.root

PAGE = 4096
ROOMY = 64 * 1024 * 1024
GROWTH = float(os.environ.get("CODEWORK_TEST_ROOM_GROWTH", "4"))
"""By how much the room grows from one try to the next. 1 tries every page."""
OLD, NEW = (os.urandom(size).hex() for size in (10_000, 30_000))


def mount(folder, size, *options):
    subprocess.run(
        ["mount", "-t", "tmpfs", "-o", ",".join([f"size={size}", *options]), "x", folder], check=True
    )


@contextmanager
def with_room(disk, room):
    """The disk is made smaller and not filled, so no filler can land on a real one by mistake."""
    for _ in range(20):
        with suppress(subprocess.CalledProcessError):  # The daemon has written more since it was measured.
            mount(disk, max(PAGE, shutil.disk_usage(disk).used + room), "remount")
            break
    else:
        pytest.fail(f"{disk} could not be made smaller")
    try:
        yield
    finally:
        mount(disk, ROOMY, "remount")


async def with_ever_more_room(disk, call, state):
    """Returns what the call gives once it works."""
    before, pages = await state(), 0
    while True:
        try:
            with with_room(disk, pages * PAGE):
                return await asyncio.wait_for(call(), 120)
        except errors.CodeworkError as error:
            print(call.__name__, pages, type(error).__name__, error)
            assert not isinstance(error, errors.InternalError) and pages * PAGE < ROOMY // 8, error
            assert await state() == before, error
        pages = int(pages * GROWTH) + 1


@pytest.fixture
def disks(new_daemon):
    if os.geteuid() != 0:
        pytest.skip("only root can mount small disks")
    daemon = new_daemon()
    found = {name: daemon.folder / name for name in ("home", "repository", "temporary", "container")}
    with ExitStack() as stack:
        for name, folder in found.items():
            folder.mkdir(exist_ok=True)
            mount(folder, ROOMY, "mode=700" if name == "home" else "mode=1777")
            stack.callback(subprocess.run, ["umount", "-l", folder], check=True)
        daemon.env["TMPDIR"] = str(found["temporary"])
        yield daemon, found


async def live_a_life(daemon, choice, repository, disk):
    step, at = partial(with_ever_more_room, disk), {"cwd": repository, "branch": "work"}

    async def host():
        listed = git(repository, "status", "--porcelain", "--branch"), git(repository, "rev-parse", "HEAD")
        return listed, (repository / "table").read_text()

    async def remains():
        return await host(), (await client.sandbox_list()).sandboxes

    async def files():
        return (await sandbox.exec("git status --porcelain; cat table; stat -c %a table")).stdout

    async def run_command():
        result = await session.exec("kept=yes; git commit -q --allow-empty -m Own")
        if result.exit_code or result.notices:
            raise errors.StorageFailed(f"{result.stderr} {result.notices}")

    async def merge():
        if (result := await sandbox.merge()).status != "merged":
            raise errors.StorageFailed(f"{result.status}: {result.output}")

    async with daemon.start().connect() as client:
        sandbox = await step(lambda: client.create_sandbox(sandbox=choice, **at), remains)
        session = await sandbox.session()
        await session.exec("first=yes; chmod 600 table")
        await step(run_command, files)
        assert (await session.exec("echo $first $kept")).stdout == "yes yes\n"

        await step(lambda: sandbox.edit("table", OLD, NEW), files)
        assert await files() == f" M table\n{NEW}600\n"
        taken = await step(sandbox.snapshot, files)
        await sandbox.write("table", "short")
        await step(lambda: sandbox.restore(taken), files)
        assert await files() == f" M table\n{NEW}600\n"

        await sandbox.exec("git commit -qam Edited")
        await step(merge, host)
        assert await host() == (("## main", git(repository, "rev-parse", "work")), NEW)

        await sandbox.exec("echo unsaved > notes")
        closed = await step(sandbox.close, host)
        assert git(repository, "show", "work:table") == NEW
        assert Path(closed.preserved_worktree_path, "notes").read_text() == "unsaved\n"
    git(repository, "fsck", "--strict")
    assert "Traceback" not in daemon.log(), daemon.log()


@pytest.mark.parametrize("full", ["home", "repository", "temporary"])
async def test_local(disks, full):
    daemon, found = disks
    repository = make_repository(found["repository"] / "r", {"table": OLD})
    await live_a_life(daemon, "local", repository, found[full])


async def test_an_undo_that_does_not_fit_leaves_the_branch(disks):
    daemon, found = disks
    repository = make_repository(found["repository"] / "r", {"large": "text\n" * 400_000})
    async with daemon.start().connect() as client:
        sandbox = await client.create_sandbox(sandbox="local", cwd=repository)
        run = await sandbox.start_run("Go", agent=command("git rm -q large; git commit -qm Gone"))
        await run.wait()
        with with_room(found["repository"], 100 * PAGE), pytest.raises(errors.StorageFailed):
            await run.undo()
        assert git(repository, "log", "-1", "--format=%s") == "Gone"
        assert git(repository, "status", "--porcelain") == ""


@pytest.mark.engine
@pytest.mark.parametrize(("full", "shared"), [("container", True), ("repository", True), ("home", False)])
async def test_docker(disks, full, shared):
    daemon, found = disks
    repository = make_repository(found["repository"] / "r", {"table": OLD})
    # An engine does not see what is mounted after it starts.
    with own_engine("docker") as engine:
        daemon.env |= engine.env
        mounts = [{"hostPath": str(found["container"]), "sandboxPath": "/tmp"}] if shared else []
        choice = DriverChoice("docker", engine.options(mounts=mounts, sharedFiles=shared))
        await live_a_life(daemon, choice, repository, found[full])
