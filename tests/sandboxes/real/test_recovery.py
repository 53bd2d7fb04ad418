"""The drivers alone, across the end of a daemon: a new driver object gets only the last saved record."""

import asyncio
import copy
import os
import secrets
import shutil
import socket
import tempfile
from pathlib import Path

import pytest

from codework_protocol.sandboxes import CreateSandbox, Prune
from codework_server.config import Config
from codework_server.git.worktrees import Worktree
from codework_server.sandboxes.driver import Spec
from codework_server.sandboxes.drivers.docker import DockerDriver
from codework_server.sandboxes.drivers.jail import JailDriver
from codework_server.sandboxes.drivers.local import LocalDriver
from codework_server.sandboxes.drivers.podman import PodmanDriver
from codework_server.sandboxes.interface import ExecRequest, Exit
from codework_server.sandboxes.real.undoing import Undoing
from tests.rigs.repositories import git

from .choices import both_kinds, containers, on, one_container

DRIVERS = {"local": LocalDriver, "jail": JailDriver, "docker": DockerDriver, "podman": PodmanDriver}


class Crash(Exception):
    pass


class Home:
    def __init__(self, setup, home, repository):
        self.home, self.repository = home, repository
        self.record, self.saves_left, self.drivers = None, None, []
        self._class = DRIVERS[setup.driver]
        options = setup.choice().options
        params = CreateSandbox(driver=setup.driver, branch="work", cwd=str(repository), options=options)
        self.spec = Spec("one", secrets.token_hex(8), params, Config().limits, self._save, lambda _: None)

    async def _save(self, record):
        if self.saves_left == 0:
            self.saves_left = None
            raise Crash
        self.saves_left = self.saves_left and self.saves_left - 1
        self.record = copy.deepcopy(record)

    def driver(self):
        self.drivers.append(self._class(self.home, Config()))
        return self.drivers[-1]


@pytest.fixture
async def home(setup, tmp_path, repository, monkeypatch):
    for name, value in setup.env.items():
        monkeypatch.setenv(name, value)
    monkeypatch.setenv("HOME", str(tmp_path))
    (tmp_path / "home").mkdir()
    made = Home(setup, tmp_path.resolve() / "home", repository)
    yield made
    if made.record:
        await made.driver().discard(made.spec, made.record)
    for driver in made.drivers:
        await driver.shut_down()
    assert setup.containers(made) == []
    assert list(made.home.glob("sandboxes/*")) == []


async def run(sandbox, command):
    outcome = await sandbox.exec(ExecRequest(command=command, timeout=60, session_id="s"))
    assert outcome.exit_code == 0, outcome
    return outcome.stdout.decode()


async def collect(sandbox, key, offset=0):
    *pieces, end = [each async for each in sandbox.processes.follow(key, offset, 0)]
    return b"".join(each.data for each in pieces if each.stream == "stdout"), end


@on(*DRIVERS)
async def test_a_process_outlives_its_daemon(home):
    first = await home.driver().create(home.spec)
    await run(first, "X=kept")
    script = (
        'cat; until [ -e go ]; do sleep .05; done; rm go; git commit -q --allow-empty -m "$M"; echo 2; exit 7'
    )
    await first.processes.start("job", ["bash", "-c", script], {"M": "Later"}, b"1\n")
    start = await first.repository.sync()
    await first.release()
    second = await home.driver().adopt(home.spec, home.record)
    await second.processes.start("job", ["echo", "twice"], {}, b"")
    assert await run(second, "echo $X; touch go") == "kept\n"
    assert await collect(second, "job", offset=1) == (b"\n2\n", Exit(7))
    [made] = await second.repository.commits(start, await second.repository.sync())
    assert made.subject == "Later"
    await second.repository.rewind(start)
    assert await run(second, "git rev-parse HEAD") == f"{start}\n"
    assert "undone" in git(home.repository, "for-each-ref", "--points-at", made.sha)
    await second.release()


@on(*DRIVERS)
async def test_killing_and_terminals(home):
    sandbox = await home.driver().create(home.spec)
    await sandbox.processes.start("absent", ["no-such-program"], {}, b"")
    assert await collect(sandbox, "absent") == (b"", Exit(127))
    await sandbox.processes.start("slow", ["sleep", "100"], {}, b"")
    following = asyncio.create_task(collect(sandbox, "slow"))
    await sandbox.processes.kill("slow")
    assert await following == (b"", Exit(137))
    script = "stty size; read -r line; stty size; echo $line $A; sleep 100 & read -r _"
    terminal = await sandbox.processes.open_terminal(["bash", "-c", script + "; exit 5"], {"A": "b"}, 30, 100)
    seen = b""
    while b"30 100" not in seen:
        seen += await terminal.read()
    await terminal.resize(40, 120)
    await terminal.write(b"a\n\n")
    while data := await terminal.read():
        seen += data
    assert b"40 120\r\na b" in seen and await terminal.close() == 5
    await sandbox.release()


@containers
async def test_a_process_is_lost_with_its_container(home, setup):
    sandbox = await home.driver().create(home.spec)
    await sandbox.processes.start("job", ["bash", "-c", "echo so far; touch said; sleep 100"], {}, b"")
    await run(sandbox, "until [ -e said ]; do sleep .05; done")
    await asyncio.to_thread(setup.engine.api.kill, *setup.containers(home))
    await sandbox.check()
    assert sandbox.status().state == "stopped"
    assert await collect(sandbox, "job") == (b"so far\n", Exit(137, lost=True))
    assert sandbox.status().state == "running"
    await sandbox.release()


@on("local", "jail", "docker")
@pytest.mark.parametrize("saves", [1, 2])
async def test_a_create_that_was_cut_short_is_undone(home, monkeypatch, saves):
    async def only_let_go(_, sandbox):
        await sandbox.release()

    monkeypatch.setattr(Undoing, "undo", only_let_go)
    home.saves_left = saves
    with pytest.raises(Crash):
        await home.driver().create(home.spec)
    await home.driver().discard(home.spec, home.record)
    assert git(home.repository, "for-each-ref", "--format=%(refname)") == "refs/heads/main"
    assert len(git(home.repository, "worktree", "list").splitlines()) == 1


@both_kinds
async def test_a_close_that_was_cut_short_looks_at_the_files_again(home):
    sandbox = await home.driver().create(home.spec)
    await sandbox.release()
    Path(sandbox.worktree_path, "edited meanwhile").touch()
    closed = await home.driver().discard(home.spec, {**home.record, "phase": "removing"})
    assert Path(closed.preserved_worktree_path, "edited meanwhile").exists()


@on("jail", "docker")
async def test_a_close_that_was_cut_short_after_handing_over(home, monkeypatch):
    async def crash(_):
        raise Crash

    sandbox = await home.driver().create(home.spec)
    await run(sandbox, "touch w; git add w")
    with monkeypatch.context() as patch, pytest.raises(Crash):
        patch.setattr(Worktree, "_drop_refs", crash)
        await sandbox.close()
    closed = await home.driver().discard(home.spec, home.record)
    assert git(closed.preserved_worktree_path, "status", "--porcelain") == "A  w"
    assert (closed.notices, git(home.repository, "for-each-ref", "refs/codework")) == ([], "")


@on("jail", "docker", "podman")
async def test_prune_takes_an_orphan_and_no_work(home, setup):
    sandbox = await home.driver().create(home.spec)
    await run(sandbox, "git switch -qc side; git commit -q --allow-empty -m Side; echo work > dirty")
    await sandbox.release()
    params = Prune(cwd=str(home.repository))
    assert (await home.driver().prune(params, [home.spec.key])).reclaimed == []
    pruned = await home.driver().prune(params, [])
    assert [each.kind for each in pruned.reclaimed] == ["container" if setup.engine else "jail", "worktree"]
    saved = pruned.reclaimed[1].saved_ref
    assert "Side" in git(home.repository, "log", "--glob=refs/codework/kept", "--format=%s")
    assert git(home.repository, "show", f"{saved}:dirty") == "work"
    assert setup.containers(home) == []


@containers
async def test_prune_takes_a_container_that_nothing_records(home, setup):
    sandbox = await home.driver().create(home.spec)
    await sandbox.release()
    shutil.rmtree(home.home / "sandboxes")
    home.record = None
    pruned = await home.driver().prune(Prune(), [])
    assert [each.kind for each in pruned.reclaimed] == ["container"]


@one_container
async def test_no_permission_on_the_socket(home, monkeypatch):
    with tempfile.TemporaryDirectory() as folder, socket.socket(socket.AF_UNIX) as listener:
        listener.bind(f"{folder}/sock")
        monkeypatch.setenv("DOCKER_HOST", f"unix://{folder}/sock")
        os.seteuid(65534)
        try:
            reason = await home.driver().unavailable()
        finally:
            os.seteuid(0)
    assert "No permission" in reason
