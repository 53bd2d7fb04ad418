"""What goes on while the daemon is killed. Each user checks its own work after every kill that met it."""

import asyncio
import itertools
import time
from pathlib import Path

from codework_client import sqldb
from codework_protocol.errors import SandboxNotFound
from codework_server.git.repository import safe_name
from tests.rigs.repositories import git

from .agent import Task

BASE = "base"
HOOKS = {
    "host": {"onWorktreeReady": [{"command": "sleep 0.05; echo host >>hooks.log"}]},
    "sandbox": {"onSandboxReady": [{"command": "sleep 0.05; echo sandbox >>hooks.log"}]},
}
# A commit that the host has not collected yet, or work of each kind that is in no commit.
COMMIT = "echo last >last && git add last && git commit -qm last"
UNCOMMITTED = "echo staged >staged && git add staged && echo edited >>README.md && echo new >untracked"
PATIENT = {"gitSetupMs": 120_000, "commitCollectionMs": 120_000, "mergeToHostMs": 120_000}


class User:
    def __init__(self, world, chance, name):
        self.world, self.chance, self.name = world, chance, name
        self.client, self.clock = world.client, world.clock
        self._numbers = itertools.count(1)

    def new_name(self):
        return f"{self.name}-{next(self._numbers)}"

    def new_task(self, name, **more):
        return Task(name, self.chance.randint(2, 3), self.chance.choice([0, 0, 3]), **more)

    async def git(self, *arguments, folder=None):
        return await asyncio.to_thread(git, folder or self.world.repository, *arguments)

    async def find(self, sandbox_id):
        try:
            return await self.client.attach(sandbox_id)
        except SandboxNotFound:
            return None

    async def find_run(self, sandbox_id):
        """One whose start was not answered."""
        listed = (await self.client.run_list(sandbox_id=sandbox_id)).runs
        assert len(listed) <= 1, listed
        return await self.client.attach_run(listed[0].run_id) if listed else None

    async def follow(self, run, task, on_event=None):
        """False if the run was cut short before it began, and says so."""
        seen = []

        def hear(event):
            seen.append(event)
            if on_event:
                on_event(event)

        async with self.clock.step("run", aimed=False):
            await run.wait(on_event=hear)
        if run.info.error and run.info.error.kind == "interrupted" and not run.info.iterations:
            return False
        await task.check(self.client, self.world.repository, run.info, seen)
        self.world.checked["runs"] += 1
        return True

    async def tidy(self, branch, worktree):
        """Takes away a worktree that was rightly preserved."""
        if worktree:
            await asyncio.to_thread(self.world.git_on_worktrees, "worktree", "remove", "--force", worktree)
        self.world.preserved.discard(branch)


class Developer(User):
    """Creates a sandbox on a branch, may run an agent in it, and closes it."""

    async def work(self):
        name = self.new_name()
        sandbox = await self._create(name)
        self.world.kept.add(name)
        await self.world.hold(sandbox)
        assert await sandbox.read("hooks.log") == "host\nsandbox\n"
        if self.chance.random() < 0.6:
            await self._run(sandbox)
        await self._close(sandbox, dirty=self.chance.random() < 0.5)

    async def _create(self, name):
        where = {"branch": name, "base_branch": BASE, "cwd": self.world.repository, "timeouts": PATIENT}
        for cut_short in (False, True):
            async with self.clock.create(self.name, cut_short):
                await self.client.create_sandbox(
                    sandbox=self.world.drivers[self.name], sandbox_id=name, hooks=HOOKS, **where
                )
            self.world.checked["creates"] += 1
            if sandbox := await self.find(name):
                return sandbox
        raise AssertionError(f"{name} was created, and is not there")

    async def _run(self, sandbox):
        task, run = self.new_task(sandbox.id, submodule=True), None
        while run is None:
            async with self.clock.step(f"{self.name} start"):
                run = await sandbox.start_run("Go", **task.options())
            answered = run is not None
            run = run or await self.find_run(sandbox.id)
        assert await self.follow(run, task) or not answered, run.info

    async def _close(self, sandbox, dirty):
        done = await sandbox.exec(f"{COMMIT} && {UNCOMMITTED}" if dirty else COMMIT)
        assert done.exit_code == 0, done
        self.world.let_go(sandbox, preserved=dirty)
        async with self.clock.step(f"{self.name} close"):
            await sandbox.close()
        closed = await sandbox.close()
        path = str(self.world.repository / ".codework/worktrees" / safe_name(sandbox.branch))
        assert await self.find(sandbox.id) is None
        assert await self.git("log", "-1", "--format=%s", sandbox.branch) == "last"
        assert Path(path).exists() == dirty, path
        if dirty:
            status = await self.git("status", "--porcelain", folder=path)
            assert status.split() == ["M", "README.md", "A", "staged", "??", "untracked"], status
            assert Path(path, "untracked").read_text() == "new\n"
        assert closed.preserved_worktree_path == (path if dirty else None), closed
        self.world.checked["closes with uncommitted work" if dirty else "clean closes"] += 1
        await self.tidy(sandbox.branch, closed.preserved_worktree_path)


class Dispatcher(User):
    """Starts one shots that merge into the host's branch, on each driver in turn."""

    def __init__(self, world, chance, name):
        super().__init__(world, chance, name)
        self._drivers = itertools.cycle(world.drivers.values())

    async def work(self):
        driver = next(self._drivers)
        assert await self._try(driver, cut_short=False) or await self._try(driver, cut_short=True)

    async def _try(self, driver, cut_short):
        name, run = self.new_name(), None
        task = self.new_task(name, uncommitted=self.chance.choice(["", "", "draft"]))
        where = {"sandbox_id": name, "base_branch": BASE, "cwd": self.world.repository, "timeouts": PATIENT}
        async with self.clock.create(f"{driver.name} one shot's", cut_short):
            run = await self.client.start_run(
                "Go", sandbox=driver, branch_strategy="merge-to-head", **where, **task.options()
            )
        answered = run is not None
        if not (run := run or await self.find_run(name)):
            return False
        branch = f"codework/{run.id}"
        self.world.kept.add(branch)
        self.world.preserved.add(branch)
        finished = await self.follow(run, task, self._aim_at_the_end(driver, task))
        assert finished or not answered, run.info
        assert await self.find(name) is None
        if finished:
            await self._check_merge(run.info, task)
        await self.tidy(branch, run.info.preserved_worktree_path)
        return finished

    def _aim_at_the_end(self, driver, task):
        """The patch, the close and the merge are brief, and would seldom be met by chance."""
        stretch, began = f"{driver.name} end", []

        def on_event(event):
            if event.type == "iteration.ended" and event.iteration == task.iterations:
                began[:] = self.clock.kills, time.monotonic()
                self.clock.kill_during(stretch)
            elif event.type == "run.ended" and began and began[0] == self.clock.kills:
                self.clock.measured(stretch, time.monotonic() - began[1])

        return on_event

    async def _check_merge(self, result, task):
        merged, repository = not task.status, self.world.repository
        assert result.merged_into == ("main" if merged else None), result
        assert (repository / task.name).exists() == merged
        assert await self.git("status", "--porcelain") == ""
        halves = ("MERGE_HEAD", "index.lock", "codework-merge.json")
        assert not [name for name in halves if (repository / ".git" / name).exists()]
        assert bool(result.preserved_worktree_path) == bool(task.uncommitted), result
        if task.uncommitted:
            assert Path(result.preserved_worktree_path, task.uncommitted).read_text() == f"{task.name}\n"
        # Git keeps a branch that a preserved worktree has checked out.
        assert bool(await self.git("for-each-ref", f"refs/heads/{result.branch}")) == (
            not merged or bool(task.uncommitted)
        )
        self.world.checked["merges"] += merged


class Writer(User):
    """Writes to a persistent sqldb sandbox without a pause, by `fs.write` and by a command in turn."""

    FILES = 16

    def __init__(self, world, chance, name):
        super().__init__(world, chance, name)
        self._sandbox = None
        self._files = {}

    async def work(self):
        if self._sandbox is None:
            self._sandbox = await self.client.create_sandbox(sandbox=sqldb(persist=True))
            await self.world.hold(self._sandbox)
        async with self.clock.step("write"):
            for _ in range(self.chance.randint(8, 12)):
                await self._write()
        async with self.clock.step("pause", aimed=False):
            await self.clock.next_round()
        for path, allowed in self._files.items():
            found = (await self._sandbox.exec(f"cat {path}")).stdout
            assert found in allowed, (path, found[:40], [each[:40] for each in allowed])
            self._files[path] = [found]

    async def _write(self):
        """One that was not acknowledged may be there or not, but never in part."""
        path, line, count = (
            f"/{self.chance.randrange(self.FILES)}",
            self.new_name(),
            self.chance.randint(1, 9000),
        )
        content = f"{line}\n" * count
        self._files.setdefault(path, [""]).append(content)
        self.world.writing = True
        try:
            if count % 2:
                await self._sandbox.write(path, content)
            else:
                assert (await self._sandbox.exec(f"yes {line} | head -{count} >{path}")).exit_code == 0
        finally:
            self.world.writing = False
        self._files[path] = [content]
        self.world.checked["acknowledged writes"] += 1
