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
ROOMY = ("size=64m", "nr_inodes=100k")
GROWTH = float(os.environ.get("CODEWORK_TEST_ROOM_GROWTH", "4"))
"""By how much the room grows from one try to the next. 1 tries every page."""
OLD, NEW = (os.urandom(size).hex() for size in (10_000, 30_000))


def mount(folder, *options):
    subprocess.run(["mount", "-t", "tmpfs", "-o", ",".join(options), "x", folder], check=True)


def pages_left(disk, count):
    return f"size={max(PAGE, shutil.disk_usage(disk).used + count * PAGE)}"


def files_left(disk, count):
    """Unlike a tmpfs, a full disk also refuses a folder or an empty file."""
    found = os.statvfs(disk)
    return f"nr_inodes={found.f_files - found.f_ffree + count}"


@contextmanager
def with_room(disk, count, left=pages_left):
    """The disk is made smaller and not filled, so no filler can land on a real one by mistake."""
    for _ in range(20):
        with suppress(subprocess.CalledProcessError):  # The daemon has written more since it was measured.
            mount(disk, "remount", left(disk, count))
            break
    else:
        pytest.fail(f"{disk} could not be made smaller")
    try:
        yield
    finally:
        mount(disk, "remount", *ROOMY)


async def with_ever_more_room(disk, left, call, state):
    """Returns what the call gives once it works."""
    before, room = await state(), 0
    while True:
        try:
            with with_room(disk, room, left):
                return await asyncio.wait_for(call(), 120)
        except errors.CodeworkError as error:
            print(call.__name__, room, type(error).__name__, error)
            assert not isinstance(error, errors.InternalError) and room < 2000, error
            assert await state() == before, error
        room = int(room * (GROWTH if left is pages_left else min(GROWTH, 2))) + 1


@pytest.fixture
def disks(new_daemon):
    if os.geteuid() != 0:
        pytest.skip("only root can mount small disks")
    daemon = new_daemon()
    found = {name: daemon.folder / name for name in ("home", "repository", "temporary", "container")}
    with ExitStack() as stack:
        for name, folder in found.items():
            folder.mkdir(exist_ok=True)
            mount(folder, *ROOMY, "mode=700" if name == "home" else "mode=1777")
            stack.callback(subprocess.run, ["umount", "-l", folder], check=True)
        daemon.env["TMPDIR"] = str(found["temporary"])
        yield daemon, found


async def live_a_life(daemon, choice, repository, disk, left=pages_left):
    step, at = partial(with_ever_more_room, disk, left), {"cwd": repository, "branch": "work"}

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

    async with daemon.connect() as client:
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


@pytest.mark.parametrize(
    ("full", "left"),
    [("home", pages_left), ("repository", pages_left), ("repository", files_left), ("temporary", pages_left)],
)
async def test_local(disks, full, left):
    daemon, found = disks
    repository = make_repository(found["repository"] / "r", {"table": OLD})
    await live_a_life(daemon.start(), "local", repository, found[full], left)


async def test_an_undo_that_does_not_fit_leaves_the_branch(disks):
    daemon, found = disks
    repository = make_repository(found["repository"] / "r", {"large": "text\n" * 400_000})
    async with daemon.start().connect() as client:
        sandbox = await client.create_sandbox(sandbox="local", cwd=repository)
        run = await sandbox.start_run("Go", agent=command("git rm -q large; git commit -qm Gone"))
        await run.wait()
        with with_room(found["repository"], 100), pytest.raises(errors.StorageFailed):
            await run.undo()
        assert git(repository, "log", "-1", "--format=%s") == "Gone"
        assert git(repository, "status", "--porcelain") == ""


@pytest.mark.engine
async def test_docker(disks):
    daemon, found = disks
    # An engine does not see what is mounted after it starts.
    with own_engine("docker") as engine:
        daemon.env |= engine.env
        daemon.start()
        for full, shared in (("container", True), ("repository", True), ("home", False)):
            repository = make_repository(found["repository"] / full, {"table": OLD})
            mounts = [{"hostPath": str(found["container"]), "sandboxPath": "/tmp"}] if shared else []
            choice = DriverChoice("docker", engine.options(mounts=mounts, sharedFiles=shared))
            await live_a_life(daemon, choice, repository, found[full])
